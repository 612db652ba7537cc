# Ownership of C's handles.

"The one owner of a C handle of type `H`. `ccall` takes it for an `H`, and keeps it alive."
mutable struct Handle{H}
    # A pointer, since Julia clears those in precompiled and serialized objects. An integer would
    # name some other object in the process that loads it.
    @atomic id::Ptr{Cvoid}
    const scope::Union{Handle{fr_scope},Nothing} # An array's, whose closing would release it.

    Handle(raw::H, scope=nothing) where {H} = finalizer(finish, new{H}(Ptr{Cvoid}(raw.id), scope))
end

dispose(raw::fr_array) = fr_array_release(raw)
dispose(raw::fr_device) = fr_device_release(raw)
dispose(raw::fr_event) = fr_event_release(raw)
dispose(raw::fr_function) = fr_function_release(raw)
dispose(raw::fr_kernel) = fr_kernel_release(raw)
dispose(raw::fr_scope) = fr_scope_close(raw)
dispose(raw::fr_stream) = fr_stream_release(raw)

"Releases the C handle unless that has been done. A finalizer may call it."
function finish(handle::Handle{H}) where {H}
    id = @atomicswap handle.id = C_NULL
    id == C_NULL && return
    dispose(H(UInt64(id)))
    H === fr_array && collect_released()
    return
end

isreleased(handle::Handle) = (@atomic handle.id) == C_NULL

function raw(handle::Handle{H}) where {H}
    id = @atomic handle.id
    id == C_NULL && throw(FerruleError(:stale_handle, "use of an object that has been released"))
    return H(UInt64(id))
end

"Gives `handle` the array `new` if it still has `old`, and releases whichever is left over."
function exchange!(handle::Handle{fr_array}, old::fr_array, new::fr_array)
    (; success) = @atomicreplace handle.id Ptr{Cvoid}(old.id) => Ptr{Cvoid}(new.id)
    dispose(success ? old : new)
    return success
end

for H in (fr_array, fr_device, fr_event, fr_function, fr_kernel, fr_scope, fr_stream)
    @eval Base.cconvert(::Type{$H}, handle::Handle{$H}) = handle
    @eval Base.unsafe_convert(::Type{$H}, handle::Handle{$H}) = raw(handle)
end

# A field-by-field copy would be a second owner.
Base.deepcopy_internal(handle::Handle, ::IdDict) = handle

"The owner of the handle that a function such as `fr_stream_create` writes to its last argument."
function create(make, ::Type{H}, arguments...) where {H}
    made = Ref{H}()
    check(make, arguments..., made)
    return Handle(made[])
end
