# A GUI's loop, for a process with two threads. Each of 400 frames is drawn on both devices, by
# tasks on either thread, with a full collection while its work and callbacks are under way. Old
# frames go by finalizer, by early release, and by both. A collection takes as long as the heap is
# large, so this loads no test framework.

using Ferrule
using Ferrule: UserEvent, oncomplete, release!, stats, submit, wrap

const FRAMES = 400
const DEVICES = ("cpu", "opencl")

expect(holds::Bool, what::String) = holds || error(what)
draw(xs, ys, time::Float32) = abs.(xs .* time .- ys) .+ maximum(ys; dims=2)

function frame(device::String, number::Int, calls::Vector{Int})
    xs, ys, time = collect(1.0f0:80), reshape(collect(1.0f0:60), 1, :) .+ number, number / 8.0f0
    image = draw(wrap(xs; device), FerruleArray(ys; device), time)
    vsync = UserEvent()
    shown = oncomplete(submit(image; after=vsync)) do failure
        calls[number] += 1
        expect(isnothing(failure), "frame $number failed on $device: $failure")
        expect(Array(image) == draw(xs, ys, time), "frame $number is wrong on $device")
        # Two threads may release one array at once.
        number % 3 == 0 && @sync foreach(_ -> Threads.@spawn(release!(image)), 1:2)
    end
    notify(vsync)
    return shown
end

function run_frames()
    calls = map(_ -> zeros(Int, FRAMES), DEVICES)
    threads, handles, bytes = Set{Int}(), Int[], Int[]
    for number in 1:FRAMES
        shown = Vector{Task}(undef, 2)
        drawn_on = zeros(Int, 2)
        Threads.@threads :static for slot in 1:2
            which = mod1(slot + number, 2)
            shown[slot] = frame(DEVICES[which], number, calls[which])
            drawn_on[slot] = Threads.threadid()
            slot == mod1(number ÷ 2, 2) && GC.gc()
        end
        foreach(wait, shown)
        union!(threads, drawn_on)
        push!(handles, stats("cpu").live_handles)
        push!(bytes, sum(device -> stats(device).bytes_in_use, DEVICES))
    end
    expect(length(threads) == 2, "the frames were drawn on threads $threads")
    expect(all(counts -> all(==(1), counts), calls), "a callback did not run exactly once")
    # A leak of one handle or one image a frame would be hundreds.
    expect(maximum(handles) <= handles[10] + 40, "handles grew: $handles")
    expect(maximum(bytes) <= 12 * sizeof(Float32) * 80 * 60, "memory grew: $bytes")
    GC.gc()
    expect(timedwait(() -> isempty(Ferrule.LOANS.value), 30) === :ok, "arrays are still lent")
    println(FRAMES, " frames")
end

run_frames()
