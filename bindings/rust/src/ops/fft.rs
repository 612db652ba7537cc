//! Discrete Fourier transforms: the Array API standard's `fft` extension.
//!
//! A length cuts the signal short, or pads it with zeros; `None` does neither.
//! [`Array::fftfreq`](crate::Array::fftfreq) gives the terms' frequencies.

use crate::Axes;

c_enum! {
    /// Which direction is divided by the length.
    #[derive(Default)]
    Norm {
        /// The functions whose names begin with i.
        #[default]
        Backward = FR_FFT_NORM_BACKWARD,
        /// Both, by its square root.
        Ortho = FR_FFT_NORM_ORTHO,
        /// The others.
        Forward = FR_FFT_NORM_FORWARD,
    }
}

functions! {
    /// The transform along an axis.
    fft = fr_fft(x, n: Option<usize>, axis: isize, norm: Norm);
    /// Its inverse.
    ifft = fr_ifft(x, n: Option<usize>, axis: isize, norm: Norm);
    /// The first `n / 2 + 1` terms of [`fft`], for real numbers.
    rfft = fr_rfft(x, n: Option<usize>, axis: isize, norm: Norm);
    /// Its inverse, giving `n` real numbers.
    irfft = fr_irfft(x, n: Option<usize>, axis: isize, norm: Norm);
    /// The `n` real terms of the transform of a Hermitian signal, from its first half.
    hfft = fr_hfft(x, n: Option<usize>, axis: isize, norm: Norm);
    /// Its inverse.
    ihfft = fr_ihfft(x, n: Option<usize>, axis: isize, norm: Norm);
    /// [`fft`] over several axes. `..` is as many of the last axes as there are lengths.
    fftn = fr_fftn(x, lengths: Option<&[usize]>, axes: impl Axes, norm: Norm);
    /// Its inverse.
    ifftn = fr_ifftn(x, lengths: Option<&[usize]>, axes: impl Axes, norm: Norm);
    /// [`rfft`] over several axes. Half a spectrum lies along the last in the list.
    rfftn = fr_rfftn(x, lengths: Option<&[usize]>, axes: impl Axes, norm: Norm);
    /// Its inverse.
    irfftn = fr_irfftn(x, lengths: Option<&[usize]>, axes: impl Axes, norm: Norm);
    /// Moves the zero frequency to the middle of each axis.
    fftshift = fr_fftshift(x, axes: impl Axes);
    /// Moves it back.
    ifftshift = fr_ifftshift(x, axes: impl Axes);
}
