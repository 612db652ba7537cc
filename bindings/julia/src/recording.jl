# Each operation records its steps in a scope of its own, which releases them all as it ends.

"An open C scope. `ccall` takes it for an `fr_scope`."
struct Recorder
    scope::fr_scope
    stream::Stream
end

Base.cconvert(::Type{fr_scope}, r::Recorder) = r.scope

# Nothing is gained by compiling the functions below for each closure and each type of array.
@nospecialize

"Calls `f(r::Recorder)`, on the stream that suits the operands."
Base.@nospecializeinfer function record(f, operands...)
    stream = stream_for(operands)
    relieve(stream.device)
    return retrying(in_scope, f, stream)
end

function in_scope(f, stream::Stream)
    scope = fr_scope_open(stream.handle)
    try
        return f(Recorder(scope, stream))
    finally
        fr_scope_close(scope)
    end
end

"The array that `f(r::Recorder)` records."
Base.@nospecializeinfer function build(f, operands...)
    boxed = Ref{Any}(f) # A closure is compiled anew for each type that it captures.
    return record(r -> own(r, boxed[](r)::fr_array), operands...)
end

Base.@nospecializeinfer function stream_for(operands)
    for operand in operands
        operand isa Stream && return operand
        array = root(operand)
        isnothing(array) && continue
        chosen = CHOSEN_STREAM[]
        return !isnothing(chosen) && chosen.device === array.stream.device ? chosen : array.stream
    end
    return current_stream()
end

describe(array::fr_array) = query(fr_array_get_info, fr_array_info, checked(array))
dims_of(info::fr_array_info) = Int[info.shape[axis] for axis in info.rank:-1:1]
dims_of(array::fr_array) = dims_of(describe(array))

"A `FerruleArray` of a recorded value, which outlives the recorder."
function own(r::Recorder, array::fr_array; is_foreign::Bool=false)
    info = describe(array)
    # Julia has no bfloat16, which files and DLPack can bring. Float32 holds every one exactly.
    info.dtype == FR_BFLOAT16 && return own(r, fr_astype(r, array, FR_FLOAT32))
    handle = Handle(fr_array_dup(r.stream.scope, array), r.stream.scope)
    checked(raw(handle))
    dims = Tuple(dims_of(info))
    return FerruleArray{ELTYPES[info.dtype],length(dims)}(handle, dims, r.stream, is_foreign)
end

"The present contents of any array, as a value that the recorder owns."
function value(r::Recorder, x::FerruleArray)
    handle, shape = x.handle, cshape(x.dims)
    while true
        seen = raw(handle)
        array = fr_reshape(r, seen, shape)
        raw(handle) == seen && return array # Otherwise another thread has just written.
    end
end

"Gives `x` the contents `change(old)`, which have its type and length."
function modify!(change, r::Recorder, x::FerruleArray)
    x.is_foreign && throw(ArgumentError(
        "a FerruleArray over wrapped or imported memory is read-only; write to a copy of it"))
    # As with an Array, threads may write different elements at once, and no write is lost.
    while true
        seen = raw(x.handle)
        changed = checked(change(value(r, x)))
        exchange!(x.handle, seen, checked(fr_array_dup(x.stream.scope, changed))) && return
    end
end

"Dimension `i` of the result is dimension `order[i]` of the array."
permuted(r::Recorder, array::fr_array, order) = fr_permute_dims(r, array, -cshape(order))

"Between Julia's indices and a row-major library's: `x[i, j]` is its `x[i - 1, j - 1]`."
reversed(r::Recorder, array::fr_array) = permuted(r, array, describe(array).rank:-1:1)

@specialize
