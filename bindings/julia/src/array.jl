# The array type, and its life.

"""
    FerruleArray{T,N} <: AbstractArray{T,N}

    FerruleArray(array; device)
    FerruleArray{T}(array; device)
    FerruleArray{T}(undef, dims...; device)

A column-major array on a device. Operations on it are recorded, and run as fused kernels when a
value is needed, as by `Array(x)`, `x[1]` or `wait(x)`.

The constructors copy. `device` is a [`Device`](@ref), its name or a [`Stream`](@ref). It defaults
to that of a `FerruleArray` that is copied, and otherwise to the current one.
"""
struct FerruleArray{T,N} <: AbstractArray{T,N}
    # C's arrays are values, so a write puts a new one here. Reshapes share this, and see the write.
    handle::Handle{fr_array}
    dims::Dims{N}
    stream::Stream
    is_foreign::Bool # Over memory that a write would not reach.
end

"A [`FerruleArray`](@ref) of one dimension."
const FerruleVector{T} = FerruleArray{T,1}

"A [`FerruleArray`](@ref) of two dimensions."
const FerruleMatrix{T} = FerruleArray{T,2}

const Wrapper{T,N,P} = Union{SubArray{T,N,<:P},Base.ReshapedArray{T,N,<:P},
                             PermutedDimsArray{T,N,<:Any,<:Any,<:P}}
const Flipped{T,P} = Union{Adjoint{T,<:P},Transpose{T,<:P}}
const AnyWrapper = Union{Wrapper{<:Any,<:Any,Any},Flipped{<:Any,Any}}
const Shallow = Union{FerruleArray,Wrapper{<:Any,<:Any,FerruleArray},Flipped{<:Any,FerruleArray}}

"A `FerruleArray` under one or two of Base's lazy wrappers."
const Wrapped = Union{Wrapper{<:Any,<:Any,Shallow},Flipped{<:Any,Shallow}}
const OnDevice = Union{FerruleArray,Wrapped}

# Parts of that, for functions where LinearAlgebra has its own methods for the rest.
const Viewed = Union{FerruleArray,SubArray{<:Any,<:Any,<:FerruleArray}}
const FlippedMatrix = Flipped{<:Any,FerruleMatrix}

"The `FerruleArray` under any number of wrappers, or `nothing`."
root(x::FerruleArray) = x
root(x::AnyWrapper) = root(parent(x))
root(_) = nothing

Base.size(x::FerruleArray) = x.dims
Base.IndexStyle(::Type{<:FerruleArray}) = IndexLinear()
Base.dataids(x::FerruleArray) = (objectid(x.handle),)

"""
    device(x) -> Device

Where a [`FerruleArray`](@ref), or a view of one, lives.
"""
device(x::OnDevice) = root(x).stream.device

"""
    release!(x)

Releases an array, an event or a kernel now, ahead of the garbage collector. `finalize(x)` does the
same. Work that depends on it goes on. Releasing it again does nothing, and any other use, also
through a view or a reshape, throws a [`FerruleError`](@ref).
"""
release!(x::FerruleArray) = finish(x.handle)
release!(event::AbstractEvent) = finish(event.handle)
Base.finalize(x::Union{FerruleArray,AbstractEvent}) = release!(x)

function Base.deepcopy_internal(x::FerruleArray, seen::IdDict)
    handle = get!(() -> copy(x).handle, seen, x.handle)
    return typeof(x)(handle, x.dims, x.stream, false)
end

# Base's printing reads elements one by one, so it is given a copy on the host.
function Base.show(io::IO, x::FerruleArray)
    isreleased(x.handle) ? print(io, summary(x), " (released)") : show(io, Array(x))
end

function Base.show(io::IO, ::MIME"text/plain", x::OnDevice)
    summary(io, x)
    isreleased(root(x).handle) && return print(io, " (released)")
    print(io, " on ", device(x).name)
    isempty(x) && return
    println(io, ":")
    compact = get(io, :compact, size(x, 2) > 1)::Bool
    Base.print_array(IOContext(io, :typeinfo => eltype(x), :compact => compact), Array(x))
end
