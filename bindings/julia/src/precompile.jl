# Compiles what every program needs. Nothing is run, so no library is loaded and no handle is kept.

for (f, types) in (
    (default_stream, (String,)),
    (default_stream, (Nothing,)),
    (stats, (Device,)),
    (poll, (Port,)),
    (collect_due, ()),
    (finish, (Handle{fr_array},)),
    (wait, (Event,)),
    (download, (fr_array,)),
    (own, (Recorder, fr_array)),
    (constant, (Recorder, Number)),
    (converted, (Type, Number)),
    (evaluate, (Recorder, Call)),
    (element, (Recorder, Any)),
    (arithmetic, (Any, Any, Number, Number)),
    (multiply, (Number, Number)),
    (compare, (Any, Any, Number, Number)),
)
    precompile(f, types)
end

for A in (FerruleVector{Float32}, FerruleMatrix{Float32})
    Host = Array{Float32,ndims(A)}
    for (f, types) in ((FerruleArray, (Host,)), (Array, (A,)), (wait, (A,)), (getindex, (A, Int)),
                       (sum, (A,)), (value, (Recorder, A)), (value, (Recorder, Host)))
        precompile(f, types)
    end
end
