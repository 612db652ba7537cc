//! Elementwise operations that have no operator.

use crate::{DType, Operand};

methods! {
    /// The magnitude, which is real.
    abs = fr_abs();
    /// -1, 0 or 1; for a complex number, itself over its magnitude.
    sign = fr_sign();
    /// `self * self`.
    square = fr_square();
    /// `1 / self`.
    reciprocal = fr_reciprocal();
    /// The square root.
    sqrt = fr_sqrt();
    /// `1 / sqrt(self)`.
    rsqrt = fr_rsqrt();
    /// The exponential. Here and in the like functions, integers become `Float32` first.
    exp = fr_exp();
    /// `exp(self) - 1`, accurate near 0.
    expm1 = fr_expm1();
    /// The natural logarithm.
    log = fr_log();
    /// `log(1 + self)`, accurate near 0.
    log1p = fr_log1p();
    /// The logarithm to base 2.
    log2 = fr_log2();
    /// The logarithm to base 10.
    log10 = fr_log10();
    /// The sine.
    sin = fr_sin();
    /// The cosine.
    cos = fr_cos();
    /// The tangent.
    tan = fr_tan();
    /// The inverse sine.
    asin = fr_asin();
    /// The inverse cosine.
    acos = fr_acos();
    /// The inverse tangent.
    atan = fr_atan();
    /// The hyperbolic sine.
    sinh = fr_sinh();
    /// The hyperbolic cosine.
    cosh = fr_cosh();
    /// The hyperbolic tangent.
    tanh = fr_tanh();
    /// The inverse hyperbolic sine.
    asinh = fr_asinh();
    /// The inverse hyperbolic cosine.
    acosh = fr_acosh();
    /// The inverse hyperbolic tangent.
    atanh = fr_atanh();
    /// The error function.
    erf = fr_erf();
    /// `1 / (1 + exp(-self))`.
    sigmoid = fr_sigmoid();
    /// Rounds down.
    floor = fr_floor();
    /// Rounds up.
    ceil = fr_ceil();
    /// Rounds towards zero.
    trunc = fr_trunc();
    /// Rounds to the nearest integer, with ties to even.
    round = fr_round();
    /// Whether each element is neither infinite nor NaN.
    isfinite = fr_isfinite();
    /// Whether each element is infinite.
    isinf = fr_isinf();
    /// Whether each element is NaN.
    isnan = fr_isnan();
    /// Whether each element's sign bit is set.
    signbit = fr_signbit();
    /// The real part.
    real = fr_real();
    /// The imaginary part.
    imag = fr_imag();
    /// The complex conjugate.
    conj = fr_conj();
    /// Whether each element is zero.
    logical_not = fr_logical_not();
    /// The same value, with a derivative of zero.
    stop_gradient = fr_stop_gradient();

    /// The quotient, rounded down. An integer divided by zero is 0.
    floor_divide = fr_floor_divide(divisor: impl Operand);
    /// `self` to a power.
    pow = fr_pow(exponent: impl Operand);
    /// The angle of the point (`x`, `self`).
    atan2 = fr_atan2(x: impl Operand);
    /// The root of the sum of the squares, without overflow.
    hypot = fr_hypot(other: impl Operand);
    /// `log(exp(self) + exp(other))`, without overflow.
    logaddexp = fr_logaddexp(other: impl Operand);
    /// The magnitude of `self` with the sign of `sign`.
    copysign = fr_copysign(sign: impl Operand);
    /// The next number of the type in that direction.
    nextafter = fr_nextafter(towards: impl Operand);
    /// `==`, element by element.
    equal = fr_equal(other: impl Operand);
    /// `!=`, element by element.
    not_equal = fr_not_equal(other: impl Operand);
    /// `<`, element by element.
    less = fr_less(other: impl Operand);
    /// `<=`, element by element.
    less_equal = fr_less_equal(other: impl Operand);
    /// `>`, element by element.
    greater = fr_greater(other: impl Operand);
    /// `>=`, element by element.
    greater_equal = fr_greater_equal(other: impl Operand);
    /// The greater of each pair. NaN propagates.
    maximum = fr_maximum(other: impl Operand);
    /// The lesser of each pair. NaN propagates.
    minimum = fr_minimum(other: impl Operand);
    /// Whether neither is zero.
    logical_and = fr_logical_and(other: impl Operand);
    /// Whether either is not zero.
    logical_or = fr_logical_or(other: impl Operand);
    /// Whether exactly one is not zero.
    logical_xor = fr_logical_xor(other: impl Operand);

    /// `self.maximum(low).minimum(high)`, in this array's type.
    clip = fr_clip(low: impl Operand, high: impl Operand);
    /// NumPy's `where`, with this array as the condition.
    select = fr_where(if_true: impl Operand, if_false: impl Operand);
    /// Converts the elements. Floats become integers by truncation, saturating; integers wrap.
    astype = fr_astype(dtype: DType);
}
