using Ferrule: Raw

const DELETIONS = Threads.Atomic{Int}(0)
count_deletion(::Ptr{Cvoid}) = (Threads.atomic_add!(DELETIONS, 1); nothing)

function exported(x::FerruleArray)
    pointer = Ferrule.to_dlpack(x)
    managed = unsafe_load(Ptr{Raw.fr_dlpack_versioned}(pointer))
    return managed, () -> ccall(managed.deleter, Cvoid, (Ptr{Cvoid},), pointer)
end

@testset "DLPack exports" begin
    x = FerruleArray(M) .+ 1
    (; tensor, flags), delete = exported(x)
    fill!(x, 0)
    wait(x)
    @test unsafe_wrap(Array, tensor.shape, 2) == [3, 4]
    @test unsafe_wrap(Array, tensor.strides, 2) == [1, 3]
    @test unsafe_wrap(Array, Ptr{Float32}(tensor.data + tensor.byte_offset), (3, 4)) == M .+ 1
    @test flags == Raw.FR_DLPACK_READ_ONLY
    delete()

    (; tensor), delete = exported(wrap(M))
    @test tensor.data + tensor.byte_offset == pointer(M) # Wrapping copied nothing.
    delete()
end

@testset "DLPack imports" begin
    data, shape = collect(Int32, 0:11), [2, 3]
    function managed(bits)
        tensor = Raw.fr_dlpack_tensor(pointer(data), Raw.fr_dlpack_device(Raw.FR_DLPACK_CPU, 0), 2,
                                      Raw.fr_dlpack_dtype(Raw.FR_DLPACK_INT, bits, 1),
                                      pointer(shape), C_NULL, 20)
        deleter = @cfunction(count_deletion, Cvoid, (Ptr{Cvoid},))
        return [Raw.fr_dlpack_versioned(1, 0, C_NULL, deleter, 0, tensor)]
    end
    good, bad = managed(32), managed(24)
    GC.@preserve data shape good bad begin
        x = Ferrule.from_dlpack(pointer(good))
        @test Array(x) == [5 6 7; 8 9 10] && DELETIONS[] == 0
        release!(x)
        @test eventually(() -> DELETIONS[] == 1)
        @test status_of(() -> Ferrule.from_dlpack(pointer(bad))) === :type
        @test eventually(() -> DELETIONS[] == 2)
    end
end

@testset "files" begin
    mktempdir() do folder
        path = joinpath(folder, "m.npy")
        Ferrule.save(path, FerruleArray(M) .+ 1)
        bytes = read(path)
        @test contains(String(bytes[11:80]), "(3, 4)")
        @test reinterpret(Float32, bytes[end-47:end]) == vec(M' .+ 1) # Rows first.
        @test Ferrule.load(path) == M .+ 1
        path = joinpath(folder, "both.safetensors")
        Ferrule.save(path, (t=FerruleArray(T3), k=FerruleArray(K)))
        @test Ferrule.load(path) == Dict("t" => T3, "k" => K)
        @test status_of(() -> Ferrule.load(joinpath(folder, "missing.npy"))) === :io
    end
end

@testset "compile and gradient" begin
    m, v, recordings = FerruleArray(M), FerruleArray(V), Ref(0)
    centred = Ferrule.compile((x, scale) -> (recordings[] += 1; ((x .- mean(x)) .* scale, sum(x))))
    @test agrees(centred(m, 2), ((M .- mean(M)) .* 2, sum(M)))
    @test agrees(centred(-m, 2), ((mean(M) .- M) .* 2, -sum(M))) && recordings[] == 1
    @test agrees(centred(v, 3), ((V .- mean(V)) .* 3, sum(V))) && recordings[] == 2
    @test_throws "writes to an argument" Ferrule.compile(x -> x .+= 1)(m)
    @test_throws "branches" Ferrule.compile(x -> sum(x) > 0 ? x : -x)(m)

    loss(m, v) = sum(abs2, m' * v) / 2
    @test agrees(Ferrule.gradient(loss, m, v), (V * (M' * V)', M * M' * V))
    descend = Ferrule.compile((m, v) -> v .- Ferrule.gradient(v -> loss(m, v), v)[1] ./ 8)
    @test agrees(descend(m, v), V .- M * M' * V ./ 8)
end
