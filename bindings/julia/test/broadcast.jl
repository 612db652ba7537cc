@testset "dotted expressions" begin
    like_base(quote
        m .* v .+ 1
        k ./ 2 .+ k .^ 2
        m .^ -1 .+ m .^ 5
        v' .- v
        m .+ (1:3) .+ [10 20 30 40] .+ (0.5, 1.0, 2.0)
        ifelse.((m .> 0) .&& .!(k .== 4), m, 0.5f0 .* m)
        (soft(x::Real) = x / (one(x) + abs(x)); soft.(clamp.(m, -5, 5)))
        round.(Int, m ./ 2) .+ k .% UInt8
        map((a, b) -> muladd(a, b, 1), m, k)
        (m .= v; m .+= k; m)
        (k .+= 1; k)
        (m[:, 2] .= m[:, 1] .* v; m)
        (m[m .< 0] .= 0; m)
        (v .= view(v, 3:-1:1) .+ v; v)
        m[1:0, :] .+ 1
        (v .= v .+ ones(1, 1); v)
        mod1.(k, 3) .+ log.(2, abs.(v))
    end; m=M, v=V, k=K)

    m = FerruleArray(M)
    @test (zeros(3, 4) .= m .* 2) == M .* 2
    @test FerruleArray(fill(2.0f0)) .+ 1 === 3.0f0
    @test_throws DimensionMismatch m .+ FerruleArray([1, 2])
    @test_throws DimensionMismatch FerruleArray(V) .= m
    @test_throws InexactError FerruleArray(K) .= m ./ 2
    @test_throws InexactError max.(FerruleArray(K), UInt32(1))
    @test_throws InexactError UInt8.(FerruleArray(K))
end

@testset "what cannot be recorded says why" begin
    m = FerruleArray(M)
    narrow(x::Float32) = x
    by_type(x::AbstractFloat) = x
    by_type(x) = -x
    @test_throws "branches on an element's value" (x -> x > 0 ? x : zero(x)).(m)
    @test_throws "declared more narrowly" narrow.(m)
    @test_throws "declared more narrowly" by_type.(m)
    @test_throws "`sinpi` has no method" sinpi.(m)
    @test_throws "draws a random number" m .+ rand.()
    @test_throws "not a number" string.(m)
    @test_throws "no element type Int128" FerruleArray(Int128[1])
    @test_throws "is not one of +, *" reduce(-, m)
end
