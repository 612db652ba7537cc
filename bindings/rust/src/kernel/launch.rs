//! From a kernel and its arguments to arrays.

use super::Kernel;
use crate::transfer::bytes_of;
use crate::{ffi, raw, Array, Element, Result, Stream};

/// An argument of a kernel. Arrays and numbers convert to it.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Argument<'a> {
    /// For a `global` or `constant` pointer. The kernel sees the elements in row-major order, and
    /// changes none: for an output they are the result's shape and first contents.
    Array(&'a Array),
    /// It must fit an integer parameter, and rounds to a real one.
    Integer(i64),
    /// Likewise.
    Unsigned(u64),
    /// For a `float` or a `double`.
    Real(f64),
    /// Any value, such as a struct, laid out as in OpenCL C.
    Bytes(&'a [u8]),
    /// So many bytes for a `local` pointer.
    Local(usize),
}

impl<'a> From<&'a Array> for Argument<'a> {
    fn from(array: &'a Array) -> Self {
        Self::Array(array)
    }
}

/// The lanes of a vector.
impl<'a, T: Element, const N: usize> From<&'a [T; N]> for Argument<'a> {
    fn from(lanes: &'a [T; N]) -> Self {
        Self::Bytes(bytes_of(lanes))
    }
}

macro_rules! numbers {
    ($($variant:ident: $($t:ty),*;)*) => {$($(
        impl From<$t> for Argument<'_> {
            fn from(number: $t) -> Self {
                Self::$variant(number as _)
            }
        }
    )*)*};
}

numbers! {
    Integer: i8, i16, i32, i64, isize;
    Unsigned: u8, u16, u32, u64, usize;
    Real: f32, f64;
}

impl Argument<'_> {
    fn to_raw(self) -> raw::fr_argument {
        let mut c = raw::fr_argument::default();
        match self {
            Self::Array(array) => (c.kind, c.array) = (raw::FR_ARGUMENT_ARRAY, array.as_raw()),
            Self::Integer(n) => (c.kind, c.integer) = (raw::FR_ARGUMENT_INTEGER, n),
            Self::Unsigned(n) => (c.kind, c.unsigned_integer) = (raw::FR_ARGUMENT_UNSIGNED, n),
            Self::Real(x) => (c.kind, c.real) = (raw::FR_ARGUMENT_REAL, x),
            Self::Local(bytes) => (c.kind, c.size) = (raw::FR_ARGUMENT_LOCAL, bytes as u64),
            Self::Bytes(bytes) => {
                (c.kind, c.size) = (raw::FR_ARGUMENT_BYTES, bytes.len() as u64);
                c.bytes = bytes.as_ptr().cast();
            }
        }
        c
    }
}

impl Kernel {
    /// Begins a launch over `grid` work-items, in 1 to 3 dimensions.
    pub fn launch<'a>(&'a self, grid: &[usize]) -> Launch<'a> {
        Launch {
            kernel: self,
            grid: grid.to_vec(),
            group: Vec::new(),
            arguments: Vec::new(),
            stream: None,
        }
    }
}

/// A launch that is being put together, from [`Kernel::launch`].
#[derive(Clone, Debug)]
#[must_use = "nothing is launched without `record`"]
pub struct Launch<'a> {
    kernel: &'a Kernel,
    grid: Vec<usize>,
    group: Vec<usize>,
    arguments: Vec<Argument<'a>>,
    stream: Option<&'a Stream>,
}

impl<'a> Launch<'a> {
    /// Adds the next argument.
    pub fn arg(mut self, argument: impl Into<Argument<'a>>) -> Self {
        self.arguments.push(argument.into());
        self
    }

    /// The work-items in a group, in the grid's dimensions. It must divide the grid if they work
    /// together, or if the kernel is native. Without it, Ferrule chooses.
    pub fn group(mut self, group: &[usize]) -> Self {
        self.group = group.to_vec();
        self
    }

    /// Where a launch without arrays runs, instead of the default stream. Others run on the stream
    /// of their first array.
    pub fn stream(mut self, stream: &'a Stream) -> Self {
        self.stream = Some(stream);
        self
    }

    /// Records the launch, and gives an array for each output parameter. It runs once, when one of
    /// them is needed; or at once if there is none.
    pub fn record(self) -> Result<Vec<Array>> {
        let first = self.arguments.iter().find_map(|argument| match argument {
            Argument::Array(array) => Some(array.stream()),
            _ => None,
        });
        let stream = first.or(self.stream).cloned().unwrap_or_default();
        let (scope, kernel) = (stream.scope(), self.kernel.as_raw());
        let count = query!(fr_kernel_get_info(kernel) -> fr_kernel_info)?.result_count;
        let list: Vec<_> = self.arguments.into_iter().map(Argument::to_raw).collect();
        let (grid, group) = (ffi::ints(&self.grid), ffi::ints(&self.group));
        let (items, length) = (list.as_ptr(), list.len());
        // SAFETY: the lists have those lengths, and the bytes are borrowed. The kernel checks its
        // accesses, or else whoever built it has vouched for them.
        Array::own_all(&stream, count, |results| unsafe {
            raw::fr_kernel_launch(scope, kernel, items, length, grid, group, results, count)
        })
    }
}
