//! From source to a kernel.

use super::Kernel;
use crate::handle::Owned;
use crate::{ffi, raw, Result};
use std::ffi::{c_char, CString};
use std::path::{Path, PathBuf};
use std::ptr;
use std::sync::Arc;

c_enum! {
    /// A language that goes to one back end's compiler as it is.
    Language {
        /// CUDA C.
        Cuda = FR_LANGUAGE_CUDA,
        /// OpenCL C.
        OpenCl = FR_LANGUAGE_OPENCL,
    }
}

impl Kernel {
    /// Verifies a source that has one kernel. It needs no device. A mistake is a
    /// [`Source`](crate::ErrorKind::Source) error that shows its line and column.
    pub fn new(source: &str) -> Result<Self> {
        Self::builder(source).build()
    }

    /// For a source that has several kernels, macros or includes, or is native.
    pub fn builder(source: &str) -> Builder {
        Builder {
            source: source.into(),
            name: None,
            path: None,
            defines: Vec::new(),
            include_folders: Vec::new(),
        }
    }
}

/// A kernel's source and options, from [`Kernel::builder`].
#[derive(Clone, Debug)]
#[must_use]
pub struct Builder {
    source: String,
    name: Option<String>,
    path: Option<PathBuf>,
    defines: Vec<(String, String)>,
    include_folders: Vec<PathBuf>,
}

impl Builder {
    /// Picks one of the source's kernels.
    pub fn name(mut self, name: &str) -> Self {
        self.name = Some(name.into());
        self
    }

    /// What messages call the source. `#include "..."` looks in its folder first.
    pub fn path(mut self, path: impl AsRef<Path>) -> Self {
        self.path = Some(path.as_ref().into());
        self
    }

    /// As `#define name value`.
    pub fn define(mut self, name: &str, value: impl ToString) -> Self {
        self.defines.push((name.into(), value.to_string()));
        self
    }

    /// Adds a folder for `#include` to look in.
    pub fn include_folder(mut self, folder: impl AsRef<Path>) -> Self {
        self.include_folders.push(folder.as_ref().into());
        self
    }

    /// Verifies the source, and makes a portable kernel that checks its accesses.
    pub fn build(&self) -> Result<Kernel> {
        self.create(raw::FR_LANGUAGE_PORTABLE, false)
    }

    /// The same without the checks.
    ///
    /// # Safety
    /// In every launch of the kernel, every access must be aligned, and within its buffer.
    pub unsafe fn build_unchecked(&self) -> Result<Kernel> {
        self.create(raw::FR_LANGUAGE_PORTABLE, true)
    }

    /// A kernel for one back end, of which Ferrule reads only the signature.
    ///
    /// # Safety
    /// No launch of the kernel may have undefined behaviour, or write through a `const` pointer.
    pub unsafe fn build_native(&self, language: Language) -> Result<Kernel> {
        self.create(language.to_raw(), false)
    }

    /// Verifies a portable source, and gives the names of its kernels.
    pub fn kernel_names(&self) -> Result<Vec<String>> {
        let names = self.with_options(|source, options| {
            // SAFETY: the source and the options are valid here, and the text has that capacity.
            ffi::text(|text, capacity, length| unsafe {
                raw::fr_kernel_list(source, &options, text, capacity, length)
            })
        })?;
        Ok(names.lines().map(String::from).collect())
    }

    fn create(&self, language: raw::fr_language, unchecked: bool) -> Result<Kernel> {
        let name = self.name.as_ref().map(ffi::c_string).transpose()?;
        let name = name.as_ref().map_or(ptr::null(), |name| name.as_ptr());
        let handle = self.with_options(|source, mut options| {
            (options.language, options.unchecked) = (language, unchecked);
            // SAFETY: the strings and the options are valid here, and there is room for the handle.
            Owned::create(|made| unsafe { raw::fr_kernel_create(source, name, &options, made) })
        })?;
        Ok(Kernel(Arc::new(handle)))
    }

    /// Lends `body` the source and the options in C's form.
    fn with_options<T>(
        &self,
        body: impl FnOnce(*const c_char, raw::fr_kernel_options) -> Result<T>,
    ) -> Result<T> {
        let source = ffi::c_string(&self.source)?;
        let path = self.path.as_ref().map(ffi::c_string).transpose()?;
        let words = ffi::c_strings(self.defines.iter().flat_map(|(name, value)| [name, value]))?;
        let define = |pair: &[CString]| raw::fr_define {
            name: pair[0].as_ptr(),
            value: pair[1].as_ptr(),
        };
        let defines: Vec<_> = words.chunks(2).map(define).collect();
        let folders = ffi::c_strings(&self.include_folders)?;
        let folders = ffi::pointers(&folders);
        let options = sized!(fr_kernel_options,
                             path: path.as_ref().map_or(ptr::null(), |path| path.as_ptr()),
                             defines: defines.as_ptr(), define_count: defines.len(),
                             include_folders: folders.as_ptr(),
                             include_folder_count: folders.len());
        body(source.as_ptr(), options)
    }
}
