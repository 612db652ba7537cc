# One completion port, whose descriptor a task polls while any event is watched.

"An event's outcome, `nothing` or an exception, on its way to one task."
mutable struct Watch
    const arrived::Base.Event
    const is_interruptible::Bool
    outcome::Union{Nothing,Exception}
end

mutable struct Port
    const handle::fr_port
    const descriptor::RawFD
    const lock::ReentrantLock
    const watches::IdSet{Watch} # Keeps alive what C points to.
    const due::Vector{Watch}    # Only the polling task uses it.
    is_polled::Bool
end

const PORT = OncePerProcess{Port}() do
    handle, descriptor = Ref{fr_port}(), Ref{Cint}()
    check(fr_port_open, handle)
    check(fr_port_get_descriptor, handle[], descriptor)
    Port(handle[], RawFD(descriptor[]), ReentrantLock(), IdSet{Watch}(), Watch[], false)
end

# This runs inside fr_port_dispatch, so it only takes a note: no user's code, and no task switch.
function note_outcome(context::Ptr{Cvoid}, status::fr_status, message::Cstring)
    watch = unsafe_pointer_to_objref(context)::Watch
    status == FR_OK || (watch.outcome = FerruleError(status, unsafe_string(message)))
    push!(PORT().due, watch)
    return nothing
end

function Watch(event::Handle{fr_event}; is_interruptible::Bool)
    port, watch = PORT(), Watch(Base.Event(), is_interruptible, nothing)
    callback = @cfunction(note_outcome, Cvoid, (Ptr{Cvoid}, fr_status, Cstring))
    @lock port.lock begin
        check(fr_port_watch_event, port.handle, event, callback, pointer_from_objref(watch), C_NULL)
        push!(port.watches, watch)
        port.is_polled || Threads.@spawn :interactive poll(port)
        port.is_polled = true
    end
    return watch
end

Base.fetch(watch::Watch) = (wait(watch.arrived); watch.outcome)

# It ends with the last watch, since an open poll would hold up a package's precompilation.
function poll(port::Port)
    while true
        try
            deliver(port) || return
            poll_fd(port.descriptor; readable=true)
            is_exiting() && return
            check(fr_port_dispatch, port.handle, C_NULL)
        catch error
            is_exiting() && return
            # Ctrl-C goes to the task that ran last, which is often this one.
            @lock port.lock begin
                for watch in port.watches
                    watch.is_interruptible && (watch.outcome = error; notify(watch.arrived))
                end
                error isa InterruptException || (port.is_polled = false; return)
            end
        end
    end
end

"Wakes the tasks whose events have ended, and says whether any watch is left."
function deliver(port::Port)
    @lock port.lock begin
        for watch in port.due
            delete!(port.watches, watch)
            notify(watch.arrived)
        end
        empty!(port.due)
        return port.is_polled = !isempty(port.watches)
    end
end
