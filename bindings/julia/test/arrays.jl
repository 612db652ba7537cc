@testset "construction and copying" begin
    x = FerruleArray(T3)
    @test x isa FerruleArray{Float32,3} && x isa AbstractArray{Float32,3}
    @test Array(x) == T3 && x == T3 && x != 2T3 && hash(x) == hash(T3)
    @test FerruleVector{Int8}(1:3) == Int8[1, 2, 3]
    @test similar(x, Int, 5) isa FerruleVector{Int}
    @test similar(x, String, 5) isa Vector{String}
    @test copyto!(zeros(4), 2, x, 3, 2) == [0, T3[3], T3[4], 0]
    @test_throws BoundsError copyto!(FerruleArray(V), x)
    @test repr(FerruleArray([1 2; 3 4])) == "[1 2; 3 4]"
    @test repr("text/plain", FerruleArray([1, 2])) ==
          "2-element FerruleVector{Int64} on $(Device().name):\n 1\n 2"
end

@testset "indexing" begin
    like_base(quote
        (t[2, 3, 4], t[7], t[end, 1, end], t[CartesianIndex(1, 2, 3)], t[1, 2, 3, 1])
        t[2, :, 4:-2:1]
        t[3:10]
        t[[2, 1], 2, [1 4; 3 3]]
        t[t .> 0]
        t[:, [true, false, true], i]
        t[[CartesianIndex(1, 2), CartesianIndex(2, 3)], :]
        (t[2, 1, 3] = 40; t[5] = 50; t[1, :, 2] = [7, 8, 9]; t)
        (t[:, 3, i] = t[:, 1, 1:3]; t)
        (w = PermutedDimsArray(t, (3, 1, 2)); w[i, 1, 2] = w[1, 2, :]; t)
        findall(>(1), i)
        accumulate(-, i)
    end; t=T3, i=[4, 1, 2])

    t = FerruleArray(T3)
    @test Base.infer_return_type(getindex, (typeof(t), Int)) === Float32
    for index in ((0,), (25,), (3, 1, 1), (1, 1), (:, 2:4, 1), ([0],),
                  (FerruleArray([0]),), ([true],))
        @test_throws BoundsError t[index...]
    end
    @test_throws BoundsError t[1, 1, 5] = 0
    @test_throws DimensionMismatch t[:, 1, 1] = [1, 2, 3]
    @test_throws InexactError FerruleArray(K)[1] = 0.5
    @test t == T3
end

@testset "views and reshapes alias, and copies do not" begin
    like_base(quote
        (vec(m) .= 1:12; m)
        (r = reshape(m, 2, 6); m[3, 4] = 0; r)
        (w = view(m, 2:3, [1, 4]); w .*= 10; w[1] = 0; m)
        (m' .= (1:4) .* v'; m)
        (fill!(view(m, :, 2), 7); copyto!(view(m, :, 3), v); m)
        (c = copy(m); d = deepcopy(m); s = m[:, 1]; fill!(m, 0); c .+ d .+ s)
        (foreach(column -> column .-= v, eachcol(m)); m)
    end; m=M, v=V)
end

@testset "rearranging" begin
    like_base(quote
        permutedims(t, (3, 1, 2))
        copy(z')
        vcat(m, v' .* ones(1, 3) * m)
        hcat(m, v, k)
        cat(m, m; dims=3)
        reverse(t; dims=2)
        circshift(m, (1, -1))
        repeat(v, 2, 3)
        sort(m; dims=2, rev=true)
        sort(k; dims=1)
        sortperm(t; dims=3, by=abs)
        (sort(odd), sortperm(odd; rev=true))
    end; t=T3, m=M, v=V, k=K, z=complex.(M, 1), odd=[0.0, NaN, -0.0, 1, -Inf, 0.0, -0.0])
end

@testset "reductions" begin
    like_base(quote
        (sum(t), sum(k), prod(v), maximum(abs, m), minimum(k), extrema(m), reduce(+, k))
        sum(t; dims=(1, 3))
        sum(abs2, m'; dims=2, init=1.0)
        (prod(k; dims=1), maximum(t; dims=2), sum(v; dims=2))
        (any(m .> 10), all(>(0), m; dims=1), count(isodd, k), count(k .> 0; dims=2))
        mapreduce(*, +, m, k; dims=1)
        (mean(k), mean(t; dims=3), var(m; dims=1), std(v; corrected=false))
        (cumsum(k; dims=2), cumprod(v), diff(t; dims=3))
        (argmax(v), argmin(t), findmax(t; dims=(1, 3)), argmin(m; dims=2))
        (sum(m[1:0, :]), maximum(m[1:0, :]; dims=1, init=-1.0f0))
        sum!(v, m)
    end; t=T3, m=M, v=V, k=K)
    @test_throws ArgumentError maximum(FerruleArray(Float32[]))
    @test_throws ArgumentError sum(FerruleArray(M); dims=0)
    @test_throws TypeError any(FerruleArray(M))
end

@testset "linear algebra" begin
    like_base(quote
        (m' * v, m * m', s * m, v' * m, v' * v, v * v')
        k * k'
        z * z'
        mul!(s, m, m', 2, -1)
        (s \ v, s \ m, inv(s), det(s), tr(s), triu(m, 1), diag(m, 1))
        (dot(z, m), norm(m), norm(v, 1), norm(v * 1.0f30))
    end; m=M, v=V, k=K, z=complex.(M, 1), s=Float32[4 1 0; 2 5 1; 0 -1 3])
    @test_throws DimensionMismatch FerruleArray(M) * FerruleArray(M)
    @test status_of(() -> wait(inv(FerruleArray(zeros(2, 2))))) === :numeric
end
