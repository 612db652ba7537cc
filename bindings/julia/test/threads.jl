# For a process with two threads.

using Ferrule
using Ferrule: Kernel, UserEvent
using Test

"Each signal's handler, which is the first field of glibc's `struct sigaction`."
function handlers()
    return map(1:31) do signal
        action = zeros(UInt, 32)
        @ccall sigaction(signal::Cint, C_NULL::Ptr{Cvoid}, action::Ptr{UInt})::Cint
        action[1]
    end
end

@testset "OpenCL starts while another thread collects" begin
    before, is_running = handlers(), Threads.Atomic{Bool}(true)
    # Each collection sends the other busy thread through Julia's SIGSEGV handler.
    collector = Threads.@spawn while is_running[]
        GC.gc(false)
        Libc.systemsleep(0.005)
        yield()
    end
    spinner = Threads.@spawn while is_running[]
        GC.safepoint()
        yield()
    end
    @test Array(FerruleArray([1, 2, 3]; device="opencl") .* 2) == [2, 4, 6]
    is_running[] = false
    foreach(wait, (collector, spinner))
    @test handlers() == before
end

@testset "each task gets its own error" begin
    tasks = map(1:8) do task
        Threads.@spawn count(1:50) do round
            yield()
            try
                Kernel("kernel void k(global int *x) { *x = name_$(task)_$round; }")
            catch error
                yield()
                contains(error.message, "'name_$(task)_$round'")
            end
        end
    end
    @test fetch.(tasks) == fill(50, 8)
end

@testset "threads write different elements" begin
    x = FerruleArray(zeros(Int, 1000); device="cpu")
    Threads.@threads for i in 1:1000
        x[i] = i
    end
    @test Array(x) == 1:1000
end

@testset "a thread that is blocked in C lets the collector run" begin
    gate, is_waiting = UserEvent(), Base.Event()
    blocked = Threads.@spawn (notify(is_waiting); Ferrule.Raw.fr_event_wait(gate.handle, 20.0))
    wait(is_waiting)
    Libc.systemsleep(0.1)
    GC.gc(false)
    notify(gate)
    @test fetch(blocked) == Ferrule.Raw.FR_OK
end
