//! The one owner of a C handle. A handle is a number, so it is `Send` and `Sync`.

use crate::error::check;
use crate::{raw, Result};

pub(crate) trait Handle: Copy + Default {
    fn release(self);
}

/// Releases its handle once, when it is dropped.
#[derive(Debug)]
pub(crate) struct Owned<H: Handle>(H);

impl<H: Handle> Owned<H> {
    pub(crate) fn new(handle: H) -> Self {
        Self(handle)
    }

    /// The handle that a C function writes, if that succeeds.
    pub(crate) fn create(make: impl FnOnce(*mut H) -> raw::fr_status) -> Result<Self> {
        let mut handle = H::default();
        check(make(&mut handle)).map(|()| Self(handle))
    }

    pub(crate) fn get(&self) -> &H {
        &self.0
    }

    /// Hands it to a C function that releases it, unless that refuses it as not adopted.
    pub(crate) fn detach(self, detach: impl FnOnce(H) -> raw::fr_status) -> Result<()> {
        let status = detach(self.0);
        let outcome = check(status);
        if status != raw::FR_ERROR_ARGUMENT {
            std::mem::forget(self);
        }
        outcome
    }
}

impl<H: Handle> Drop for Owned<H> {
    fn drop(&mut self) {
        self.0.release();
    }
}

macro_rules! handles {
    ($($handle:ident: $release:ident $(, $then:ident)?;)*) => {$(
        impl Handle for raw::$handle {
            fn release(self) {
                // The default device and stream have no number, and need no release.
                if self.id != 0 {
                    // SAFETY: the library validates handles, and no callback unwinds.
                    unsafe {
                        raw::$release(self);
                        $(raw::$then();)?
                    }
                }
            }
        }
    )*};
}

// What can hold foreign memory or an adopted queue collects too, so that those go back with the
// last drop. An event does not, since a driver's own callback may drop one.
handles! {
    fr_array: fr_array_release, fr_collect;
    fr_device: fr_device_release, fr_collect;
    fr_function: fr_function_release, fr_collect;
    fr_lease: fr_lease_release, fr_collect;
    fr_pinned: fr_pinned_release, fr_collect;
    fr_scope: fr_scope_close, fr_collect;
    fr_stream: fr_stream_release, fr_collect;
    fr_archive: fr_archive_release;
    fr_event: fr_event_release;
    fr_kernel: fr_kernel_release;
    fr_port: fr_port_close;
}
