# Base's lazy wrappers, read and written whole. A write reaches the parent, as with an Array.

const AnyWrapper = Union{Wrapper{<:Any,<:Any,Any},Flipped{<:Any,Any}}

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
unwrapped(r::Recorder, x::PermutedDimsArray, array::fr_array) = permuted(r, array, invperm(order(x)))

function flipped(r::Recorder, x::Union{Adjoint,Transpose}, array::fr_array, dims::Dims)
    x isa Adjoint && eltype(x) <: Complex && (array = fr_conj(r, array))
    return ndims(parent(x)) == 1 ? fr_reshape(r, array, cshape(dims)) : fr_matrix_transpose(r, array)
end
wrapped(r::Recorder, x::Union{Adjoint,Transpose}, array::fr_array) = flipped(r, x, array, size(x))
unwrapped(r::Recorder, x::Union{Adjoint,Transpose}, array::fr_array) =
    flipped(r, x, array, size(parent(x)))

@specialize

Base.copy(x::Adjoint{<:Any,<:FerruleMatrix}) = FerruleArray(x)
Base.copy(x::Transpose{<:Any,<:FerruleMatrix}) = FerruleArray(x)
Base.fill!(x::SubArray{<:Any,<:Any,<:FerruleArray}, element) = x .= element
