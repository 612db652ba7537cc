# The tests that compare many expressions with Base's. Each runs once, so runtests.jl has Julia
# interpret them: compiling Base's side alone would take minutes.

include("helpers.jl")

@testset "values" verbose = true begin
    @testset "$name" for name in ("elementwise", "broadcast", "arrays", "interop")
        on(() -> include("$name.jl"), "cpu")
    end
    @testset "on $device" for device in ("cpu", "opencl")
        on(() -> include("devices.jl"), device)
    end
end
