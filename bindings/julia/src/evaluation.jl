# Starting recorded work, and waiting for it.

"The event that `start()` gives, after collecting garbage if there is no memory for the work."
function started(@nospecialize(start))
    return retrying() do
        event = Event(Handle(start()::fr_event))
        status = fr_event_poll(event.handle, Ref(false))
        status == FR_ERROR_NO_MEMORY && throw(failure(event, status))
        event
    end::Event
end

function submit_values(arrays::Vector{fr_array}, after::Vector{AbstractEvent}=AbstractEvent[])
    events = fr_event[raw(event.handle) for event in after]
    GC.@preserve after started(() -> fr_submit(arrays, length(arrays), events, length(events)))
end

"Computes values while other tasks run, ahead of a C function that would block the thread for them."
compute(arrays::fr_array...) = wait_and_release(submit_values(collect(fr_array, arrays)))

"""
    submit(arrays...; after = ()) -> Event

Starts computing the arrays together, once the event or events in `after` have ended, and returns
at once. If one of those fails, so do the arrays that this call starts. Later work on their streams
stays behind them.

`wait(x)` is `wait(submit(x))`.
"""
function submit(@nospecialize(arrays::OnDevice...); after=())
    events = collect(AbstractEvent, after isa AbstractEvent ? (after,) : after)
    return record(arrays...) do r
        submit_values(fr_array[value(r, x) for x in arrays], events)
    end::Event
end

Base.wait(x::OnDevice) = wait_and_release(submit(x))

"""
    explain(arrays...) -> String

The kernels that computing the arrays would launch, and why each value is stored. Runs nothing.
"""
function explain(arrays::OnDevice...)
    return record(arrays...) do r
        values, needed = fr_array[value(r, x) for x in arrays], Ref{Csize_t}()
        read_text() do text, capacity
            check(fr_explain, values, length(values), text, capacity, needed)
            needed[]
        end
    end::String
end
