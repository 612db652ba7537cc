# Products and factorisations. C sees each matrix transposed, so products swap their operands.

@nospecialize

function product(a::AbstractArray, b::AbstractArray)
    size(a, 2) == size(b, 1) ||
        throw(DimensionMismatch("cannot multiply arrays of sizes $(size(a)) and $(size(b))"))
    term = zero(eltype(a)) * zero(eltype(b))
    T = typeof(term + term)
    return build(a, b) do r
        left = fr_reshape(r, cast(r, T, trace(r, a)), cshape((size(a, 1), size(a, 2))))
        fr_matmul(r, cast(r, T, trace(r, b)), left)
    end
end

function multiply_add!(c::AbstractArray, a::AbstractArray, b::AbstractArray, α::Number, β::Number)
    (size(c, 1), size(c, 2)) == (size(a, 1), size(b, 2)) || throw(DimensionMismatch(
        "an array of size $(size(c)) cannot hold the product of sizes $(size(a)) and $(size(b))"))
    ab = reshape(on(() -> product(a, b), stream_for((c,))), size(c))
    iszero(β) && return isone(α) ? copyto!(c, ab) : c .= ab .* α
    return c .= ab .* α .+ c .* β
end

"A matrix as C indexes it, in the type that Julia would factorise it in."
matrix(r::Recorder, x::AbstractArray, T::Type=float(eltype(x))) = reversed(r, fetch_as(r, T, x))
own_matrix(r::Recorder, array::fr_array) = own(r, reversed(r, array))

function solve(a::AbstractArray, b::AbstractArray)
    size(a, 1) == size(b, 1) ||
        throw(DimensionMismatch("cannot solve with sizes $(size(a)) and $(size(b))"))
    T = float(promote_type(eltype(a), eltype(b)))
    return build(a, b) do r
        left, right = matrix(r, a, T), matrix(r, b, T)
        reversed(r, size(a, 1) == size(a, 2) ? fr_solve(r, left, right) :
                    fr_matmul(r, fr_pinv(r, left, C_NULL), right))
    end
end

@specialize

for (A, B) in ((FerruleMatrix, FerruleVector), (FerruleMatrix, FerruleMatrix),
               (FerruleMatrix, Vector), (FerruleMatrix, Matrix),
               (Matrix, FerruleVector), (Matrix, FerruleMatrix),
               (FlippedMatrix, FerruleVector), (FlippedMatrix, FerruleMatrix))
    @eval Base.:*(a::$A, b::$B) = product(a, b)
    @eval Base.:\(a::$A, b::$B) = solve(a, b)
end

# LinearAlgebra's products of other wrappers come here, with a destination from `similar`.
for (N, A, B) in ((1, AbstractVecOrMat, AbstractVector), (2, AbstractVecOrMat, AbstractVecOrMat))
    C = Union{FerruleArray{<:Any,N},SubArray{<:Any,N,<:FerruleArray}}
    @eval LinearAlgebra.mul!(c::$C, a::$A, b::$B, α::Number, β::Number) =
        multiply_add!(c, a, b, α, β)
end

function LinearAlgebra.dot(a::Viewed, b::Viewed)
    length(a) == length(b) ||
        throw(DimensionMismatch("dot product of lengths $(length(a)) and $(length(b))"))
    return mapreduce((x, y) -> conj(x) * y, +, vec(FerruleArray(a)), vec(FerruleArray(b)))
end

function LinearAlgebra.norm(x::Viewed, p::Real=2)
    isempty(x) && return norm(zero(eltype(x)))
    return record(x) do r
        terms = float(trace(r, x))
        norm_of(t, order) = trace(r, fr_vector_norm(r, t.array, order, FR_ALL_AXES, false))
        p > 1 && isfinite(p) || return scalar(r, norm_of(terms, p).array)
        # Julia's norms neither overflow nor underflow on the way.
        greatest = trace(r, fr_stop_gradient(r, norm_of(terms, Inf).array))
        scale = ifelse(isfinite(greatest) & (greatest > 0), greatest, one(greatest))
        scalar(r, (norm_of(terms / scale, p) * scale).array)
    end
end

LinearAlgebra.rmul!(x::FerruleArray, factor::Number) = x .*= factor
LinearAlgebra.lmul!(factor::Number, x::FerruleArray) = x .*= factor
LinearAlgebra.axpy!(α::Number, x::FerruleArray, y::FerruleArray) = (vec(y) .+= α .* vec(x); y)

LinearAlgebra.triu(x::FerruleMatrix, k::Integer=0) = build(r -> fr_tril(r, value(r, x), -k), x)
LinearAlgebra.tril(x::FerruleMatrix, k::Integer=0) = build(r -> fr_triu(r, value(r, x), -k), x)
LinearAlgebra.tr(x::FerruleMatrix) = (LinearAlgebra.checksquare(x); sum(diag(x)))
LinearAlgebra.diag(x::FerruleMatrix, k::Integer=0) = build(r -> fr_diagonal(r, value(r, x), -k), x)

Base.inv(x::FerruleMatrix) = record(r -> own_matrix(r, fr_inv(r, matrix(r, x))), x)
LinearAlgebra.det(x::FerruleMatrix) = record(r -> scalar(r, fr_det(r, matrix(r, x))), x)
LinearAlgebra.svdvals(x::FerruleMatrix) = build(r -> fr_svdvals(r, matrix(r, x)), x)

function LinearAlgebra.svd(x::FerruleMatrix; full::Bool=false)
    return record(x) do r
        (; u, s, vh) = fr_svd(r, matrix(r, x), full)
        SVD(own_matrix(r, u), own(r, s), own_matrix(r, vh))
    end
end

const HermitianMatrix = Union{Symmetric{<:Real,<:FerruleMatrix},Hermitian{<:Any,<:FerruleMatrix}}

# C reads the lower triangle.
lower(r::Recorder, x::HermitianMatrix) = matrix(r, x.uplo == 'L' ? parent(x) : parent(x)')

function LinearAlgebra.cholesky(x::HermitianMatrix)
    factor = build(r -> reversed(r, fr_cholesky(r, lower(r, x), false)), parent(x))
    return Cholesky(factor, 'L', 0)
end

function LinearAlgebra.cholesky(x::FerruleMatrix)
    LinearAlgebra.checksquare(x)
    x == copy(x') || throw(PosDefException(-1))
    return cholesky(Hermitian(x))
end

LinearAlgebra.eigvals(x::HermitianMatrix) = build(r -> fr_eigvalsh(r, lower(r, x)), parent(x))

function LinearAlgebra.eigen(x::HermitianMatrix)
    return record(parent(x)) do r
        (; eigenvalues, eigenvectors) = fr_eigh(r, lower(r, x))
        Eigen(own(r, eigenvalues), own_matrix(r, eigenvectors))
    end
end
