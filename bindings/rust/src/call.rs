//! How the arguments of an operation become C's, and its results become arrays.
//!
//! `Call` and `Pass` cannot be named outside the crate, which seals the traits built on them.

use crate::handle::Owned;
use crate::raw::{self, fr_array, fr_ints};
use crate::{ffi, Array, Complex, DType, Stream};
use std::ops::RangeFull;
use std::{ptr, slice};

/// One operation's scope, and the scalars that were made for it.
pub struct Call {
    scope: raw::fr_scope,
    scalars: Vec<Owned<fr_array>>,
}

impl Call {
    pub(crate) fn new(stream: &Stream) -> Self {
        Self {
            scope: stream.scope(),
            scalars: Vec::new(),
        }
    }

    pub(crate) fn scope(&self) -> raw::fr_scope {
        self.scope
    }

    fn keep(&mut self, scalar: fr_array) -> fr_array {
        self.scalars.push(Owned::new(scalar));
        scalar
    }
}

/// What can be given for a C parameter of type `C`.
pub trait Pass<C> {
    /// The result may point into `self`.
    fn pass(&self, call: &mut Call) -> C;
}

impl<C, T: Pass<C> + ?Sized> Pass<C> for &T {
    fn pass(&self, call: &mut Call) -> C {
        (**self).pass(call)
    }
}

/// An array, owned or borrowed, or a [`Scalar`].
pub trait Operand: Pass<fr_array> {}

/// A number or a bool. Beside an array it takes that array's type where its kind allows, whatever
/// its type in Rust: `x * 2.0` is `Float16` if `x` is.
pub trait Scalar: Operand {}

impl Operand for Array {}
impl Operand for &Array {}

macro_rules! scalars {
    ($($($t:ty),* => |$x:ident| $c:ident $arguments:tt;)*) => {$($(
        impl Pass<fr_array> for $t {
            fn pass(&self, call: &mut Call) -> fr_array {
                let $x = *self;
                scalars!(@make call, $c $arguments)
            }
        }
        impl Operand for $t {}
        impl Scalar for $t {}
    )*)*};
    (@make $call:ident, $c:ident($($part:expr),*)) => {
        // SAFETY: it takes a handle and numbers.
        $call.keep(unsafe { raw::$c($call.scope, $($part as _),*) })
    };
}

scalars! {
    bool => |x| fr_bool(x);
    i8, i16, i32, i64, isize, u8, u16, u32 => |x| fr_int(x);
    u64, usize => |x| fr_uint(x);
    f32, f64 => |x| fr_float(x);
    Complex<f32>, Complex<f64> => |x| fr_complex(x.re, x.im);
}

/// One axis (`-1`), several (`[0, 2]`, or a slice), or all (`..`). Negative axes count from the
/// last.
pub trait Axes: Pass<fr_ints> {}

impl Axes for isize {}
impl<const N: usize> Axes for [isize; N] {}
impl Axes for &[isize] {}
impl Axes for RangeFull {}

impl<const N: usize> Pass<fr_ints> for [isize; N] {
    fn pass(&self, _: &mut Call) -> fr_ints {
        ffi::ints(self)
    }
}

macro_rules! conversions {
    ($($t:ty => $c:ty: |$x:pat_param| $body:expr;)*) => {$(
        impl Pass<$c> for $t {
            fn pass(&self, _: &mut Call) -> $c {
                let $x = self;
                $body
            }
        }
    )*};
}

conversions! {
    bool => bool: |x| *x;
    f64 => f64: |x| *x;
    i64 => i64: |x| *x;
    u64 => u64: |x| *x;
    isize => i64: |x| *x as i64;
    usize => i64: |x| ffi::count(*x);
    Array => fr_array: |x| x.as_raw();
    isize => fr_ints: |x| ffi::ints(slice::from_ref(x));
    [isize] => fr_ints: |x| ffi::ints(x);
    [usize] => fr_ints: |x| ffi::ints(x);
    RangeFull => fr_ints: |_| raw::FR_ALL_AXES;
    Option<usize> => i64: |x| x.map_or(raw::FR_FFT_WHOLE, ffi::count);
    Option<&[usize]> => fr_ints: |x| x.map_or(raw::FR_FFT_ALL_WHOLE, ffi::ints);
    Option<DType> => raw::fr_dtype: |x| x.map_or(raw::FR_DTYPE_DEFAULT, DType::to_raw);
    Option<f64> => *const f64: |x| x.as_ref().map_or(ptr::null(), ptr::from_ref);
    Option<&Array> => *const fr_array: |x| x.map_or(ptr::null(), |array| array.handle.get());
}

/// What a C operation returns.
pub(crate) trait Recorded {
    type Owner;

    fn own(self, stream: &Stream) -> Self::Owner;
}

impl Recorded for fr_array {
    type Owner = Array;

    fn own(self, stream: &Stream) -> Array {
        Array::own(self, stream)
    }
}

macro_rules! tuples {
    ($($c:ident { $($field:ident),* })*) => {$(
        impl Recorded for raw::$c {
            type Owner = ($(tuples!(@array $field)),*);

            fn own(self, stream: &Stream) -> Self::Owner {
                ($(self.$field.own(stream)),*)
            }
        }
    )*};
    (@array $field:ident) => { Array };
}

tuples! {
    fr_eig_result { eigenvalues, eigenvectors }
    fr_qr_result { q, r }
    fr_slogdet_result { sign, logabsdet }
    fr_svd_result { u, s, vh }
    fr_topk_result { values, indices }
    fr_unique_all_result { values, indices, inverse_indices, counts }
    fr_unique_counts_result { values, counts }
    fr_unique_inverse_result { values, inverse_indices }
}

/// The handles of a list of operands, and the stream of the first.
pub(crate) struct Operands<'a> {
    pub(crate) handles: Vec<fr_array>,
    pub(crate) stream: Option<&'a Stream>,
}

impl<'a> Operands<'a> {
    pub(crate) fn new(arrays: impl IntoIterator<Item = &'a Array>) -> Self {
        let mut arrays = arrays.into_iter().peekable();
        Self {
            stream: arrays.peek().map(|array| array.stream()),
            handles: arrays.map(Array::as_raw).collect(),
        }
    }

    pub(crate) fn as_ptr(&self) -> *const fr_array {
        self.handles.as_ptr()
    }

    pub(crate) fn len(&self) -> usize {
        self.handles.len()
    }

    pub(crate) fn stream_or_default(&self) -> Stream {
        self.stream.cloned().unwrap_or_default()
    }
}
