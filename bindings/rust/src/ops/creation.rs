//! Arrays made from nothing. They take no memory until they are evaluated themselves.

use crate::{Array, Complex, DType, Operand, Scalar, Stream};

constructors! {
    /// Elements that may be anything, for a custom kernel or an update to write.
    empty = fr_empty(shape: &[usize], dtype: DType);
    /// Zeros.
    zeros = fr_zeros(shape: &[usize], dtype: DType);
    /// Ones.
    ones = fr_ones(shape: &[usize], dtype: DType);
    /// `value`, converted. The shape `&[]` gives one number.
    full = fr_full(shape: &[usize], value: impl Scalar, dtype: DType);
    /// `start`, `start + step`, and so on, short of `stop`. All must fit the type.
    arange = fr_arange(start: i64, stop: i64, step: i64, dtype: DType);
    /// The same over finite reals, in a floating or complex type.
    arange_float = fr_arange_float(start: f64, stop: f64, step: f64, dtype: DType);
    /// `count` evenly spaced numbers; the last is `stop` if `endpoint`.
    linspace = fr_linspace(start: f64, stop: f64, count: usize, endpoint: bool, dtype: DType);
    /// Ones on one diagonal: 0 is the main one, and positive ones lie above.
    eye = fr_eye(rows: usize, columns: usize, diagonal: isize, dtype: DType);
    /// The frequency of each term of [`fft`](crate::fft::fft), for `n` samples `spacing` apart.
    fftfreq = fr_fftfreq(n: usize, spacing: f64, dtype: DType);
    /// The same for [`rfft`](crate::fft::rfft).
    rfftfreq = fr_rfftfreq(n: usize, spacing: f64, dtype: DType);
    /// A key for the draws of [`random`](crate::random).
    random_key = fr_random_key(seed: u64);
    /// An input of a [`Function`](crate::Function): it has a shape and a type, but no value.
    placeholder = fr_placeholder(shape: &[usize], dtype: DType);
}

methods! {
    /// Zeros above a diagonal of the last two axes.
    tril = fr_tril(diagonal: isize);
    /// Zeros below a diagonal of the last two axes.
    triu = fr_triu(diagonal: isize);
}

const SAME_TYPE: Option<DType> = None;

impl Array {
    /// Zeros of this array's shape and type, on its stream.
    #[must_use]
    pub fn zeros_like(&self) -> Array {
        record!(self.stream(), fr_zeros_like(self, SAME_TYPE))
    }

    /// Ones, likewise.
    #[must_use]
    pub fn ones_like(&self) -> Array {
        record!(self.stream(), fr_ones_like(self, SAME_TYPE))
    }

    /// `value`, likewise.
    #[must_use]
    pub fn full_like(&self, value: impl Operand) -> Array {
        record!(self.stream(), fr_full_like(self, value, SAME_TYPE))
    }

    /// [`linspace`](Self::linspace) between two complex numbers, in a complex type.
    #[must_use]
    pub fn linspace_complex(
        start: Complex<f64>,
        stop: Complex<f64>,
        count: usize,
        endpoint: bool,
        dtype: DType,
    ) -> Array {
        Stream::default().linspace_complex(start, stop, count, endpoint, dtype)
    }
}

impl Stream {
    /// [`Array::linspace_complex`] on this stream.
    #[must_use]
    pub fn linspace_complex(
        &self,
        start: Complex<f64>,
        stop: Complex<f64>,
        count: usize,
        endpoint: bool,
        dtype: DType,
    ) -> Array {
        record!(
            self,
            fr_linspace_complex(start.re, start.im, stop.re, stop.im, count, endpoint, dtype)
        )
    }
}
