# Array files. Shapes and indices keep their order: `x[i, j]` here is `x[i - 1, j - 1]` in NumPy.

"""
    load(path; device)

Reads a `.npy` file as a [`FerruleArray`](@ref), or a `.npz` or `.safetensors` file as a
`Dict{String,FerruleArray}`. Elements of bfloat16 become `Float32`.
"""
function load(path::AbstractString; device::Place=current_stream())
    opened = Ref{fr_archive}()
    check(fr_archive_open, path, opened)
    archive = opened[]
    try
        info = query(fr_archive_get_info, fr_archive_info, archive)
        home = stream(device)
        entry(index) = build(r -> reversed(r, fr_archive_load_at(r, archive, index)), home)
        info.format == FR_FORMAT_NPY && return entry(0)
        return Dict{String,FerruleArray}(entry_name(archive, index) => entry(index)
                                         for index in 0:Int(info.entry_count)-1)
    finally
        fr_archive_release(archive)
    end
end

function entry_name(archive::fr_archive, index::Int)
    needed = Ref{Csize_t}()
    return read_text() do text, capacity
        check(fr_archive_get_name, archive, index, text, capacity, needed)
        needed[]
    end
end

"""
    save(path, x::FerruleArray)
    save(path, arrays::Union{AbstractDict,NamedTuple})

Writes one array as `.npy`, or named arrays as `.npz` or `.safetensors`, by the path's extension.
Whatever fails, the file holds either its old contents or all the new ones.
"""
save(path::AbstractString, x::OnDevice) = saving(values -> check(fr_save, values[1], path), (x,))

function save(path::AbstractString, arrays::Union{AbstractDict,NamedTuple})
    names = String[string(name) for name in keys(arrays)]
    any(contains('\0'), names) && throw(ArgumentError("an array's name cannot contain NUL"))
    saving(values(arrays)) do values
        check(fr_save_archive, names, values, length(values), path, C_NULL)
    end
end

function saving(write, arrays)
    record(arrays...) do r
        values = fr_array[reversed(r, value(r, x)) for x in arrays]
        compute(values...)
        wait(r.stream)
        write(values)
    end
    return nothing
end
