# Sorting, which is stable.

"The positions, from 0 along `dim`, that put `by` of the elements in order."
function sorting_order(r::Recorder, @nospecialize(x), dim::Integer, @nospecialize(by), rev::Bool)
    1 <= dim <= ndims(x) || throw(ArgumentError("dimension $dim out of range (1:$(ndims(x)))"))
    key, axis = elements(r, by, x), caxis(dim)
    key isa Real || throw(ArgumentError("complex numbers have no order; sort `by` a real key"))
    isintegral(key) && return fr_argsort(r, key.array, axis, rev)
    # C lets the two zeros tie, where Julia puts -0.0 first, so their signs are sorted beforehand.
    by_sign = fr_argsort(r, (!isequal(key, -zero(key))).array, axis, rev)
    by_key = fr_argsort(r, fr_take_along_axis(r, key.array, by_sign, axis), axis, rev)
    return fr_take_along_axis(r, by_sign, by_key, axis)
end

function Base.sort(x::FerruleArray; dims::Integer=only_dim(x), by=identity, rev::Bool=false)
    return build(x) do r
        if by === identity && eltype(x) <: Integer && 1 <= dims <= ndims(x)
            return fr_sort(r, value(r, x), caxis(dims), rev)
        end
        fr_take_along_axis(r, value(r, x), sorting_order(r, x, dims, by, rev), caxis(dims))
    end::typeof(x)
end

Base.sort!(x::FerruleArray; options...) = copyto!(x, sort(x; options...))

function Base.sortperm(x::FerruleArray; dims::Integer=only_dim(x), by=identity, rev::Bool=false)
    return build(x) do r
        linear = fr_reshape(r, value(r, 1:length(x)), cshape(size(x)))
        fr_take_along_axis(r, linear, sorting_order(r, x, dims, by, rev), caxis(dims))
    end::FerruleArray{Int,ndims(x)}
end
