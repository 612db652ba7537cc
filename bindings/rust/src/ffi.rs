//! Strings, lists and closures as they cross to C and back.

use crate::error::check;
use crate::{raw, Error, ErrorKind, Result};
use std::ffi::{c_char, c_void, CStr, CString, OsStr};
use std::os::unix::ffi::OsStrExt;
use std::panic::{catch_unwind, AssertUnwindSafe};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Text, or a path in any encoding. C would take a NUL for its end, so that is refused.
pub(crate) fn c_string(text: impl AsRef<OsStr>) -> Result<CString> {
    CString::new(text.as_ref().as_bytes()).map_err(|error| {
        let message = format!("a string has a NUL at byte {}", error.nul_position());
        Error::new(ErrorKind::Argument, message)
    })
}

pub(crate) fn c_strings(texts: impl IntoIterator<Item: AsRef<OsStr>>) -> Result<Vec<CString>> {
    texts.into_iter().map(c_string).collect()
}

pub(crate) fn pointers(strings: &[CString]) -> Vec<*const c_char> {
    strings.iter().map(|string| string.as_ptr()).collect()
}

/// # Safety
/// `text` is a C string.
pub(crate) unsafe fn string(text: *const c_char) -> String {
    // SAFETY: as the caller promises.
    let text = unsafe { CStr::from_ptr(text) };
    text.to_string_lossy().into_owned()
}

/// The bytes of an info struct's field, up to its NUL.
pub(crate) fn field_bytes(field: &[c_char]) -> Vec<u8> {
    let bytes = field.iter().map(|c| c.to_ne_bytes()[0]);
    bytes.take_while(|&byte| byte != 0).collect()
}

pub(crate) fn field(field: &[c_char]) -> String {
    String::from_utf8_lossy(&field_bytes(field)).into_owned()
}

/// All the text of a function that takes a buffer, its capacity, and a place for the full length.
pub(crate) fn text(
    write: impl Fn(*mut c_char, usize, *mut usize) -> raw::fr_status,
) -> Result<String> {
    let mut buffer = vec![0u8; 1024];
    loop {
        let mut length = 0;
        check(write(buffer.as_mut_ptr().cast(), buffer.len(), &mut length))?;
        if length < buffer.len() {
            return Ok(String::from_utf8_lossy(&buffer[..length]).into_owned());
        }
        buffer.resize(length + 1, 0);
    }
}

/// Integers with the layout of `int64_t`. A `usize` of 2^63 or more reads as a negative number,
/// which the library refuses as an extent, except where -1 asks it to choose.
pub(crate) trait Int64 {}
impl Int64 for i64 {}
impl Int64 for isize {}
impl Int64 for usize {}

/// The list points into `items`.
pub(crate) fn ints<T: Int64>(items: &[T]) -> raw::fr_ints {
    raw::fr_ints {
        items: items.as_ptr().cast(),
        count: items.len() as i64,
    }
}

/// A count that is too great stays too great.
pub(crate) fn count(count: usize) -> i64 {
    count.try_into().unwrap_or(i64::MAX)
}

pub(crate) fn shape(extents: &[i64], rank: i64) -> Vec<usize> {
    let extents = &extents[..rank as usize];
    extents.iter().map(|&extent| extent as usize).collect()
}

/// Runs `body`, and lets no panic out. The panic hook has reported it by then.
pub(crate) fn contain(body: impl FnOnce()) {
    if let Err(payload) = catch_unwind(AssertUnwindSafe(body)) {
        // Dropping the payload can panic too.
        let _ = catch_unwind(AssertUnwindSafe(|| drop(payload))).map_err(std::mem::forget);
    }
}

/// A destructor and its context, which the library calls once, on any of the host's threads.
pub(crate) fn hand_over<T: Send + 'static>(value: T) -> (raw::fr_destructor, *mut c_void) {
    unsafe extern "C" fn destroy<T>(context: *mut c_void) {
        // SAFETY: this is the box made below, and the library is done with it.
        let value = unsafe { Box::from_raw(context.cast::<T>()) };
        contain(|| drop(value));
    }
    (Some(destroy::<T>), Box::into_raw(Box::new(value)).cast())
}

/// No lock here guards anything that a panic could leave half changed.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
