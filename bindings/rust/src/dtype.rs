//! Element types, and the Rust types that stand for them.

use crate::{ffi, raw, Result};
use std::fmt;

c_enum! {
    /// The type of an array's elements.
    DType {
        /// `bool`.
        Bool = FR_BOOL,
        /// `i8`.
        Int8 = FR_INT8,
        /// `i16`.
        Int16 = FR_INT16,
        /// `i32`.
        Int32 = FR_INT32,
        /// `i64`.
        Int64 = FR_INT64,
        /// `u8`.
        UInt8 = FR_UINT8,
        /// `u16`.
        UInt16 = FR_UINT16,
        /// `u32`.
        UInt32 = FR_UINT32,
        /// `u64`.
        UInt64 = FR_UINT64,
        /// IEEE half precision. Convert it, or transfer its bytes.
        Float16 = FR_FLOAT16,
        /// The upper half of an `f32`. Convert it, or transfer its bytes.
        BFloat16 = FR_BFLOAT16,
        /// `f32`.
        Float32 = FR_FLOAT32,
        /// `f64`.
        Float64 = FR_FLOAT64,
        /// `Complex<f32>`.
        Complex64 = FR_COMPLEX64,
        /// `Complex<f64>`.
        Complex128 = FR_COMPLEX128,
    }
}

c_enum! {
    /// A family of element types.
    DTypeKind {
        /// `Bool`.
        Bool = FR_DTYPE_KIND_BOOL,
        /// Unsigned integers.
        Unsigned = FR_DTYPE_KIND_UNSIGNED,
        /// Signed integers.
        Signed = FR_DTYPE_KIND_SIGNED,
        /// Real floating types.
        Float = FR_DTYPE_KIND_FLOAT,
        /// Complex types.
        Complex = FR_DTYPE_KIND_COMPLEX,
    }
}

/// A type's family and limits. Limits that do not apply to the family are 0.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct DTypeInfo {
    /// The family.
    pub kind: DTypeKind,
    /// The type of a complex number's halves; otherwise the type itself.
    pub part: DType,
    /// The least integer.
    pub least_integer: i64,
    /// The greatest integer.
    pub greatest_integer: u64,
    /// The distance from 1 to the next number.
    pub epsilon: f64,
    /// The greatest finite number.
    pub greatest_finite: f64,
    /// The least positive number that has full precision.
    pub smallest_normal: f64,
}

impl DType {
    /// Bytes an element.
    pub fn size(self) -> usize {
        // SAFETY: it takes a number.
        unsafe { raw::fr_dtype_size(self.to_raw()) }
    }

    /// The type's family and limits.
    pub fn info(self) -> Result<DTypeInfo> {
        let info = query!(fr_dtype_get_info(self.to_raw()) -> fr_dtype_info)?;
        Ok(DTypeInfo {
            kind: DTypeKind::from_raw(info.kind)?,
            part: DType::from_raw(info.part)?,
            least_integer: info.least_integer,
            greatest_integer: info.greatest_integer,
            epsilon: info.epsilon,
            greatest_finite: info.greatest_finite,
            smallest_normal: info.smallest_normal,
        })
    }

    /// The type that operands of the two types are promoted to, if there is one.
    pub fn promote(self, other: DType) -> Option<DType> {
        // SAFETY: it takes numbers.
        Self::from_raw(unsafe { raw::fr_promote_types(self.to_raw(), other.to_raw()) }).ok()
    }

    /// Whether the Array API standard promotes this type to `to`.
    pub fn can_cast(self, to: DType) -> bool {
        // SAFETY: it takes numbers.
        unsafe { raw::fr_can_cast(self.to_raw(), to.to_raw()) }
    }
}

/// NumPy's name for the type, such as `float32`.
impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the name is a static C string.
        f.pad(&unsafe { ffi::string(raw::fr_dtype_name(self.to_raw())) })
    }
}

/// A complex number, laid out as in C.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Complex<T> {
    /// The real part.
    pub re: T,
    /// The imaginary part.
    pub im: T,
}

impl<T> Complex<T> {
    /// `re + im i`.
    pub const fn new(re: T, im: T) -> Self {
        Self { re, im }
    }
}

pub trait Sealed {}

/// A Rust type that has the layout of an element type.
// Unsafe code relies on these: they have no padding, and any bytes are a value, except for bool.
pub trait Element: Sealed + Copy + Send + Sync + 'static {
    /// That element type.
    const DTYPE: DType;
}

macro_rules! elements {
    ($($t:ty: $dtype:ident),*) => {$(
        impl Sealed for $t {}
        impl Element for $t {
            const DTYPE: DType = DType::$dtype;
        }
    )*};
}

elements! {
    bool: Bool,
    i8: Int8, i16: Int16, i32: Int32, i64: Int64,
    u8: UInt8, u16: UInt16, u32: UInt32, u64: UInt64,
    f32: Float32, f64: Float64,
    Complex<f32>: Complex64, Complex<f64>: Complex128
}
