# Reshaping, rearranging and joining.

function Base.reshape(x::FerruleArray{T}, dims::Dims{N}) where {T,N}
    all(>=(0), dims) && prod(widen, dims; init=1) == length(x) || throw(DimensionMismatch(
        "new dimensions $dims must be consistent with array length $(length(x))"))
    return FerruleArray{T,N}(x.handle, dims, x.stream, x.is_foreign)
end

function Base.permutedims(x::FerruleArray{T,N}, order) where {T,N}
    length(order) == N && isperm(order) ||
        throw(ArgumentError("$order is no permutation of $N dimensions"))
    return build(r -> permuted(r, value(r, x), order), x)::FerruleArray{T,N}
end

function Base.reverse(x::FerruleArray; dims=:)
    dims isa Colon || all(in(1:ndims(x)), dims) && allunique(dims) ||
        throw(ArgumentError("invalid dimensions $dims in reverse"))
    return build(r -> fr_flip(r, value(r, x), reduced_axes(x, dims)), x)::typeof(x)
end
Base.reverse!(x::FerruleArray; dims=:) = copyto!(x, reverse(x; dims))

function rolled(x::FerruleArray, shifts)
    by = Int[get(shifts, dim, 0) for dim in 1:ndims(x)]
    return build(r -> fr_roll(r, value(r, x), by, reduced_axes(x, :)), x)::typeof(x)
end
Base.circshift(x::FerruleArray, shift::Real) = rolled(x, (shift,))
Base.circshift(x::FerruleArray, shifts::Base.DimsInteger) = rolled(x, shifts)

function Base.repeat(x::FerruleArray, counts::Integer...)
    return build(r -> fr_tile(r, value(r, x), cshape(counts)), x)
end

function joined(dim::Integer, @nospecialize(arrays::AbstractArray...))
    dim >= 1 || throw(ArgumentError("all cat dimensions must be positive integers, got $dim"))
    T, rank = promote_type(map(eltype, arrays)...), max(dim, maximum(ndims, arrays))
    return build(arrays...) do r
        parts = fr_array[fr_reshape(r, fetch_as(r, T, x), cshape(size(x, d) for d in 1:rank))
                         for x in arrays]
        fr_concat(r, parts, length(parts), caxis(dim))
    end
end

Base.vcat(x::FerruleArray, others::Union{Viewed,Array}...) = joined(1, x, others...)
Base.hcat(x::FerruleArray, others::Union{Viewed,Array}...) = joined(2, x, others...)

function Base.cat(x::FerruleArray, others::Union{Viewed,Array}...; dims)
    dims isa Integer && return joined(dims, x, others...)
    return @invoke cat(x::Any, others...; dims)
end
