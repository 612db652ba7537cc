# Needs libferrule.so.0 on the loader's path, and an OpenCL driver such as PoCL.

# So that this file runs without --project too.
pushfirst!(LOAD_PATH, dirname(@__DIR__))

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
    @testset "values" begin
        has_passed, output = fetch(start(`--compile=min -O0 $(script("interpreted.jl"))`))
        print(output)
        @test has_passed
    end
    @testset "threads and exit" test_threads_and_exit()
    @testset "precompilation" test_precompilation()
    @testset "frames" begin
        @test fetch(frames) == (true, "400 frames\n")
    end
end
