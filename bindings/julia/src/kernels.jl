# Custom kernels.

"""
    Kernel(source, name = nothing; defines = (), path = nothing, checked = true)

Verifies OpenCL C `source`, and makes a kernel of its function `name`, or of its only one, for every
device. `defines` holds pairs such as `"N" => 4`. `path` is what messages call the source, and where
`#include` looks. With `checked = false` a stray access is not caught, and may crash.

    kernel(arguments...; grid, group = ()) -> Tuple

Records a launch over `grid` work-items, in 1 to 3 dimensions. The result has an array for each
`global` pointer that is not `const`, whose argument gives its shape and first contents and is
itself left unchanged. The kernel sees elements in column-major order.

Pointers take arrays, or [`Local`](@ref); scalars take numbers; vectors take tuples; and structs
take `isbits` values of the same layout.
"""
struct Kernel
    handle::Handle{fr_kernel}
    name::String
    result_count::Int
end

"""
    Local(bytes)

The argument for a [`Kernel`](@ref)'s `local` pointer: that much memory for each group.
"""
struct Local
    bytes::UInt64
end

function Kernel(source::AbstractString, name::Union{AbstractString,Nothing}=nothing;
                defines=(), path::Union{AbstractString,Nothing}=nothing, checked::Bool=true)
    texts = String[]
    keep(text) = Ptr{Cchar}(Base.unsafe_convert(Cstring, last(push!(texts, string(text)))))
    macros = fr_define[fr_define(keep(key), keep(text)) for (key, text) in defines]
    handle = GC.@preserve texts macros begin
        options = cstruct(fr_kernel_options; path=isnothing(path) ? C_NULL : keep(path),
                          defines=pointer(macros), define_count=length(macros), unchecked=!checked)
        create(fr_kernel_create, fr_kernel, source, something(name, C_NULL), Ref(options))
    end
    info = query(fr_kernel_get_info, fr_kernel_info, handle)
    return Kernel(handle, GC.@preserve(handle, unsafe_string(info.name)), info.result_count)
end

release!(kernel::Kernel) = finish(kernel.handle)
Base.finalize(kernel::Kernel) = release!(kernel)
Base.show(io::IO, kernel::Kernel) = print(io, "Ferrule.Kernel(", repr(kernel.name), ")")

"The C form of argument `index`. What it points to is added to `kept`."
function argument(r::Recorder, kernel::Kernel, index::Int, @nospecialize(x), kept::Vector{Any})
    x isa AbstractArray && return cstruct(fr_argument; kind=FR_ARGUMENT_ARRAY, array=value(r, x))
    x isa Local && return cstruct(fr_argument; kind=FR_ARGUMENT_LOCAL, size=x.bytes)
    x isa Unsigned && return cstruct(fr_argument; kind=FR_ARGUMENT_UNSIGNED, unsigned_integer=x)
    x isa Integer && return cstruct(fr_argument; kind=FR_ARGUMENT_INTEGER, integer=x)
    x isa Real && return cstruct(fr_argument; kind=FR_ARGUMENT_REAL, real=x)
    isbits(x) || throw(ArgumentError("kernel $(kernel.name) cannot take a $(typeof(x))"))
    parameter = query(fr_kernel_get_parameter, fr_parameter_info, kernel.handle, index - 1)
    bytes = haskey(ELTYPES, parameter.dtype) ? lanes(parameter, x isa Complex ? reim(x) : x) : [x]
    push!(kept, bytes)
    return cstruct(fr_argument; kind=FR_ARGUMENT_BYTES, bytes=pointer(bytes), size=sizeof(bytes))
end

function lanes(parameter::fr_parameter_info, @nospecialize(x))
    x isa NTuple{Int(parameter.lanes),Real} ||
        throw(ArgumentError("a kernel parameter of $(parameter.lanes) lanes cannot take $x"))
    numbers = collect(ELTYPES[parameter.dtype], x)
    return length(numbers) == 3 ? push!(numbers, 0) : numbers # Three lanes take the room of four.
end

function (kernel::Kernel)(@nospecialize(arguments...); grid, group=())
    return record(arguments...) do r
        kept, results = [], Vector{fr_array}(undef, kernel.result_count)
        given = fr_argument[argument(r, kernel, i, x, kept) for (i, x) in enumerate(arguments)]
        GC.@preserve kept check(fr_kernel_launch, r, kernel.handle, given, length(given),
                                Int[grid...], Int[group...], results, length(results))
        Tuple(own(r, result) for result in results)
    end
end
