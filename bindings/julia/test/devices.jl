# What must hold on every device. OpenCL compiles each kernel, so these are few.

@testset "fusion across statements" begin
    host = reshape(sin.(1.0f0:40*6), 40, 6)
    x = FerruleArray(host)
    wait(x)
    function softmax(x)
        shifted = x .- maximum(x; dims=1)
        powers = exp.(shifted)
        return powers ./ sum(powers; dims=1)
    end
    function chain(x)
        y = 2 .* x .+ 1
        y .*= ifelse.(x .> 0, x, -x)
        z = y' .^ 2
        return sum(z; dims=1)
    end
    for f in (softmax, chain)
        local result
        @test kernels_launched(() -> result = f(x)) == 0
        @test kernels_launched(() -> wait(result)) == 1
        @test Array(result) ≈ f(host)
    end
    @test kernels_launched(() -> sum(abs2, x .- 1)) == 1
    @test contains(Ferrule.explain(softmax(x)), "kernel")
end

@testset "results on this device" begin
    like_base(quote
        div.(k, 2) .+ mod.(k, -3) .* (k .< m) .+ k ./ 4
        (m[2:3, [4, 1]] .= v[1:2]; m)
        m[m .> 0]
        (sum(k), argmax(m; dims=2), cumsum(m; dims=2), sort(k; dims=2))
    end; m=M, v=V, k=K)
end

@testset "beside Julia's own OpenBLAS" begin
    @test BLAS.USE_BLAS64
    a = sin.((1:24) .* (2:25)' ./ 3) + 20I
    z, b, spd = complex.(a, a'), a[:, 1:5], a' * a
    x, s = FerruleArray(a), Symmetric(FerruleArray(spd))
    @test Array(x * x) ≈ a * a
    @test Array(FerruleArray(z) * FerruleArray(z)) ≈ z * z
    @test Array(x \ FerruleArray(b)) ≈ a \ b
    @test Array(FerruleArray(b) \ a[:, 9]) ≈ b \ a[:, 9]
    @test Array(cholesky(s).factors) ≈ cholesky(Symmetric(spd)).L
    values, vectors = eigen(s)
    @test Array(values) ≈ eigvals(Symmetric(spd))
    @test spd * Array(vectors) ≈ Array(vectors) .* Array(values)'
    (; U, S, Vt) = svd(FerruleArray(b))
    @test Array(S) ≈ svdvals(b) && Array(U) * (Array(S) .* Array(Vt)) ≈ b
end

@testset "custom kernels" begin
    kernel = Kernel("""
        kernel void mix(global const float *x, global float *y, local float *row, int n, float3 w)
        {
            size_t i = get_global_id(0), j = get_global_id(1);
            row[i] = x[i + n * j];
            barrier(CLK_LOCAL_MEM_FENCE);
            y[i + n * j] += w.z * row[n - 1 - i] + OFFSET;
        }"""; defines=["OFFSET" => 100])
    x, y = FerruleArray(M), FerruleArray(ones(Float32, 3, 4))
    launch(y) = only(kernel(x, y, Local(12), 3, (0, 0, 2); grid=(3, 4), group=(3, 1)))
    @test Array(launch(y)) == 101 .+ 2 .* reverse(M; dims=1)
    @test Array(y) == ones(3, 4)
    @test status_of(() -> wait(launch(FerruleArray(V)))) === :index
    @test status_of(() -> launch(FerruleArray(K))) === :type
    release!(kernel)
    @test status_of(() -> launch(y)) === :stale_handle
    @test_throws r"cast.cl:1:\d+: error: .*address space" Kernel(
        "kernel void k(global int *g) { local int *l = (local int *)g; }"; path="cast.cl")
end

@testset "wrapping" begin
    @noinline function wrapped_sum()
        host = collect(1.0f0:1000)
        x = wrap(host)
        @test_throws "read-only" x[1] = 0
        return WeakRef(host), x .+ 1
    end
    before = stats().bytes_in_use
    host, pending = wrapped_sum()
    @test stats().bytes_in_use <= before
    @test !is_collected(host)
    @test Array(pending) == 2:1001
    release!(pending)
    @test eventually(() -> is_collected(host))
end

@testset "user events" begin
    x = FerruleArray(V)
    gate, y = UserEvent(), x .+ 1
    done = submit(y; after=gate)
    @test !isready(done)
    # Tasks from `@async` share this thread, so they run only if reading yields.
    readers = [@async(Array(y)), @async(Array(FerruleArray(V))), @async(Array(y[y .> 0]))]
    opener = @async (sleep(0.05); notify(gate))
    @test Array(y) == V .+ 1 && istaskdone(opener) && isready(done)
    @test fetch.(readers) == [V .+ 1, V, [1.5, 3]]
    @test status_of(() -> notify(gate)) === :argument

    gate, y = UserEvent(), x .+ 2
    done = submit(y; after=[gate])
    @async fail(gate, "no frame")
    @test_throws "no frame" wait(done)
    @test_throws "no frame" Array(y)
    @test Array(x .+ 3) == V .+ 3
end

@testset "streams" begin
    x, side, gate = FerruleArray(V), Stream(), UserEvent()
    wait(x)
    held = on(() -> x .+ 1, side)
    start = Event(side)
    stop = submit(held; after=gate)
    @test Array(x .+ 2) == V .+ 2 && !isready(stop)
    notify(gate)
    @test Array(held .+ 1) == V .+ 2
    @test 0 <= Ferrule.elapsed(start, stop) < 60
end

@testset "DLPack round trip" begin
    for legacy in (false, true)
        x = FerruleArray(M)
        tensor = Ferrule.to_dlpack(x; legacy)
        release!(x)
        y = on(() -> Ferrule.from_dlpack(tensor; legacy), "cpu")
        @test Ferrule.device(y) === Device() && Array(y) == M
    end
end

@testset "memory that the collector cannot see" begin
    x = fill!(FerruleArray{Float32}(undef, 1 << 20), 1)
    wait(x)
    megabytes(count) = count << 20
    Ferrule.reclaim()
    Ferrule.set_memory_limit(stats().bytes_in_use + megabytes(30))
    try
        # While these are held, nothing makes room. Dropped, only a collection does.
        held = [x .+ i for i in 1:7]
        foreach(wait, held)
        y = x .+ 8
        @test status_of(() -> wait(y)) === :no_memory
        empty!(held)
        @test y[end] == 9
    finally
        Ferrule.set_memory_limit(nothing)
    end
    most = maximum(i -> (wait(x .+ i); stats().bytes_in_use), 1:200)
    @test most < megabytes(400) # Of 800 that were made.
end
