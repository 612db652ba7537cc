# Needs libferrule.so.0 on the loader's path, and an OpenCL driver such as PoCL.

# The package, for a run without --project; and Statistics, which Pkg.test leaves out.
pushfirst!(LOAD_PATH, dirname(@__DIR__))
push!(LOAD_PATH, "@stdlib")

include("helpers.jl")
include("processes.jl")

@testset "Ferrule" verbose = true begin
    # The frames take longest, so they run beside the rest.
    frames = start(`--threads=2 $(script("frames.jl"))`)

    @testset "package" begin
        @test isempty(detect_ambiguities(Ferrule))
        @test isempty(Docs.undocumented_names(Ferrule))
        @test pkgversion(Ferrule) == VersionNumber(unsafe_string(Ferrule.Raw.fr_version()))
    end
    @testset "lifetimes" on(() -> include("lifetimes.jl"), "cpu")
    @testset "guide" on(() -> include("guide.jl"), "cpu")
    @testset "values" test_passes(`--compile=min -O0 $(script("interpreted.jl"))`)
    @testset "threads" test_passes(`--threads=2 $(script("threads.jl"))`)
    @testset "exit" begin
        # With no interactive thread, the port's task is free to run during the exit.
        @test fetch(start(`--threads=2,0 $(script("exit.jl"))`; seconds=120)) == (true, "left\n")
    end
    @testset "precompilation" test_precompilation()
    @testset "frames" begin
        @test fetch(frames) == (true, "400 frames\n")
    end
end
