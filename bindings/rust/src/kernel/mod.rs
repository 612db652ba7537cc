//! Custom kernels: OpenCL C, verified once, that runs on CUDA, OpenCL and the CPU.
//!
//! Portable kernels check every access as they run, so they are safe: a stray one touches nothing,
//! and fails the launch's results. A data race gives unspecified numbers.

mod builder;
mod launch;

pub use builder::{Builder, Language};
pub use launch::{Argument, Launch};

use crate::handle::Owned;
use crate::{ffi, raw, DType, Result};
use std::sync::Arc;

/// A verified kernel, for any device.
#[derive(Clone, Debug)]
pub struct Kernel(Arc<Owned<raw::fr_kernel>>);

c_enum! {
    /// What [`Kernel::emit`] shows.
    Target {
        /// Ferrule's intermediate form.
        Ir = FR_TARGET_IR,
        /// CUDA C.
        Cuda = FR_TARGET_CUDA,
        /// OpenCL C.
        OpenCl = FR_TARGET_OPENCL,
        /// C for the CPU.
        C = FR_TARGET_C,
    }
}

c_enum! {
    /// What a parameter takes.
    ParameterKind {
        /// A `const global` or `constant` pointer takes an array.
        Input = FR_PARAMETER_INPUT,
        /// Any other `global` pointer takes an array, and gives a result.
        Output = FR_PARAMETER_OUTPUT,
        /// A `local` pointer takes a size.
        Local = FR_PARAMETER_LOCAL,
        /// Anything else takes a number or bytes.
        Value = FR_PARAMETER_VALUE,
    }
}

/// A kernel's signature.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Info {
    /// The function's name.
    pub name: String,
    /// Its parameters, in order.
    pub parameters: Vec<Parameter>,
    /// The group that `reqd_work_group_size` asks for.
    pub required_group: Option<[usize; 3]>,
    /// Whether it calls `printf`.
    pub prints: bool,
}

/// One parameter of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// What it takes.
    pub kind: ParameterKind,
    /// Its name.
    pub name: String,
    /// Its type, such as `const global float4 *`.
    pub type_name: String,
    /// The element type of the value, or of what is pointed to. A struct and `void` have none.
    pub dtype: Option<DType>,
    /// A vector's length; otherwise 1.
    pub lanes: usize,
    /// The size of the value, or of what is pointed to.
    pub bytes: usize,
}

impl Kernel {
    /// The kernel's signature.
    pub fn info(&self) -> Result<Info> {
        let info = query!(fr_kernel_get_info(self.as_raw()) -> fr_kernel_info)?;
        let parameters = (0..info.parameter_count).map(|index| self.parameter(index));
        let group = info.required_group.map(|extent| extent as usize);
        Ok(Info {
            // SAFETY: it is a C string that lasts as long as the handle.
            name: unsafe { ffi::string(info.name) },
            parameters: parameters.collect::<Result<_>>()?,
            required_group: (group != [0; 3]).then_some(group),
            prints: info.prints,
        })
    }

    /// Shows, for people, what a portable kernel becomes for such groups.
    pub fn emit(&self, target: Target, group: &[usize]) -> Result<String> {
        let (kernel, target, group) = (self.as_raw(), target.to_raw(), ffi::ints(group));
        // SAFETY: the group and the text have those lengths.
        ffi::text(|text, capacity, length| unsafe {
            raw::fr_kernel_emit(kernel, target, group, text, capacity, length)
        })
    }

    fn as_raw(&self) -> raw::fr_kernel {
        *self.0.get()
    }

    fn parameter(&self, index: usize) -> Result<Parameter> {
        let info = query!(fr_kernel_get_parameter(self.as_raw(), index) -> fr_parameter_info)?;
        // SAFETY: they are C strings that last as long as the handle.
        let (name, type_name) = unsafe { (ffi::string(info.name), ffi::string(info.r#type)) };
        Ok(Parameter {
            kind: ParameterKind::from_raw(info.kind)?,
            name,
            type_name,
            dtype: DType::from_raw(info.dtype).ok(),
            lanes: info.lanes as usize,
            bytes: info.bytes as usize,
        })
    }
}
