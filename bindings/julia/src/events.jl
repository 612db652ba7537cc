# Events, waiting for them, and callbacks.

abstract type AbstractEvent end

"""
    Event(stream)

The end of some work: of all that the stream has been given so far, or of what [`submit`](@ref)
started. `wait(event)` lets other tasks run until then, and throws the work's error.
`isready(event)` says whether it has ended, well or not.
"""
struct Event <: AbstractEvent
    handle::Handle{fr_event}
end

"""
    UserEvent()

An event that the program ends, once, with `notify(event)` or [`fail`](@ref). If it is released or
collected before that, it fails with the status `:cancelled`. It goes wherever an [`Event`](@ref)
does.
"""
struct UserEvent <: AbstractEvent
    handle::Handle{fr_event}
end

Event(stream::Stream) = Event(Handle(fr_stream_mark(stream.handle)))
UserEvent() = UserEvent(Handle(fr_user_event_create()))

Base.notify(event::UserEvent) = check(fr_user_event_complete, event.handle)

"""
    fail(event::UserEvent, message)

Ends the event with a [`FerruleError`](@ref) whose status is `:cancelled`. The work that was
submitted after the event fails with it.
"""
function fail(event::UserEvent, message::AbstractString)
    check(fr_user_event_fail, event.handle, FR_ERROR_CANCELLED, message)
end

function Base.isready(event::AbstractEvent)
    has_ended = Ref(false)
    fr_event_poll(event.handle, has_ended)
    return has_ended[]
end

function failure(event::AbstractEvent, status::fr_status)
    return FerruleError(status, read_text((text, size) -> fr_event_error(event.handle, text, size)))
end

# A trip through the event loop takes about this long, so work that is nearly done is not worth one.
const BRIEF_SECONDS = 100e-6

function Base.wait(event::AbstractEvent)
    status = fr_event_wait(event.handle, BRIEF_SECONDS)
    status == FR_OK && return nothing
    status == FR_ERROR_TIMEOUT || throw(failure(event, status))
    outcome = GC.@preserve event fetch(Watch(event.handle; is_interruptible=true))
    isnothing(outcome) || throw(outcome)
    return nothing
end

function wait_and_release(event::Event)
    try
        wait(event)
    finally
        finish(event.handle)
    end
end

Base.wait(stream::Stream) = wait_and_release(Event(stream))

"""
    oncomplete(f, event) -> Task

Calls `f(nothing)` once the event has ended well, or `f(error)` once it has failed. The call happens
exactly once, in the task returned, so `fetch` gives its value or its exception; `errormonitor` logs
that. The event may be released meanwhile.
"""
function oncomplete(f, event::AbstractEvent)
    watch = Watch(event.handle; is_interruptible=false)
    return Threads.@spawn f(fetch(watch))
end

"""
    elapsed(start, stop) -> Float64

Waits for two events, and gives the seconds from the end of one to the end of the other. Events of
one stream are timed by the device, if it has a clock.
"""
function elapsed(start::AbstractEvent, stop::AbstractEvent)
    wait(start)
    wait(stop)
    seconds = Ref(0.0)
    check(fr_event_elapsed, start.handle, stop.handle, seconds)
    return seconds[]
end

function Base.show(io::IO, event::AbstractEvent)
    state = isreleased(event.handle) ? "released" : isready(event) ? "ended" : "pending"
    print(io, typeof(event), "(", state, ")")
end
