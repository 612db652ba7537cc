# Making arrays, and moving their elements.

@nospecialize

function value(r::Recorder, x::AbstractArray)
    code = dtype(eltype(x))
    if x isa AbstractRange{Int} && !isempty(x) && !iszero(step(x)) &&
       !last(Base.add_with_overflow(last(x), step(x)))
        return fr_arange(r, first(x), last(x) + step(x), step(x), code)
    end
    Base.require_one_based_indexing(x)
    host = x isa Array ? x : collect(x)
    return fr_from_host(r, host, sizeof(host), cshape(size(host)), code)
end

"Computes a value into `host`, which has its type and length, while other tasks run."
function download!(host::Array, array::fr_array)
    isempty(host) ? compute(array) :
    wait_and_release(started(() -> fr_copy_into(array, lend(host), C_NULL, 0)))
    return host
end

function download(array::fr_array)
    info = describe(array)
    return download!(Array{ELTYPES[info.dtype]}(undef, dims_of(info)...), array)
end

"The elements of `source` in the type `T`, on the recorder's device."
Base.@nospecializeinfer function fetch_as(r::Recorder, T::Type, source::AbstractArray)
    if isnothing(root(source))
        return value(r, eltype(source) === T ? source : convert(Array{T}, source))
    end
    root(source).stream.device === r.stream.device || return fetch_as(r, T, Array(source))
    return converted(T, trace(r, source)).array
end

@specialize

function FerruleArray{T,N}(::UndefInitializer, dims::NTuple{N,Integer};
                           device::Place=current_stream()) where {T,N}
    any(<(0), dims) && throw(ArgumentError("invalid FerruleArray dimensions $dims"))
    return build(r -> fr_empty(r, cshape(dims), dtype(T)), stream(device))::FerruleArray{T,N}
end

function FerruleArray{T,N}(source::AbstractArray{<:Any,N};
                           device::Place=stream_for((source,))) where {T,N}
    return build(r -> fetch_as(r, T, source), stream(device))::FerruleArray{T,N}
end

FerruleArray{T,N}(::UndefInitializer, dims::Integer...; place...) where {T,N} =
    FerruleArray{T,N}(undef, dims; place...)
FerruleArray{T}(::UndefInitializer, dims::NTuple{N,Integer}; place...) where {T,N} =
    FerruleArray{T,N}(undef, dims; place...)
FerruleArray{T}(::UndefInitializer, dims::Integer...; place...) where {T} =
    FerruleArray{T}(undef, dims; place...)
FerruleArray{T}(source::AbstractArray; place...) where {T} =
    FerruleArray{T,ndims(source)}(source; place...)
(::Type{FerruleArray{<:Any,N}})(source::AbstractArray{T,N}; place...) where {T,N} =
    FerruleArray{T,N}(source; place...)
FerruleArray(source::AbstractArray; place...) = FerruleArray{eltype(source)}(source; place...)

Base.convert(::Type{A}, source::AbstractArray) where {A<:FerruleArray} =
    source isa A ? source : A(source)

function Base.similar(x::FerruleArray, ::Type{T}, dims::Dims{N}) where {T,N}
    haskey(DTYPES, T) || return Array{T,N}(undef, dims)
    return FerruleArray{T,N}(undef, dims; device=stream_for((x,)))
end

Base.copy(x::FerruleArray) = FerruleArray(x)
Base.collect(x::OnDevice) = Array(x)

function Base.Array{T,N}(x::OnDevice) where {T,N}
    ndims(x) == N || throw(MethodError(Array{T,N}, (x,)))
    host = record(r -> download(value(r, x)), x)::Array{eltype(x),N}
    return convert(Array{T,N}, host)
end

function Base.fill!(x::FerruleArray, element)
    record(r -> assign!(r, x, cast(r, eltype(x), converted(eltype(x), element))), x)
    return x
end

"""
    wrap(array::Array; device) -> FerruleArray

A read-only array over `array`'s own memory, which is kept alive for as long as Ferrule needs it.
The CPU can do that, and OpenCL devices that have the host's memory; elsewhere this throws.

Results are computed late, so leave `array` unchanged while the wrapper, a copy or slice of it, or a
result that has not been computed is in use.
"""
function wrap(array::Array{T,N}; device::Place=current_stream()) where {T,N}
    code, shape = dtype(T), cshape(size(array))
    HAS_IMPORTED[] = true
    return record(stream(device)) do r
        own(r, fr_from_buffer(r, lend(array; must_share=true), shape, code); is_foreign=true)
    end::FerruleArray{T,N}
end

function copy_elements!(destination::AbstractArray, at::Integer, source::AbstractArray,
                        from::Integer, count::Integer)
    @nospecialize
    count < 0 && throw(ArgumentError("tried to copy $count elements"))
    count == 0 && return destination
    written, read = range(at; length=count), range(from; length=count)
    checkbounds(destination, written)
    checkbounds(source, read)
    part = count == length(source) ? source :
           isnothing(root(source)) ? view(source, read) : FerruleArray(source)[read]
    if isnothing(root(destination))
        copyto!(destination, at, Array(part), 1, count)
    else
        record(destination) do r
            elements = fetch_as(r, eltype(destination), part)
            count == length(destination) ?
                assign!(r, destination, fr_reshape(r, elements, cshape(size(destination)))) :
                assign!(r, view(destination, written), fr_reshape(r, elements, [-1]))
        end
    end
    return destination
end

for (Destination, Source) in ((FerruleArray, AbstractArray), (Array, Viewed),
                              (SubArray{<:Any,<:Any,<:FerruleArray}, Union{Array,Viewed}))
    @eval begin
        Base.copyto!(destination::$Destination, source::$Source) =
            copy_elements!(destination, 1, source, firstindex(source), length(source))
        Base.copyto!(destination::$Destination, at::Integer, source::$Source, from::Integer,
                     count::Integer) = copy_elements!(destination, at, source, from, count)
    end
end
