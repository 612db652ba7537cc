@testset "release" begin
    x = FerruleArray(M)
    alias, part, pending = vec(x), view(x, :, 1), x .+ 1
    handles = (GC.enable(false); stats().live_handles)
    release!(x)
    release!(x)
    finalize(x)
    @test stats().live_handles == handles - 1
    GC.enable(true)
    for use in (() -> Array(x), () -> alias[1], () -> part .+ 1, () -> x .= 0, () -> wait(x))
        @test status_of(use) === :stale_handle
    end
    @test endswith(repr(x), "(released)")
    @test Array(pending) == M .+ 1
end

@testset "callbacks" begin
    gate, seen = UserEvent(), Channel{Int}(Inf)
    tasks = [oncomplete(gate) do failure
                 i == 2 && error("the second throws")
                 put!(seen, i)
                 failure
             end for i in 1:2000]
    yield()
    @test !isready(seen)
    notify(gate)
    release!(gate)
    @test_throws "the second throws" wait(tasks[2])
    @test all(task -> fetch(task) === nothing, tasks[[1; 3:end]])
    close(seen)
    @test sort(collect(seen)) == [1; 3:2000]

    @noinline function abandoned()
        captured, status = [1, 2, 3], Channel{Symbol}(1)
        oncomplete(failure -> put!(status, failure.status) => captured, UserEvent())
        return WeakRef(captured), status
    end
    captured, status = abandoned()
    GC.gc()
    @test eventually(() -> isready(status)) && take!(status) === :cancelled
    @test eventually(() -> is_collected(captured))
end

@testset "devices" begin
    @test ["cpu", "opencl:0"] ⊆ Ferrule.devices()
    @test Device("cpu") === Device() && Device("opencl") !== Device()
    @test status_of(() -> Device("opencl:999")) === :unavailable
    here, there = FerruleArray(V), FerruleArray(V; device="opencl")
    @test status_of(() -> here .+ there) === :mixed_devices
    @test here .+ FerruleArray(there; device="cpu") == 2V
    @test copyto!(similar(here), there) == V
end
