//! Devices, their memory and their counters.

use crate::error::check;
use crate::handle::Owned;
use crate::{ffi, raw, Result, Stream};
use std::sync::Arc;

/// The CPU, or a CUDA or OpenCL device. Arrays are made on one through a [`Stream`].
#[derive(Clone, Debug)]
pub struct Device(pub(crate) Arc<Owned<raw::fr_device>>);

/// What a device is and can do.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// What [`Device::open`] takes, such as `cuda:0`.
    pub name: String,
    /// The maker's name for it.
    pub description: String,
    /// Whether it is a GPU.
    pub is_gpu: bool,
    /// Whether it has `Float64` and `Complex128`.
    pub has_float64: bool,
    /// Whether it has atomic operations on 64 bits.
    pub has_atomics64: bool,
    /// Its cores or multiprocessors.
    pub compute_units: u32,
    /// The most work-items in a custom kernel's group.
    pub max_group_size: u32,
    /// 0 where custom kernels' subgroups have to be emulated.
    pub subgroup_size: u32,
    /// 0 where local memory is ordinary memory, as on the CPU.
    pub local_memory_bytes: u64,
    /// All its memory.
    pub memory_bytes: u64,
    /// The largest buffer.
    pub max_allocation_bytes: u64,
}

/// A device's counters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// A vendor library's matrix product counts as one.
    pub kernels_launched: u64,
    /// Not counting those found in a cache.
    pub kernels_compiled: u64,
    /// Evaluations that missed the plan cache.
    pub plans_built: u64,
    /// The running total of memory that evaluations used for no array.
    pub temporary_bytes: u64,
    /// The C library's handles, in the whole process.
    pub live_handles: u64,
    /// Memory that arrays and running work hold.
    pub bytes_in_use: u64,
    /// The most that has been in use since [`Device::reset_peak`].
    pub bytes_peak: u64,
    /// Memory that is free, and kept for reuse.
    pub bytes_cached: u64,
}

/// The device that `FERRULE_DEVICE` names, or else the best GPU that works, or else the CPU. It is
/// chosen on first use, which fails if the named one is missing.
impl Default for Device {
    fn default() -> Self {
        Self(Arc::new(Owned::new(raw::FR_DEFAULT_DEVICE)))
    }
}

impl Device {
    /// Opens `cpu`, `cuda:N` or `opencl:N`. Without a number, the back end's first GPU, or else its
    /// first device.
    pub fn open(name: &str) -> Result<Self> {
        let name = ffi::c_string(name)?;
        // SAFETY: the name is a C string, and there is room for the handle.
        let handle = Owned::create(|made| unsafe { raw::fr_device_open(name.as_ptr(), made) })?;
        Ok(Self(Arc::new(handle)))
    }

    /// Counts the devices of the back end `cpu`, `cuda` or `opencl`, whose driver it loads.
    pub fn count(backend: &str) -> Result<usize> {
        let (backend, mut count) = (ffi::c_string(backend)?, 0);
        // SAFETY: the name is a C string, and there is room for the count.
        check(unsafe { raw::fr_device_count(backend.as_ptr(), &mut count) })?;
        Ok(count)
    }

    /// The handle, for C code to borrow.
    pub fn as_raw(&self) -> raw::fr_device {
        *self.0.get()
    }

    /// The stream that all who open this device share.
    pub fn default_stream(&self) -> Result<Stream> {
        // SAFETY: there is room for the handle.
        Stream::create(|made| unsafe { raw::fr_device_default_stream(self.as_raw(), made) })
    }

    /// A new stream, whose work may overlap that of the others.
    pub fn new_stream(&self) -> Result<Stream> {
        // SAFETY: there is room for the handle.
        Stream::create(|made| unsafe { raw::fr_stream_create(self.as_raw(), made) })
    }

    /// What the device is and can do.
    pub fn info(&self) -> Result<DeviceInfo> {
        let info = query!(fr_device_get_info(self.as_raw()) -> fr_device_info)?;
        Ok(DeviceInfo {
            name: ffi::field(&info.name),
            description: ffi::field(&info.description),
            is_gpu: info.is_gpu,
            has_float64: info.has_float64,
            has_atomics64: info.has_atomics64,
            compute_units: info.compute_units,
            max_group_size: info.max_group_size,
            subgroup_size: info.subgroup_size,
            local_memory_bytes: info.local_memory_bytes,
            memory_bytes: info.memory_bytes,
            max_allocation_bytes: info.max_allocation_bytes,
        })
    }

    /// The device's counters.
    pub fn stats(&self) -> Result<Stats> {
        let stats = query!(fr_device_get_stats(self.as_raw()) -> fr_stats)?;
        Ok(Stats {
            kernels_launched: stats.kernels_launched,
            kernels_compiled: stats.kernels_compiled,
            plans_built: stats.plans_built,
            temporary_bytes: stats.temporary_bytes,
            live_handles: stats.live_handles,
            bytes_in_use: stats.bytes_in_use,
            bytes_peak: stats.bytes_peak,
            bytes_cached: stats.bytes_cached,
        })
    }

    /// Starts [`Stats::bytes_peak`] again, from what is in use.
    pub fn reset_peak(&self) -> Result<()> {
        // SAFETY: it takes a handle.
        check(unsafe { raw::fr_device_reset_peak(self.as_raw()) })
    }

    /// Caps the memory that Ferrule holds on the device, in use and cached together. `None` removes
    /// the cap.
    pub fn set_memory_limit(&self, bytes: Option<u64>) -> Result<()> {
        let bytes = bytes.map_or(0, |bytes| bytes.max(1)); // To C, 0 is no cap.

        // SAFETY: it takes a handle and a number.
        check(unsafe { raw::fr_device_set_memory_limit(self.as_raw(), bytes) })
    }

    /// Gives cached memory back to the driver, after waiting for the work that last used it.
    pub fn trim(&self) -> Result<()> {
        // SAFETY: it takes a handle.
        check(unsafe { raw::fr_device_trim(self.as_raw()) })
    }
}
