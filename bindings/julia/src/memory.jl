# Julia's collector sees neither device memory nor what C has borrowed. This bridges the two.

# Julia objects that C is reading or writing. The deleter takes the lock inside a C call, where it
# must not yield, so that is a spin lock.
const LOANS = Base.Lockable(IdSet{Base.RefValue{Any}}(), Threads.SpinLock())
const HAS_IMPORTED = Threads.Atomic{Bool}(false)
const IS_COLLECTION_DUE = Threads.Atomic{Bool}(false)

function end_loan(context::Ptr{Cvoid})
    @lock LOANS delete!(LOANS[], unsafe_pointer_to_objref(context))
    return nothing
end

"A buffer over the elements of `host`, which stay alive until C calls its deleter."
function lend(host::Array; must_share::Bool=false)
    # `resize!` can part a vector from its memory, so both are held.
    loan = Ref{Any}((host, Base.cconvert(Ptr{Cvoid}, host)))
    buffer = cstruct(fr_buffer; memory=Ptr{Cvoid}(pointer(host)), bytes=sizeof(host),
                     ownership=FR_BORROWED, must_share, context=pointer_from_objref(loan),
                     deleter=@cfunction(end_loan, Cvoid, (Ptr{Cvoid},)))
    @lock LOANS push!(LOANS[], loan)
    return Ref(buffer)
end

"""
Whether every `atexit` hook has run. Julia then runs all finalizers and destroys its compiler while
other threads go on, so a task that is started or woken from here on can crash the process.
"""
is_exiting() = isdefined(Base, :_atexit_hooks_finished) && Base._atexit_hooks_finished

"Runs the deleters that a release made due. They may do anything, so a finalizer uses a task."
function collect_released()
    HAS_IMPORTED[] && !is_exiting() || return
    if !GC.in_finalizer()
        fr_collect()
    elseif !Threads.atomic_xchg!(IS_COLLECTION_DUE, true)
        task = Task(collect_due)
        task.sticky = false
        schedule(task)
    end
    return
end

# A named function can be precompiled, so that its task needs no compiler just before an exit.
function collect_due()
    IS_COLLECTION_DUE[] = false
    is_exiting() || fr_collect()
    return
end

bytes_in_use(device::Device) = Int(query(fr_device_get_stats, fr_stats, device.handle).bytes_in_use)

"Collects garbage once the device's memory has doubled, so that a loop's stays bounded."
function relieve(device::Device)
    used = bytes_in_use(device)
    live = last(@atomic device.live min used)
    allowance = max(live, min(256 << 20, (@atomic device.limit) ÷ 4))
    used > live + allowance || return
    GC.gc(false)
    bytes_in_use(device) > live + allowance ÷ 2 || return
    GC.gc(true)
    @atomic device.live = bytes_in_use(device)
    return
end

"Calls `attempt(arguments...)`; short of memory, again after a quick and a full collection."
function retrying(@nospecialize(attempt), @nospecialize(arguments...))
    for full in (false, true)
        try
            return attempt(arguments...)
        catch error
            error isa FerruleError && error.status === :no_memory || rethrow()
        end
        GC.gc(full)
    end
    return attempt(arguments...)
end

"""
    set_memory_limit(bytes, device = Device())

Caps the memory that Ferrule holds on the device; `nothing` removes the cap. Work that would pass
it even after a garbage collection throws a [`FerruleError`](@ref), and can be tried again.
"""
function set_memory_limit(bytes::Union{Integer,Nothing}, device::Place=Device())
    isnothing(bytes) || bytes > 0 || throw(ArgumentError("the limit $bytes is not positive"))
    device = stream(device).device
    check(fr_device_set_memory_limit, device.handle, something(bytes, 0))
    @atomic device.limit = something(bytes, device.memory)
    return nothing
end

"""
    reclaim(device = Device())

Collects garbage, lets go of wrapped and imported memory that nothing needs, and gives the device's
cached memory back to its driver.
"""
function reclaim(device::Place=Device())
    GC.gc(true)
    fr_collect()
    check(fr_device_trim, stream(device).device.handle)
end
