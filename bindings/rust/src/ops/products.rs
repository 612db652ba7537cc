//! Sums of products.

use crate::call::Operands;
use crate::{raw, Array};

methods! {
    /// Multiplies the last two axes, broadcasting the others. An operand of rank 1 is a vector.
    matmul = fr_matmul(other: &Array);
    /// Sums over `axes[i]` of this array and `other_axes[i]` of the other.
    tensordot = fr_tensordot(other: &Array, axes: &[isize], other_axes: &[isize]);
    /// The sum of `self.conj() * other` along an axis. The other axes broadcast.
    vecdot = fr_vecdot(other: &Array, axis: isize);
}

/// Einstein summation in NumPy's notation, such as `"bij,bjk->bik"`.
#[must_use]
pub fn einsum<'a>(subscripts: &str, operands: impl IntoIterator<Item = &'a Array>) -> Array {
    let operands = Operands::new(operands);
    let stream = operands.stream_or_default();
    // Spelt out, a NUL is refused like any other stray character, by an array with the error.
    let text = subscripts.replace('\0', "\\0") + "\0";
    let (scope, text) = (stream.scope(), text.as_ptr().cast());
    // SAFETY: the text ends in a NUL, and the list has that length.
    let sum = unsafe { raw::fr_einsum(scope, text, operands.as_ptr(), operands.len()) };
    Array::own(sum, &stream)
}
