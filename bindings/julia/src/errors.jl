# C's statuses as exceptions.

"""
    FerruleError <: Exception

A failure that the C library reports. `status` is the name of its `fr_status` in lower case and
without the prefix, such as `:stale_handle` or `:no_memory`; `message` says what went wrong.
"""
struct FerruleError <: Exception
    status::Symbol
    message::String
end

function FerruleError(status::fr_status, message::String)
    name = chopprefix(unsafe_string(fr_status_name(status)), "FR_ERROR_")
    return FerruleError(Symbol(lowercase(name)), message)
end

Base.showerror(io::IO, e::FerruleError) = print(io, "FerruleError (", e.status, "): ", e.message)

"""
Throws unless `call(arguments...)` gives `FR_OK`.

The message belongs to the thread until its next call into C. Nothing here yields, so the task
stays on its thread; and finalizers, which call into C, are held off until the message is copied.
"""
function check(call::F, arguments::Vararg{Any,N}) where {F,N}
    GC.enable_finalizers(false)
    status, message = try
        status = call(arguments...)
        status, status == FR_OK ? "" : unsafe_string(fr_last_error())
    finally
        GC.enable_finalizers(true)
    end
    status == FR_OK || throw(FerruleError(status, message))
    return nothing
end

"Throws the error that an array carries so far, or else returns the array."
function checked(array::fr_array)
    status = fr_array_status(array)
    status == FR_OK && return array
    message = read_text((text, capacity) -> fr_array_error(array, text, capacity))
    throw(status == FR_ERROR_SHAPE ? DimensionMismatch(message) : FerruleError(status, message))
end

"The struct that a function such as `fr_device_get_info` fills in."
function query(get, ::Type{T}, arguments...) where {T}
    info = Ref(cstruct(T))
    check(get, arguments..., info)
    return info[]
end
