# Base's lazy wrappers, read and written whole. A write reaches the parent, as with an Array.

@nospecialize

function value(r::Recorder, x::AnyWrapper)
    isnothing(root(x)) && return value(r, collect(x))
    return wrapped(r, x, value(r, parent(x)))
end

modify!(change, r::Recorder, x::AnyWrapper) =
    modify!(old -> unwrapped(r, x, change(wrapped(r, x, old))), r, parent(x))

function modify!(change, r::Recorder, x::SubArray)
    assign_part!(r, parent(x), parentindices(x), change(value(r, x)))
end

assign!(r::Recorder, x::SubArray, new::fr_array) = assign_part!(r, parent(x), parentindices(x), new)

# From the parent's contents to the wrapper's, and back.
wrapped(r::Recorder, x::SubArray, array::fr_array) = select(r, parent(x), array, parentindices(x))

wrapped(r::Recorder, x::Base.ReshapedArray, array::fr_array) = fr_reshape(r, array, cshape(size(x)))
unwrapped(r::Recorder, x::Base.ReshapedArray, array::fr_array) =
    fr_reshape(r, array, cshape(size(parent(x))))

order(x::PermutedDimsArray) = typeof(x).parameters[3]
wrapped(r::Recorder, x::PermutedDimsArray, array::fr_array) = permuted(r, array, order(x))
unwrapped(r::Recorder, x::PermutedDimsArray, array::fr_array) =
    permuted(r, array, invperm(order(x)))

function flipped(r::Recorder, x::Union{Adjoint,Transpose}, array::fr_array, dims::Dims)
    x isa Adjoint && eltype(x) <: Complex && (array = fr_conj(r, array))
    ndims(parent(x)) == 1 && return fr_reshape(r, array, cshape(dims))
    return fr_matrix_transpose(r, array)
end
wrapped(r::Recorder, x::Union{Adjoint,Transpose}, array::fr_array) = flipped(r, x, array, size(x))
unwrapped(r::Recorder, x::Union{Adjoint,Transpose}, array::fr_array) =
    flipped(r, x, array, size(parent(x)))

@specialize

# Base's element-by-element loops for indices that are not all integers.
Base._unsafe_getindex(::IndexStyle, x::Wrapped, indices::Union{Real,AbstractArray}...) =
    read_part(x, indices)
Base._unsafe_setindex!(::IndexStyle, x::Wrapped, new, indices::Union{Real,AbstractArray}...) =
    write_part!(x, new, indices)

Base.copy(x::Adjoint{<:Any,<:FerruleMatrix}) = FerruleArray(x)
Base.copy(x::Transpose{<:Any,<:FerruleMatrix}) = FerruleArray(x)
Base.fill!(x::SubArray{<:Any,<:Any,<:FerruleArray}, element) = x .= element
