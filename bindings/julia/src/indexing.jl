# Reading and writing parts of arrays. Base resolves and checks the indices; integers and ranges
# then become a slice, and anything else a list of positions.

@nospecialize

is_slice(index) = index isa Int || index isa AbstractRange{Int} && !iszero(step(index))

function slice(index::Union{Int,AbstractRange{Int}})
    isempty(index) && return fr_range(0, 0, 1)
    by = index isa Int ? 1 : step(index)
    stop = last(index) - 1 + sign(by)
    return fr_range(first(index) - 1, stop < 0 ? typemin(Int64) : stop, by)
end
slices(indices) = reverse!(fr_range[slice(index) for index in indices])

"How many dimensions an index takes."
span(index) = eltype(index) <: CartesianIndex ? length(eltype(index)) : 1

"The dimensions as these indices see them: one index takes them all, and extra ones have extent 1."
function indexed_dims(x::AbstractArray, indices)
    count = sum(span, indices; init=0)
    return count == 1 ? [length(x)] : Int[size(x, dim) for dim in 1:count]
end

selected_dims(indices) = Int[extent for index in indices for extent in size(index)]

"The selected elements' positions in the flattened array, from 0."
function positions(r::Recorder, dims::Vector{Int}, indices)
    total, dim, rank = 0, 1, 0
    for index in indices
        extents = dims[dim:dim+span(index)-1]
        place = ordinals(r, extents, index)
        shape = cshape([ones(Int, rank); size(index)...])
        place = trace(r, fr_reshape(r, value(r, place), shape))
        # Unchecked indices must not wrap into another row, or count from the end.
        is_inside = (1 <= place) & (place <= prod(extents))
        total += ifelse(is_inside, (place - 1) * prod(dims[1:dim-1]), prod(dims))
        dim, rank = dim + span(index), rank + ndims(index)
    end
    return value(r, total)
end

function ordinals(r::Recorder, extents::Vector{Int}, index)
    index isa Integer && return Int(index)
    if index isa Base.LogicalIndex
        isnothing(root(index.mask)) && return findall(vec(collect(index.mask)))
        return true_positions(r, index.mask)
    end
    isnothing(root(index)) || return cast(Int, trace(r, index))
    return eltype(index) <: Integer ? convert(AbstractArray{Int}, index) :
           LinearIndices(Tuple(extents))[index]
end

function true_positions(r::Recorder, mask::AbstractArray{Bool})
    flat = fr_reshape(r, value(r, mask), [length(mask)])
    # C blocks for the count, so whatever holds up the stream is waited for here.
    compute(flat)
    wait(r.stream)
    return trace(r, fr_reshape(r, fr_nonzero(r, flat), [-1])) + 1
end

"`x[indices...]`, where `array` has `x`'s contents."
Base.@nospecializeinfer function select(r::Recorder, x::AbstractArray, array::fr_array, indices)
    dims = indexed_dims(x, indices)
    if all(is_slice, indices)
        part = fr_slice(r, fr_reshape(r, array, cshape(dims)), slices(indices), length(indices))
    else
        part = fr_take(r, fr_reshape(r, array, [length(x)]), positions(r, dims, indices), 0)
    end
    return fr_reshape(r, part, cshape(selected_dims(indices)))
end

"Writes `new`, which broadcasts to the selection, to `x[indices...]`."
Base.@nospecializeinfer function assign_part!(r::Recorder, x, indices, new::fr_array)
    dims = indexed_dims(x, indices)
    new = fr_broadcast_to(r, new, cshape(selected_dims(indices)))
    places = all(is_slice, indices) ? nothing : positions(r, dims, indices)
    modify!(r, x) do old
        changed = if isnothing(places)
            block = fr_reshape(r, new, cshape(map(length, indices)))
            fr_slice_update(r, fr_reshape(r, old, cshape(dims)), slices(indices), length(indices),
                            block)
        else
            fr_scatter(r, fr_reshape(r, old, [length(x)]), places, new, 0, FR_SCATTER_SET)
        end
        fr_reshape(r, changed, cshape(size(x)))
    end
end

"Writes `new`, which has `x`'s type and broadcasts to it, to all of `x`."
function assign!(r::Recorder, x::AbstractArray, new::fr_array)
    modify!(Returns(fr_broadcast_to(r, new, cshape(size(x)))), r, x)
end

Base.@nospecializeinfer function read_part(x::AbstractArray, indices::Tuple)
    checkbounds(x, indices...)
    return build(r -> select(r, x, value(r, x), indices), x)
end

Base.@nospecializeinfer function read_element(x::AbstractArray, indices::Tuple)
    checkbounds(x, indices...)
    return record(r -> download(select(r, x, value(r, x), indices))[], x)
end

Base.@nospecializeinfer function write_part!(x::AbstractArray, new, indices::Tuple)
    checkbounds(x, indices...)
    T, is_element = eltype(x), all(index -> index isa Integer, indices)
    is_element || Base.setindex_shape_check(new, map(length, indices)...)
    record(x) do r
        elements = is_element ? cast(r, T, new isa Trace ? converted(T, new) : convert(T, new)) :
                   fr_reshape(r, fetch_as(r, T, new), cshape(selected_dims(indices)))
        assign_part!(r, x, indices, elements)
    end
    return x
end

@specialize

function Base.getindex(x::FerruleArray{T}, indices...) where {T}
    resolved = to_indices(x, indices)
    resolved isa Tuple{Vararg{Integer}} && return read_element(x, resolved)::T
    return read_part(x, resolved)::FerruleArray{T,sum(ndims, resolved)}
end

Base.setindex!(x::FerruleArray, new, indices...) = write_part!(x, new, to_indices(x, indices))

function Base.checkindex(::Type{Bool}, valid::AbstractUnitRange, index::FerruleArray{<:Integer})
    eltype(index) === Bool && return axes(index) == (valid,)
    # A function's input has no values yet. There a bad index fails the result instead.
    isnothing(FUNCTION_RECORDER[]) || return true
    return all(i -> (first(valid) <= i) & (i <= last(valid)), index)
end

# Base's `view` lists a mask's true positions, and would read them one by one.
Base.collect(index::Base.LogicalIndex{T,<:FerruleArray}) where {T} =
    collect(Base.LogicalIndex{T}(Array(index.mask)))

function Base.findall(mask::FerruleArray{Bool})
    found = build(r -> true_positions(r, mask).array, mask)
    return ndims(mask) == 1 ? found : CartesianIndices(mask)[Array(found)]
end
Base.findall(f::Function, x::FerruleArray) = findall(map(f, x))
Base.findall(f::Base.Fix2{typeof(in)}, x::FerruleArray) = findall(f, Array(x))
Base.filter(f, x::FerruleArray) = x[map(f, x)]
