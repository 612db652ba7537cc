//! The C library, what it loads on first use, and its disk cache of compiled kernels.

use crate::error::check;
use crate::{ffi, raw, Result};
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

/// The version of the C library that is loaded, such as `0.1.0`.
pub fn version() -> String {
    // SAFETY: it is a static C string.
    unsafe { ffi::string(raw::fr_version()) }
}

/// A back end's driver, or a vendor's library.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Component {
    /// The back end that uses it.
    pub backend: String,
    /// Its name.
    pub name: String,
    /// Whether it loads.
    pub is_available: bool,
    /// Its version; or why it is unavailable, and what to install.
    pub detail: String,
}

/// Tries to load every component, and says how that went.
pub fn components() -> Result<Vec<Component>> {
    let component = |index| {
        let info = query!(fr_component_get_info(index) -> fr_component_info)?;
        Ok(Component {
            backend: ffi::field(&info.backend),
            name: ffi::field(&info.name),
            is_available: info.is_available,
            detail: ffi::field(&info.detail),
        })
    };
    // SAFETY: it takes nothing.
    let count = unsafe { raw::fr_component_count() };
    (0..count).map(component).collect()
}

/// Has vendors' libraries that were not sought yet sought in this folder first. The path is
/// absolute.
pub fn add_library_folder(folder: impl AsRef<Path>) -> Result<()> {
    let folder = ffi::c_string(folder.as_ref())?;
    // SAFETY: the path is a C string.
    check(unsafe { raw::fr_add_library_folder(folder.as_ptr()) })
}

/// The state of the disk cache, which `FERRULE_CACHE_DIR` moves.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CacheInfo {
    /// How many entries it has.
    pub entries: u64,
    /// Their size.
    pub bytes: u64,
    /// Past this, the oldest entries are removed.
    pub max_bytes: u64,
    /// Where it is.
    pub directory: Option<PathBuf>,
    /// Why it is not used.
    pub problem: Option<String>,
}

/// The state of the disk cache.
pub fn cache_info() -> Result<CacheInfo> {
    let info = query!(fr_cache_get_info() -> fr_cache_info)?;
    let (directory, problem) = (ffi::field_bytes(&info.directory), ffi::field(&info.problem));
    Ok(CacheInfo {
        entries: info.entries,
        bytes: info.bytes,
        max_bytes: info.max_bytes,
        directory: (!directory.is_empty()).then(|| OsString::from_vec(directory).into()),
        problem: (!problem.is_empty()).then_some(problem),
    })
}

/// Removes the disk cache's entries, and no other file. Other processes may be using it.
pub fn clear_cache() -> Result<()> {
    // SAFETY: it takes nothing.
    check(unsafe { raw::fr_cache_clear() })
}
