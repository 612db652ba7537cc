# Tests that need a process of their own.

script(name::String) = joinpath(@__DIR__, name)

"Starts Julia with this package, and gives a task for whether it succeeded and all that it printed."
function start(arguments::Cmd; seconds::Real=900)
    command = addenv(`$(Base.julia_cmd()) --startup-file=no $arguments`,
                     "JULIA_LOAD_PATH" => "$(dirname(@__DIR__)):@stdlib")
    path, output = mktemp()
    process = run(pipeline(command; stdout=output, stderr=output); wait=false)
    watchdog = Timer(_ -> kill(process, Base.SIGKILL), seconds)
    atexit(() -> kill(process, Base.SIGKILL))
    return @async begin
        wait(process)
        close(watchdog)
        close(output)
        (success(process), read(path, String))
    end
end

function test_passes(arguments::Cmd)
    has_passed, output = fetch(start(arguments))
    print(output)
    @test has_passed
end

"A package that computes as it is precompiled, and keeps an array from then."
function test_precompilation()
    mktempdir() do folder
        write(joinpath(folder, "Baked.jl"), """
            module Baked
            using Ferrule
            const gate = Ferrule.UserEvent()
            @async notify(gate)
            wait(gate)
            const x = FerruleArray([1, 2, 3]; device="cpu")
            const host = Array(x)
            end""")
        program = """
            push!(LOAD_PATH, $(repr(folder))); pushfirst!(DEPOT_PATH, $(repr(folder)))
            using Baked, Ferrule
            others = [FerruleArray([7, 8, 9]; device="cpu") for _ in 1:20]
            print(Base.isprecompiled(Base.PkgId(Baked)), Baked.host, Array(others[1]))
            try Array(Baked.x) catch error; print(error.status) end"""
        @test endswith(last(fetch(start(`-e $program`))), "true[1, 2, 3][7, 8, 9]stale_handle")
    end
end
