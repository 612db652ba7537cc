//! Linear algebra: the Array API standard's `linalg` extension.
//!
//! Matrices are the last two axes, and the axes before them are a batch. One that cannot be
//! factorised is a [`Numeric`](crate::ErrorKind::Numeric) error when a result is read.
//! Factorisations need OpenBLAS with LAPACK, or cuSOLVER on a CUDA device.

use crate::{Array, Axes, DType};

c_enum! {
    /// What [`matrix_norm`] measures.
    MatrixNorm {
        /// The root of the sum of the squared magnitudes.
        Frobenius = FR_NORM_FROBENIUS,
        /// The sum of the singular values.
        Nuclear = FR_NORM_NUCLEAR,
        /// The greatest sum of a column's magnitudes.
        One = FR_NORM_ONE,
        /// The least such sum.
        MinusOne = FR_NORM_MINUS_ONE,
        /// The greatest singular value.
        Two = FR_NORM_TWO,
        /// The least singular value.
        MinusTwo = FR_NORM_MINUS_TWO,
        /// The greatest sum of a row's magnitudes.
        Infinity = FR_NORM_INFINITY,
        /// The least such sum.
        MinusInfinity = FR_NORM_MINUS_INFINITY,
    }
}

functions! {
    /// `a[i] * b[j]`, for two vectors.
    outer = fr_outer(a, b: &Array);
    /// The cross product along an axis of extent 3.
    cross = fr_cross(a, b: &Array, axis: isize);
    /// The repeated matrix product. A negative exponent inverts `x` first.
    matrix_power = fr_matrix_power(x, exponent: i64);
    /// A view of a diagonal: 0 is the main one, and positive ones lie above.
    diagonal = fr_diagonal(x, offset: isize);
    /// The sum of that diagonal, converted to `dtype` first if there is one.
    trace = fr_trace(x, offset: isize, dtype: Option<DType>);
    /// `sum(|x| ^ order) ^ (1 / order)`. The order may be 0 or infinite, as in NumPy.
    vector_norm = fr_vector_norm(x, order: f64, axes: impl Axes, keepdims: bool);
    /// A norm of each matrix.
    matrix_norm = fr_matrix_norm(x, kind: MatrixNorm, keepdims: bool);
    /// The x for which `a.matmul(x)` is `b`.
    solve = fr_solve(a, b: &Array);
    /// The inverse.
    inv = fr_inv(x);
    /// The determinant.
    det = fr_det(x);
    /// The determinant's sign, and the logarithm of its magnitude.
    slogdet = fr_slogdet(x) -> (Array, Array);
    /// The lower Cholesky factor, from `x`'s lower triangle; or the upper from the upper.
    cholesky = fr_cholesky(x, upper: bool);
    /// Q, whose columns are orthonormal, and the upper triangular R. If `complete`, Q is square.
    qr = fr_qr(x, complete: bool) -> (Array, Array);
    /// The rising eigenvalues of a Hermitian matrix, from its lower triangle, and its eigenvectors
    /// as columns.
    eigh = fr_eigh(x) -> (Array, Array);
    /// Only those eigenvalues.
    eigvalsh = fr_eigvalsh(x);
    /// The complex eigenvalues of any square matrix, in no order, and its eigenvectors as columns.
    eig = fr_eig(x) -> (Array, Array);
    /// Only those eigenvalues.
    eigvals = fr_eigvals(x);
    /// U, the falling singular values, and V's conjugate transpose.
    svd = fr_svd(x, full_matrices: bool) -> (Array, Array, Array);
    /// Only the singular values.
    svdvals = fr_svdvals(x);
    /// The pseudo-inverse. Singular values of at most `rtol` times the greatest count as zero.
    pinv = fr_pinv(x, rtol: Option<&Array>);
    /// The number of singular values that do not count as zero, likewise.
    matrix_rank = fr_matrix_rank(x, rtol: Option<&Array>);
}
