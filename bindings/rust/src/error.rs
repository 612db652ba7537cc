//! Errors, and how the library's become them.

use crate::{ffi, raw};
use std::{fmt, io};

/// The result of whatever can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

c_enum! {
    /// What went wrong.
    ErrorKind {
        /// A value makes no sense.
        Argument = FR_ERROR_ARGUMENT,
        /// Shapes do not fit together.
        Shape = FR_ERROR_SHAPE,
        /// The operation does not take this element type.
        Type = FR_ERROR_TYPE,
        /// An axis is out of range or repeated.
        Axis = FR_ERROR_AXIS,
        /// An index is out of range.
        Index = FR_ERROR_INDEX,
        /// A raw handle was released already.
        StaleHandle = FR_ERROR_STALE_HANDLE,
        /// Host or device memory, or the limit set on it, ran out.
        NoMemory = FR_ERROR_NO_MEMORY,
        /// The input is past a documented limit.
        Limit = FR_ERROR_LIMIT,
        /// The device lacks a feature.
        Unsupported = FR_ERROR_UNSUPPORTED,
        /// A device, driver or library is missing.
        Unavailable = FR_ERROR_UNAVAILABLE,
        /// Operands live on different devices.
        MixedDevices = FR_ERROR_MIXED_DEVICES,
        /// The device's compiler refused a kernel.
        Compile = FR_ERROR_COMPILE,
        /// A launch or copy failed; the device still works.
        Device = FR_ERROR_DEVICE,
        /// Everything on the device is gone.
        DeviceLost = FR_ERROR_DEVICE_LOST,
        /// A GPU cannot be used in the child of a fork.
        Forked = FR_ERROR_FORKED,
        /// A file could not be read or written.
        Io = FR_ERROR_IO,
        /// A file's contents are damaged or of the wrong kind.
        Format = FR_ERROR_FORMAT,
        /// A bug in Ferrule, or a kind of error that is newer than this crate.
        Internal = FR_ERROR_INTERNAL,
        /// A matrix is singular, indefinite, or defeats an iteration.
        Numeric = FR_ERROR_NUMERIC,
        /// A wait was [interrupted](crate::with_interrupt); the work goes on.
        Interrupted = FR_ERROR_INTERRUPTED,
        /// An integer does not fit the type that it must have.
        Overflow = FR_ERROR_OVERFLOW,
        /// A value is needed that depends on the input of a function that is being traced.
        Placeholder = FR_ERROR_PLACEHOLDER,
        /// A wait's time has passed; the work goes on.
        Timeout = FR_ERROR_TIMEOUT,
        /// A user event or a port was dropped.
        Cancelled = FR_ERROR_CANCELLED,
        /// Something has not ended yet, or is still in use.
        Busy = FR_ERROR_BUSY,
        /// A custom kernel's source has a mistake.
        Source = FR_ERROR_SOURCE,
        /// A custom kernel broke a rule of the language as it ran.
        Kernel = FR_ERROR_KERNEL,
        /// A gradient must pass through an operation that has none.
        NoDerivative = FR_ERROR_NO_DERIVATIVE,
        /// The ranks disagree, or one of them has failed or left.
        Collective = FR_ERROR_COLLECTIVE,
    }
}

/// A failure: its kind, and a message that names the operation and the cause.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    message: String,
    errno: i32,
}

impl Error {
    /// An error of your own, as for [`UserEvent::fail`](crate::UserEvent::fail).
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
            errno: 0,
        }
    }

    /// What went wrong.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The text that `Display` shows.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// The `errno` behind the error, if the system caused it.
    pub fn raw_os_error(&self) -> Option<i32> {
        (self.errno != 0).then_some(self.errno)
    }

    pub(crate) fn from_status(status: raw::fr_status, message: String) -> Self {
        let kind = ErrorKind::from_raw(status).unwrap_or(ErrorKind::Internal);
        Self::new(kind, message)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

impl From<Error> for io::Error {
    fn from(error: Error) -> Self {
        let kind = match (error.raw_os_error(), error.kind) {
            (Some(errno), _) => io::Error::from_raw_os_error(errno).kind(),
            (None, ErrorKind::Format) => io::ErrorKind::InvalidData,
            (None, ErrorKind::NoMemory) => io::ErrorKind::OutOfMemory,
            (None, ErrorKind::Timeout) => io::ErrorKind::TimedOut,
            (None, _) => io::ErrorKind::Other,
        };
        io::Error::new(kind, error)
    }
}

/// The outcome of the call that this thread has just made. The message is the thread's, so nothing
/// may call the library in between, not even a drop.
pub(crate) fn check(status: raw::fr_status) -> Result<()> {
    if status == raw::FR_OK {
        return Ok(());
    }
    // SAFETY: the message is a C string that lasts until this thread's next call.
    let (message, errno) = unsafe { (ffi::string(raw::fr_last_error()), raw::fr_last_errno()) };
    Err(Error {
        errno,
        ..Error::from_status(status, message)
    })
}
