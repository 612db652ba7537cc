// Generated from the headers by scripts/interface/generate.py. Do not edit.

//! The C interface, whose headers state the contracts.
#![allow(missing_docs, non_camel_case_types, clippy::undocumented_unsafe_blocks)]

use std::ffi::{c_char, c_int, c_void};

macro_rules! zero_by_default {
    ($name:ident) => {
        impl Default for $name {
            fn default() -> Self {
                // SAFETY: every field is a number, a bool, a raw pointer or an optional function.
                unsafe { std::mem::zeroed() }
            }
        }
    };
}

pub type fr_status = u32;
pub const FR_OK: fr_status = 0;
pub const FR_ERROR_ARGUMENT: fr_status = 1;
pub const FR_ERROR_SHAPE: fr_status = 2;
pub const FR_ERROR_TYPE: fr_status = 3;
pub const FR_ERROR_AXIS: fr_status = 4;
pub const FR_ERROR_INDEX: fr_status = 5;
pub const FR_ERROR_STALE_HANDLE: fr_status = 6;
pub const FR_ERROR_NO_MEMORY: fr_status = 7;
pub const FR_ERROR_LIMIT: fr_status = 8;
pub const FR_ERROR_UNSUPPORTED: fr_status = 9;
pub const FR_ERROR_UNAVAILABLE: fr_status = 10;
pub const FR_ERROR_MIXED_DEVICES: fr_status = 11;
pub const FR_ERROR_COMPILE: fr_status = 12;
pub const FR_ERROR_DEVICE: fr_status = 13;
pub const FR_ERROR_DEVICE_LOST: fr_status = 14;
pub const FR_ERROR_FORKED: fr_status = 15;
pub const FR_ERROR_IO: fr_status = 16;
pub const FR_ERROR_FORMAT: fr_status = 17;
pub const FR_ERROR_INTERNAL: fr_status = 18;
pub const FR_ERROR_NUMERIC: fr_status = 19;
pub const FR_ERROR_INTERRUPTED: fr_status = 20;
pub const FR_ERROR_OVERFLOW: fr_status = 21;
pub const FR_ERROR_PLACEHOLDER: fr_status = 22;
pub const FR_ERROR_TIMEOUT: fr_status = 23;
pub const FR_ERROR_CANCELLED: fr_status = 24;
pub const FR_ERROR_BUSY: fr_status = 25;
pub const FR_ERROR_SOURCE: fr_status = 26;
pub const FR_ERROR_KERNEL: fr_status = 27;
pub const FR_ERROR_NO_DERIVATIVE: fr_status = 28;
pub const FR_ERROR_COLLECTIVE: fr_status = 29;

pub type fr_dtype = u32;
pub const FR_DTYPE_DEFAULT: fr_dtype = 0;
pub const FR_BOOL: fr_dtype = 1;
pub const FR_INT8: fr_dtype = 2;
pub const FR_INT16: fr_dtype = 3;
pub const FR_INT32: fr_dtype = 4;
pub const FR_INT64: fr_dtype = 5;
pub const FR_UINT8: fr_dtype = 6;
pub const FR_UINT16: fr_dtype = 7;
pub const FR_UINT32: fr_dtype = 8;
pub const FR_UINT64: fr_dtype = 9;
pub const FR_FLOAT16: fr_dtype = 10;
pub const FR_BFLOAT16: fr_dtype = 11;
pub const FR_FLOAT32: fr_dtype = 12;
pub const FR_FLOAT64: fr_dtype = 13;
pub const FR_COMPLEX64: fr_dtype = 14;
pub const FR_COMPLEX128: fr_dtype = 15;

pub type fr_memory_kind = u32;
pub const FR_MEMORY_HOST: fr_memory_kind = 0;
pub const FR_MEMORY_CUDA: fr_memory_kind = 1;
pub const FR_MEMORY_OPENCL: fr_memory_kind = 2;

pub type fr_ownership = u32;
pub const FR_COPIED: fr_ownership = 0;
pub const FR_BORROWED: fr_ownership = 1;
pub const FR_RETAINED: fr_ownership = 2;
pub const FR_GIVEN: fr_ownership = 3;

pub type fr_combination = u32;
pub const FR_COMBINE_SUM: fr_combination = 0;
pub const FR_COMBINE_MEAN: fr_combination = 1;
pub const FR_COMBINE_MAX: fr_combination = 2;
pub const FR_COMBINE_MIN: fr_combination = 3;

pub const FR_DLPACK_CPU: c_int = 1;
pub const FR_DLPACK_CUDA: c_int = 2;
pub const FR_DLPACK_CUDA_HOST: c_int = 3;
pub const FR_DLPACK_OPENCL: c_int = 4;
pub const FR_DLPACK_CUDA_MANAGED: c_int = 13;

pub const FR_DLPACK_INT: c_int = 0;
pub const FR_DLPACK_UINT: c_int = 1;
pub const FR_DLPACK_FLOAT: c_int = 2;
pub const FR_DLPACK_BFLOAT: c_int = 4;
pub const FR_DLPACK_COMPLEX: c_int = 5;
pub const FR_DLPACK_BOOL: c_int = 6;

pub const FR_DLPACK_READ_ONLY: c_int = 1;
pub const FR_DLPACK_IS_COPIED: c_int = 2;

pub type fr_copying = u32;
pub const FR_COPY_IF_NEEDED: fr_copying = 0;
pub const FR_COPY_ALWAYS: fr_copying = 1;
pub const FR_COPY_NEVER: fr_copying = 2;

pub type fr_dtype_kind = u32;
pub const FR_DTYPE_KIND_BOOL: fr_dtype_kind = 1;
pub const FR_DTYPE_KIND_UNSIGNED: fr_dtype_kind = 2;
pub const FR_DTYPE_KIND_SIGNED: fr_dtype_kind = 4;
pub const FR_DTYPE_KIND_FLOAT: fr_dtype_kind = 8;
pub const FR_DTYPE_KIND_COMPLEX: fr_dtype_kind = 16;

pub type fr_fft_norm = u32;
pub const FR_FFT_NORM_BACKWARD: fr_fft_norm = 0;
pub const FR_FFT_NORM_ORTHO: fr_fft_norm = 1;
pub const FR_FFT_NORM_FORWARD: fr_fft_norm = 2;

pub type fr_mesh_indexing = u32;
pub const FR_MESH_XY: fr_mesh_indexing = 0;
pub const FR_MESH_IJ: fr_mesh_indexing = 1;

pub type fr_scatter_mode = u32;
pub const FR_SCATTER_SET: fr_scatter_mode = 0;
pub const FR_SCATTER_ADD: fr_scatter_mode = 1;

pub type fr_subscript_kind = u32;
pub const FR_SUBSCRIPT_POSITION: fr_subscript_kind = 0;
pub const FR_SUBSCRIPT_RANGE: fr_subscript_kind = 1;
pub const FR_SUBSCRIPT_NEW_AXIS: fr_subscript_kind = 2;
pub const FR_SUBSCRIPT_ELLIPSIS: fr_subscript_kind = 3;
pub const FR_SUBSCRIPT_ARRAY: fr_subscript_kind = 4;

pub type fr_file_format = u32;
pub const FR_FORMAT_NPY: fr_file_format = 1;
pub const FR_FORMAT_NPZ: fr_file_format = 2;
pub const FR_FORMAT_SAFETENSORS: fr_file_format = 3;

pub type fr_language = u32;
pub const FR_LANGUAGE_PORTABLE: fr_language = 0;
pub const FR_LANGUAGE_CUDA: fr_language = 1;
pub const FR_LANGUAGE_OPENCL: fr_language = 2;

pub type fr_parameter_kind = u32;
pub const FR_PARAMETER_INPUT: fr_parameter_kind = 1;
pub const FR_PARAMETER_OUTPUT: fr_parameter_kind = 2;
pub const FR_PARAMETER_LOCAL: fr_parameter_kind = 3;
pub const FR_PARAMETER_VALUE: fr_parameter_kind = 4;

pub type fr_argument_kind = u32;
pub const FR_ARGUMENT_ARRAY: fr_argument_kind = 1;
pub const FR_ARGUMENT_INTEGER: fr_argument_kind = 2;
pub const FR_ARGUMENT_UNSIGNED: fr_argument_kind = 3;
pub const FR_ARGUMENT_REAL: fr_argument_kind = 4;
pub const FR_ARGUMENT_BYTES: fr_argument_kind = 5;
pub const FR_ARGUMENT_LOCAL: fr_argument_kind = 6;

pub type fr_target = u32;
pub const FR_TARGET_IR: fr_target = 1;
pub const FR_TARGET_CUDA: fr_target = 2;
pub const FR_TARGET_OPENCL: fr_target = 3;
pub const FR_TARGET_C: fr_target = 4;

pub type fr_matrix_norm_kind = u32;
pub const FR_NORM_FROBENIUS: fr_matrix_norm_kind = 0;
pub const FR_NORM_NUCLEAR: fr_matrix_norm_kind = 1;
pub const FR_NORM_ONE: fr_matrix_norm_kind = 2;
pub const FR_NORM_MINUS_ONE: fr_matrix_norm_kind = 3;
pub const FR_NORM_TWO: fr_matrix_norm_kind = 4;
pub const FR_NORM_MINUS_TWO: fr_matrix_norm_kind = 5;
pub const FR_NORM_INFINITY: fr_matrix_norm_kind = 6;
pub const FR_NORM_MINUS_INFINITY: fr_matrix_norm_kind = 7;

pub type fr_side = u32;
pub const FR_SIDE_LEFT: fr_side = 0;
pub const FR_SIDE_RIGHT: fr_side = 1;

pub type fr_destructor = Option<unsafe extern "C" fn(*mut c_void)>;
pub type fr_callback = Option<unsafe extern "C" fn(*mut c_void, fr_status, *const c_char)>;

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_device {
    pub id: u64,
}
zero_by_default!(fr_device);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_stream {
    pub id: u64,
}
zero_by_default!(fr_stream);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_scope {
    pub id: u64,
}
zero_by_default!(fr_scope);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_array {
    pub id: u64,
}
zero_by_default!(fr_array);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_event {
    pub id: u64,
}
zero_by_default!(fr_event);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_ints {
    pub items: *const i64,
    pub count: i64,
}
zero_by_default!(fr_ints);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_array_info {
    pub struct_size: u32,
    pub dtype: fr_dtype,
    pub rank: i64,
    pub size: i64,
    pub shape: [i64; 32],
    pub device: [c_char; 32],
}
zero_by_default!(fr_array_info);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_lease {
    pub id: u64,
}
zero_by_default!(fr_lease);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_pinned {
    pub id: u64,
}
zero_by_default!(fr_pinned);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_buffer {
    pub struct_size: u32,
    pub kind: fr_memory_kind,
    pub memory: *mut c_void,
    pub bytes: u64,
    pub offset: u64,
    pub strides: fr_ints,
    pub queue: *mut c_void,
    pub ownership: fr_ownership,
    pub must_share: bool,
    pub deleter: fr_destructor,
    pub context: *mut c_void,
}
zero_by_default!(fr_buffer);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_lease_options {
    pub struct_size: u32,
    pub is_writable: bool,
    pub queue: *mut c_void,
}
zero_by_default!(fr_lease_options);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_lease_info {
    pub struct_size: u32,
    pub kind: fr_memory_kind,
    pub memory: *mut c_void,
    pub offset: u64,
    pub bytes: u64,
    pub queue: *mut c_void,
    pub context: *mut c_void,
}
zero_by_default!(fr_lease_info);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_cache_info {
    pub struct_size: u32,
    pub entries: u64,
    pub bytes: u64,
    pub max_bytes: u64,
    pub directory: [c_char; 4096],
    pub problem: [c_char; 512],
}
zero_by_default!(fr_cache_info);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_unique_all_result {
    pub values: fr_array,
    pub indices: fr_array,
    pub inverse_indices: fr_array,
    pub counts: fr_array,
}
zero_by_default!(fr_unique_all_result);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_unique_counts_result {
    pub values: fr_array,
    pub counts: fr_array,
}
zero_by_default!(fr_unique_counts_result);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_unique_inverse_result {
    pub values: fr_array,
    pub inverse_indices: fr_array,
}
zero_by_default!(fr_unique_inverse_result);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_device_info {
    pub struct_size: u32,
    pub name: [c_char; 32],
    pub description: [c_char; 128],
    pub is_gpu: bool,
    pub has_float64: bool,
    pub has_atomics64: bool,
    pub compute_units: u32,
    pub max_group_size: u32,
    pub subgroup_size: u32,
    pub local_memory_bytes: u64,
    pub memory_bytes: u64,
    pub max_allocation_bytes: u64,
}
zero_by_default!(fr_device_info);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_stats {
    pub struct_size: u32,
    pub kernels_launched: u64,
    pub kernels_compiled: u64,
    pub plans_built: u64,
    pub temporary_bytes: u64,
    pub live_handles: u64,
    pub bytes_in_use: u64,
    pub bytes_peak: u64,
    pub bytes_cached: u64,
}
zero_by_default!(fr_stats);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_component_info {
    pub struct_size: u32,
    pub backend: [c_char; 16],
    pub name: [c_char; 32],
    pub is_available: bool,
    pub detail: [c_char; 512],
}
zero_by_default!(fr_component_info);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_world_info {
    pub struct_size: u32,
    pub rank: i64,
    pub size: i64,
}
zero_by_default!(fr_world_info);

#[repr(C)]
pub struct DLManagedTensorVersioned {
    _opaque: [u8; 0],
}

#[repr(C)]
pub struct DLManagedTensor {
    _opaque: [u8; 0],
}

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_dlpack_device {
    pub r#type: i32,
    pub id: i32,
}
zero_by_default!(fr_dlpack_device);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_dlpack_dtype {
    pub code: u8,
    pub bits: u8,
    pub lanes: u16,
}
zero_by_default!(fr_dlpack_dtype);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_dlpack_tensor {
    pub data: *mut c_void,
    pub device: fr_dlpack_device,
    pub ndim: i32,
    pub dtype: fr_dlpack_dtype,
    pub shape: *mut i64,
    pub strides: *mut i64,
    pub byte_offset: u64,
}
zero_by_default!(fr_dlpack_tensor);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_dlpack_versioned {
    pub major: u32,
    pub minor: u32,
    pub context: *mut c_void,
    pub deleter: Option<unsafe extern "C" fn(*mut DLManagedTensorVersioned)>,
    pub flags: u64,
    pub tensor: fr_dlpack_tensor,
}
zero_by_default!(fr_dlpack_versioned);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_dlpack_legacy {
    pub tensor: fr_dlpack_tensor,
    pub context: *mut c_void,
    pub deleter: Option<unsafe extern "C" fn(*mut DLManagedTensor)>,
}
zero_by_default!(fr_dlpack_legacy);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_dlpack_options {
    pub struct_size: u32,
    pub copy: fr_copying,
    pub device: fr_dlpack_device,
    pub stream: i64,
}
zero_by_default!(fr_dlpack_options);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_dtype_info {
    pub struct_size: u32,
    pub kind: fr_dtype_kind,
    pub part: fr_dtype,
    pub least_integer: i64,
    pub greatest_integer: u64,
    pub epsilon: f64,
    pub greatest_finite: f64,
    pub smallest_normal: f64,
}
zero_by_default!(fr_dtype_info);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_function {
    pub id: u64,
}
zero_by_default!(fr_function);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_function_info {
    pub struct_size: u32,
    pub input_count: usize,
    pub output_count: usize,
}
zero_by_default!(fr_function_info);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_range {
    pub start: i64,
    pub stop: i64,
    pub step: i64,
}
zero_by_default!(fr_range);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_subscript {
    pub kind: fr_subscript_kind,
    pub position: i64,
    pub range: fr_range,
    pub array: fr_array,
}
zero_by_default!(fr_subscript);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_save_options {
    pub struct_size: u32,
    pub compress: bool,
    pub metadata_keys: *const *const c_char,
    pub metadata_values: *const *const c_char,
    pub metadata_count: usize,
}
zero_by_default!(fr_save_options);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_archive {
    pub id: u64,
}
zero_by_default!(fr_archive);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_archive_info {
    pub struct_size: u32,
    pub format: fr_file_format,
    pub entry_count: usize,
    pub metadata_count: usize,
}
zero_by_default!(fr_archive_info);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_entry_info {
    pub struct_size: u32,
    pub dtype: fr_dtype,
    pub type_name: [c_char; 32],
    pub rank: i64,
    pub shape: [i64; 32],
    pub bytes: u64,
    pub is_compressed: bool,
}
zero_by_default!(fr_entry_info);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_kernel {
    pub id: u64,
}
zero_by_default!(fr_kernel);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_define {
    pub name: *const c_char,
    pub value: *const c_char,
}
zero_by_default!(fr_define);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_kernel_options {
    pub struct_size: u32,
    pub language: fr_language,
    pub path: *const c_char,
    pub defines: *const fr_define,
    pub define_count: usize,
    pub include_folders: *const *const c_char,
    pub include_folder_count: usize,
    pub unchecked: bool,
}
zero_by_default!(fr_kernel_options);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_kernel_info {
    pub struct_size: u32,
    pub name: *const c_char,
    pub parameter_count: usize,
    pub result_count: usize,
    pub required_group: [i64; 3],
    pub prints: bool,
}
zero_by_default!(fr_kernel_info);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_parameter_info {
    pub struct_size: u32,
    pub kind: fr_parameter_kind,
    pub name: *const c_char,
    pub r#type: *const c_char,
    pub dtype: fr_dtype,
    pub lanes: u32,
    pub bytes: u64,
}
zero_by_default!(fr_parameter_info);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_argument {
    pub kind: fr_argument_kind,
    pub array: fr_array,
    pub integer: i64,
    pub unsigned_integer: u64,
    pub real: f64,
    pub bytes: *const c_void,
    pub size: u64,
}
zero_by_default!(fr_argument);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_slogdet_result {
    pub sign: fr_array,
    pub logabsdet: fr_array,
}
zero_by_default!(fr_slogdet_result);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_qr_result {
    pub q: fr_array,
    pub r: fr_array,
}
zero_by_default!(fr_qr_result);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_eig_result {
    pub eigenvalues: fr_array,
    pub eigenvectors: fr_array,
}
zero_by_default!(fr_eig_result);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_svd_result {
    pub u: fr_array,
    pub s: fr_array,
    pub vh: fr_array,
}
zero_by_default!(fr_svd_result);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_port {
    pub id: u64,
}
zero_by_default!(fr_port);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_topk_result {
    pub values: fr_array,
    pub indices: fr_array,
}
zero_by_default!(fr_topk_result);

#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct fr_interrupt {
    pub is_requested: Option<unsafe extern "C" fn(*mut c_void) -> bool>,
    pub context: *mut c_void,
}
zero_by_default!(fr_interrupt);

pub const FR_VERSION_MAJOR: i64 = 0;
pub const FR_VERSION_MINOR: i64 = 1;
pub const FR_VERSION_PATCH: i64 = 0;
pub const FR_MAX_RANK: i64 = 32;
pub const FR_SCALAR_SHAPE: fr_ints = fr_ints { items: std::ptr::null(), count: 0 };
pub const FR_ALL_AXES: fr_ints = fr_ints { items: std::ptr::null(), count: -1 };
pub const FR_DEFAULT_DEVICE: fr_device = fr_device { id: 0 };
pub const FR_FOREVER: f64 = 1e+300;
pub const FR_FFT_WHOLE: i64 = -1;
pub const FR_FFT_ALL_WHOLE: fr_ints = fr_ints { items: std::ptr::null(), count: -1 };
pub const FR_ANY_GROUP: fr_ints = fr_ints { items: std::ptr::null(), count: 0 };
pub const FR_DEFAULT_STREAM: fr_stream = fr_stream { id: 0 };
pub const FR_UNMAPPED: i64 = -9223372036854775808;

extern "C" {
    pub fn fr_version() -> *const c_char;
    pub fn fr_status_name(status: fr_status) -> *const c_char;
    pub fn fr_last_error() -> *const c_char;
    pub fn fr_dtype_name(dtype: fr_dtype) -> *const c_char;
    pub fn fr_dtype_size(dtype: fr_dtype) -> usize;
    pub fn fr_opencl_adopt(queue: *mut c_void, device: *mut fr_device) -> fr_status;
    pub fn fr_cuda_adopt(device: fr_device, native_stream: *mut c_void, deleter: fr_destructor, context: *mut c_void, stream: *mut fr_stream) -> fr_status;
    pub fn fr_opencl_detach(device: fr_device) -> fr_status;
    pub fn fr_cuda_detach(stream: fr_stream) -> fr_status;
    pub fn fr_array_release(array: fr_array) -> fr_status;
    pub fn fr_array_dup(scope: fr_scope, array: fr_array) -> fr_array;
    pub fn fr_array_status(array: fr_array) -> fr_status;
    pub fn fr_array_error(array: fr_array, text: *mut c_char, capacity: usize) -> usize;
    pub fn fr_array_get_info(array: fr_array, info: *mut fr_array_info) -> fr_status;
    pub fn fr_eval(arrays: *const fr_array, count: usize) -> fr_status;
    pub fn fr_async_eval(arrays: *const fr_array, count: usize) -> fr_status;
    pub fn fr_explain(arrays: *const fr_array, count: usize, text: *mut c_char, capacity: usize, length: *mut usize) -> fr_status;
    pub fn fr_from_host(scope: fr_scope, data: *const c_void, bytes: usize, shape: fr_ints, dtype: fr_dtype) -> fr_array;
    pub fn fr_to_host(array: fr_array, data: *mut c_void, bytes: usize) -> fr_status;
    pub fn fr_to_device(scope: fr_scope, array: fr_array) -> fr_array;
    pub fn fr_from_buffer(scope: fr_scope, buffer: *const fr_buffer, shape: fr_ints, dtype: fr_dtype) -> fr_array;
    pub fn fr_copy_into(array: fr_array, buffer: *const fr_buffer, after: *const fr_event, after_count: usize) -> fr_event;
    pub fn fr_lease_open(array: fr_array, options: *const fr_lease_options, lease: *mut fr_lease) -> fr_status;
    pub fn fr_lease_get_info(lease: fr_lease, info: *mut fr_lease_info) -> fr_status;
    pub fn fr_lease_release(lease: fr_lease) -> fr_status;
    pub fn fr_pinned_create(device: fr_device, bytes: usize, pinned: *mut fr_pinned, memory: *mut *mut c_void) -> fr_status;
    pub fn fr_pinned_release(pinned: fr_pinned) -> fr_status;
    pub fn fr_collect() -> usize;
    pub fn fr_cache_get_info(info: *mut fr_cache_info) -> fr_status;
    pub fn fr_cache_clear() -> fr_status;
    pub fn fr_tensordot(scope: fr_scope, a: fr_array, b: fr_array, a_axes: fr_ints, b_axes: fr_ints) -> fr_array;
    pub fn fr_vecdot(scope: fr_scope, a: fr_array, b: fr_array, axis: i64) -> fr_array;
    pub fn fr_einsum(scope: fr_scope, subscripts: *const c_char, operands: *const fr_array, count: usize) -> fr_array;
    pub fn fr_bool(scope: fr_scope, value: bool) -> fr_array;
    pub fn fr_int(scope: fr_scope, value: i64) -> fr_array;
    pub fn fr_uint(scope: fr_scope, value: u64) -> fr_array;
    pub fn fr_float(scope: fr_scope, value: f64) -> fr_array;
    pub fn fr_complex(scope: fr_scope, real: f64, imag: f64) -> fr_array;
    pub fn fr_empty(scope: fr_scope, shape: fr_ints, dtype: fr_dtype) -> fr_array;
    pub fn fr_zeros(scope: fr_scope, shape: fr_ints, dtype: fr_dtype) -> fr_array;
    pub fn fr_ones(scope: fr_scope, shape: fr_ints, dtype: fr_dtype) -> fr_array;
    pub fn fr_full(scope: fr_scope, shape: fr_ints, value: fr_array, dtype: fr_dtype) -> fr_array;
    pub fn fr_zeros_like(scope: fr_scope, x: fr_array, dtype: fr_dtype) -> fr_array;
    pub fn fr_ones_like(scope: fr_scope, x: fr_array, dtype: fr_dtype) -> fr_array;
    pub fn fr_full_like(scope: fr_scope, x: fr_array, value: fr_array, dtype: fr_dtype) -> fr_array;
    pub fn fr_arange(scope: fr_scope, start: i64, stop: i64, step: i64, dtype: fr_dtype) -> fr_array;
    pub fn fr_arange_float(scope: fr_scope, start: f64, stop: f64, step: f64, dtype: fr_dtype) -> fr_array;
    pub fn fr_linspace(scope: fr_scope, start: f64, stop: f64, count: i64, endpoint: bool, dtype: fr_dtype) -> fr_array;
    pub fn fr_linspace_complex(scope: fr_scope, start_real: f64, start_imag: f64, stop_real: f64, stop_imag: f64, count: i64, endpoint: bool, dtype: fr_dtype) -> fr_array;
    pub fn fr_eye(scope: fr_scope, rows: i64, columns: i64, diagonal: i64, dtype: fr_dtype) -> fr_array;
    pub fn fr_tril(scope: fr_scope, x: fr_array, diagonal: i64) -> fr_array;
    pub fn fr_triu(scope: fr_scope, x: fr_array, diagonal: i64) -> fr_array;
    pub fn fr_nonzero(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_repeat(scope: fr_scope, x: fr_array, repeats: fr_array, axis: i64) -> fr_array;
    pub fn fr_unique_values(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_unique_all(scope: fr_scope, x: fr_array) -> fr_unique_all_result;
    pub fn fr_unique_counts(scope: fr_scope, x: fr_array) -> fr_unique_counts_result;
    pub fn fr_unique_inverse(scope: fr_scope, x: fr_array) -> fr_unique_inverse_result;
    pub fn fr_device_open(name: *const c_char, device: *mut fr_device) -> fr_status;
    pub fn fr_device_release(device: fr_device) -> fr_status;
    pub fn fr_device_count(backend: *const c_char, count: *mut usize) -> fr_status;
    pub fn fr_device_get_info(device: fr_device, info: *mut fr_device_info) -> fr_status;
    pub fn fr_device_get_stats(device: fr_device, stats: *mut fr_stats) -> fr_status;
    pub fn fr_device_reset_peak(device: fr_device) -> fr_status;
    pub fn fr_device_set_memory_limit(device: fr_device, bytes: u64) -> fr_status;
    pub fn fr_device_trim(device: fr_device) -> fr_status;
    pub fn fr_component_count() -> usize;
    pub fn fr_component_get_info(index: usize, info: *mut fr_component_info) -> fr_status;
    pub fn fr_add_library_folder(folder: *const c_char) -> fr_status;
    pub fn fr_world_get_info(info: *mut fr_world_info) -> fr_status;
    pub fn fr_all_reduce(scope: fr_scope, x: fr_array, combination: fr_combination) -> fr_array;
    pub fn fr_all_gather(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_broadcast_from(scope: fr_scope, x: fr_array, root: i64) -> fr_array;
    pub fn fr_barrier(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_from_dlpack(scope: fr_scope, tensor: *mut DLManagedTensorVersioned, options: *const fr_dlpack_options) -> fr_array;
    pub fn fr_from_dlpack_legacy(scope: fr_scope, tensor: *mut DLManagedTensor, options: *const fr_dlpack_options) -> fr_array;
    pub fn fr_to_dlpack(array: fr_array, options: *const fr_dlpack_options, tensor: *mut *mut DLManagedTensorVersioned) -> fr_status;
    pub fn fr_to_dlpack_legacy(array: fr_array, options: *const fr_dlpack_options, tensor: *mut *mut DLManagedTensor) -> fr_status;
    pub fn fr_dlpack_get_device(device: fr_device, named: *mut fr_dlpack_device) -> fr_status;
    pub fn fr_dlpack_get_stream(scope: fr_scope, device: fr_dlpack_device, stream: *mut i64) -> fr_status;
    pub fn fr_dtype_get_info(dtype: fr_dtype, info: *mut fr_dtype_info) -> fr_status;
    pub fn fr_promote_types(a: fr_dtype, b: fr_dtype) -> fr_dtype;
    pub fn fr_result_type(arrays: *const fr_array, array_count: usize, dtypes: *const fr_dtype, dtype_count: usize, result: *mut fr_dtype) -> fr_status;
    pub fn fr_can_cast(from: fr_dtype, to: fr_dtype) -> bool;
    pub fn fr_add(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_subtract(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_multiply(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_divide(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_floor_divide(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_remainder(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_pow(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_negative(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_positive(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_abs(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_sign(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_square(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_reciprocal(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_sqrt(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_exp(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_expm1(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_log(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_log1p(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_log2(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_log10(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_sin(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_cos(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_tan(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_asin(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_acos(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_atan(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_sinh(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_cosh(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_tanh(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_asinh(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_acosh(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_atanh(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_atan2(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_hypot(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_logaddexp(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_erf(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_sigmoid(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_rsqrt(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_floor(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_ceil(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_trunc(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_round(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_isfinite(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_isinf(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_isnan(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_signbit(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_copysign(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_nextafter(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_real(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_imag(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_conj(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_equal(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_not_equal(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_less(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_less_equal(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_greater(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_greater_equal(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_maximum(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_minimum(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_logical_and(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_logical_or(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_logical_xor(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_logical_not(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_bitwise_and(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_bitwise_or(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_bitwise_xor(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_bitwise_left_shift(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_bitwise_right_shift(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_bitwise_invert(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_clip(scope: fr_scope, x: fr_array, low: fr_array, high: fr_array) -> fr_array;
    pub fn fr_where(scope: fr_scope, condition: fr_array, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_astype(scope: fr_scope, x: fr_array, dtype: fr_dtype) -> fr_array;
    pub fn fr_submit(arrays: *const fr_array, count: usize, after: *const fr_event, after_count: usize) -> fr_event;
    pub fn fr_stream_mark(stream: fr_stream) -> fr_event;
    pub fn fr_stream_wait_event(stream: fr_stream, event: fr_event) -> fr_status;
    pub fn fr_user_event_create() -> fr_event;
    pub fn fr_user_event_complete(event: fr_event) -> fr_status;
    pub fn fr_user_event_fail(event: fr_event, status: fr_status, message: *const c_char) -> fr_status;
    pub fn fr_event_dup(event: fr_event) -> fr_event;
    pub fn fr_event_release(event: fr_event) -> fr_status;
    pub fn fr_event_poll(event: fr_event, has_ended: *mut bool) -> fr_status;
    pub fn fr_event_wait(event: fr_event, seconds: f64) -> fr_status;
    pub fn fr_event_error(event: fr_event, text: *mut c_char, capacity: usize) -> usize;
    pub fn fr_event_elapsed(start: fr_event, end: fr_event, seconds: *mut f64) -> fr_status;
    pub fn fr_fft(scope: fr_scope, x: fr_array, n: i64, axis: i64, norm: fr_fft_norm) -> fr_array;
    pub fn fr_ifft(scope: fr_scope, x: fr_array, n: i64, axis: i64, norm: fr_fft_norm) -> fr_array;
    pub fn fr_rfft(scope: fr_scope, x: fr_array, n: i64, axis: i64, norm: fr_fft_norm) -> fr_array;
    pub fn fr_ihfft(scope: fr_scope, x: fr_array, n: i64, axis: i64, norm: fr_fft_norm) -> fr_array;
    pub fn fr_irfft(scope: fr_scope, x: fr_array, n: i64, axis: i64, norm: fr_fft_norm) -> fr_array;
    pub fn fr_hfft(scope: fr_scope, x: fr_array, n: i64, axis: i64, norm: fr_fft_norm) -> fr_array;
    pub fn fr_fftn(scope: fr_scope, x: fr_array, lengths: fr_ints, axes: fr_ints, norm: fr_fft_norm) -> fr_array;
    pub fn fr_ifftn(scope: fr_scope, x: fr_array, lengths: fr_ints, axes: fr_ints, norm: fr_fft_norm) -> fr_array;
    pub fn fr_rfftn(scope: fr_scope, x: fr_array, lengths: fr_ints, axes: fr_ints, norm: fr_fft_norm) -> fr_array;
    pub fn fr_irfftn(scope: fr_scope, x: fr_array, lengths: fr_ints, axes: fr_ints, norm: fr_fft_norm) -> fr_array;
    pub fn fr_fftfreq(scope: fr_scope, n: i64, spacing: f64, dtype: fr_dtype) -> fr_array;
    pub fn fr_rfftfreq(scope: fr_scope, n: i64, spacing: f64, dtype: fr_dtype) -> fr_array;
    pub fn fr_fftshift(scope: fr_scope, x: fr_array, axes: fr_ints) -> fr_array;
    pub fn fr_ifftshift(scope: fr_scope, x: fr_array, axes: fr_ints) -> fr_array;
    pub fn fr_placeholder(scope: fr_scope, shape: fr_ints, dtype: fr_dtype) -> fr_array;
    pub fn fr_function_create(inputs: *const fr_array, input_count: usize, outputs: *const fr_array, output_count: usize, function: *mut fr_function) -> fr_status;
    pub fn fr_function_release(function: fr_function) -> fr_status;
    pub fn fr_function_get_info(function: fr_function, info: *mut fr_function_info) -> fr_status;
    pub fn fr_function_accepts(function: fr_function, inputs: *const fr_array, input_count: usize) -> bool;
    pub fn fr_function_call(scope: fr_scope, function: fr_function, inputs: *const fr_array, input_count: usize, given: *const bool, outputs: *mut fr_array, output_count: usize) -> fr_status;
    pub fn fr_function_apply(scope: fr_scope, function: fr_function, inputs: *const fr_array, input_count: usize, outputs: *mut fr_array, output_count: usize) -> fr_status;
    pub fn fr_reshape(scope: fr_scope, x: fr_array, shape: fr_ints) -> fr_array;
    pub fn fr_permute_dims(scope: fr_scope, x: fr_array, axes: fr_ints) -> fr_array;
    pub fn fr_moveaxis(scope: fr_scope, x: fr_array, source: fr_ints, destination: fr_ints) -> fr_array;
    pub fn fr_matrix_transpose(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_broadcast_to(scope: fr_scope, x: fr_array, shape: fr_ints) -> fr_array;
    pub fn fr_broadcast_shapes(shapes: *const fr_ints, count: usize, extents: *mut i64, rank: *mut i64) -> fr_status;
    pub fn fr_expand_dims(scope: fr_scope, x: fr_array, axes: fr_ints) -> fr_array;
    pub fn fr_squeeze(scope: fr_scope, x: fr_array, axes: fr_ints) -> fr_array;
    pub fn fr_flip(scope: fr_scope, x: fr_array, axes: fr_ints) -> fr_array;
    pub fn fr_roll(scope: fr_scope, x: fr_array, shifts: fr_ints, axes: fr_ints) -> fr_array;
    pub fn fr_tile(scope: fr_scope, x: fr_array, repetitions: fr_ints) -> fr_array;
    pub fn fr_slice(scope: fr_scope, x: fr_array, ranges: *const fr_range, count: usize) -> fr_array;
    pub fn fr_concat(scope: fr_scope, arrays: *const fr_array, count: usize, axis: i64) -> fr_array;
    pub fn fr_stack(scope: fr_scope, arrays: *const fr_array, count: usize, axis: i64) -> fr_array;
    pub fn fr_pad(scope: fr_scope, x: fr_array, before: fr_ints, after: fr_ints, value: fr_array) -> fr_array;
    pub fn fr_unstack(scope: fr_scope, x: fr_array, axis: i64, results: *mut fr_array, count: usize) -> fr_status;
    pub fn fr_broadcast_arrays(scope: fr_scope, arrays: *const fr_array, results: *mut fr_array, count: usize) -> fr_status;
    pub fn fr_meshgrid(scope: fr_scope, arrays: *const fr_array, indexing: fr_mesh_indexing, results: *mut fr_array, count: usize) -> fr_status;
    pub fn fr_take(scope: fr_scope, x: fr_array, indices: fr_array, axis: i64) -> fr_array;
    pub fn fr_take_along_axis(scope: fr_scope, x: fr_array, indices: fr_array, axis: i64) -> fr_array;
    pub fn fr_scatter(scope: fr_scope, x: fr_array, indices: fr_array, values: fr_array, axis: i64, mode: fr_scatter_mode) -> fr_array;
    pub fn fr_scatter_along_axis(scope: fr_scope, x: fr_array, indices: fr_array, values: fr_array, axis: i64, mode: fr_scatter_mode) -> fr_array;
    pub fn fr_slice_update(scope: fr_scope, x: fr_array, ranges: *const fr_range, count: usize, values: fr_array) -> fr_array;
    pub fn fr_index(scope: fr_scope, x: fr_array, key: *const fr_subscript, count: usize) -> fr_array;
    pub fn fr_index_update(scope: fr_scope, x: fr_array, key: *const fr_subscript, count: usize, values: fr_array, mode: fr_scatter_mode) -> fr_array;
    pub fn fr_load(scope: fr_scope, path: *const c_char) -> fr_array;
    pub fn fr_save(array: fr_array, path: *const c_char) -> fr_status;
    pub fn fr_save_archive(names: *const *const c_char, arrays: *const fr_array, count: usize, path: *const c_char, options: *const fr_save_options) -> fr_status;
    pub fn fr_archive_open(path: *const c_char, archive: *mut fr_archive) -> fr_status;
    pub fn fr_archive_release(archive: fr_archive) -> fr_status;
    pub fn fr_archive_get_info(archive: fr_archive, info: *mut fr_archive_info) -> fr_status;
    pub fn fr_archive_get_entry(archive: fr_archive, index: usize, info: *mut fr_entry_info) -> fr_status;
    pub fn fr_archive_get_name(archive: fr_archive, index: usize, text: *mut c_char, capacity: usize, length: *mut usize) -> fr_status;
    pub fn fr_archive_get_metadata_key(archive: fr_archive, index: usize, text: *mut c_char, capacity: usize, length: *mut usize) -> fr_status;
    pub fn fr_archive_get_metadata_value(archive: fr_archive, index: usize, text: *mut c_char, capacity: usize, length: *mut usize) -> fr_status;
    pub fn fr_archive_load(scope: fr_scope, archive: fr_archive, name: *const c_char) -> fr_array;
    pub fn fr_archive_load_at(scope: fr_scope, archive: fr_archive, index: usize) -> fr_array;
    pub fn fr_last_errno() -> c_int;
    pub fn fr_kernel_create(source: *const c_char, name: *const c_char, options: *const fr_kernel_options, kernel: *mut fr_kernel) -> fr_status;
    pub fn fr_kernel_release(kernel: fr_kernel) -> fr_status;
    pub fn fr_kernel_list(source: *const c_char, options: *const fr_kernel_options, text: *mut c_char, capacity: usize, length: *mut usize) -> fr_status;
    pub fn fr_kernel_get_info(kernel: fr_kernel, info: *mut fr_kernel_info) -> fr_status;
    pub fn fr_kernel_get_parameter(kernel: fr_kernel, index: usize, info: *mut fr_parameter_info) -> fr_status;
    pub fn fr_kernel_launch(scope: fr_scope, kernel: fr_kernel, arguments: *const fr_argument, argument_count: usize, grid: fr_ints, group: fr_ints, results: *mut fr_array, result_count: usize) -> fr_status;
    pub fn fr_kernel_emit(kernel: fr_kernel, target: fr_target, group: fr_ints, text: *mut c_char, capacity: usize, length: *mut usize) -> fr_status;
    pub fn fr_matmul(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_outer(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_cross(scope: fr_scope, a: fr_array, b: fr_array, axis: i64) -> fr_array;
    pub fn fr_matrix_power(scope: fr_scope, x: fr_array, exponent: i64) -> fr_array;
    pub fn fr_diagonal(scope: fr_scope, x: fr_array, offset: i64) -> fr_array;
    pub fn fr_trace(scope: fr_scope, x: fr_array, offset: i64, dtype: fr_dtype) -> fr_array;
    pub fn fr_vector_norm(scope: fr_scope, x: fr_array, order: f64, axes: fr_ints, keepdims: bool) -> fr_array;
    pub fn fr_matrix_norm(scope: fr_scope, x: fr_array, kind: fr_matrix_norm_kind, keepdims: bool) -> fr_array;
    pub fn fr_solve(scope: fr_scope, a: fr_array, b: fr_array) -> fr_array;
    pub fn fr_inv(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_det(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_slogdet(scope: fr_scope, x: fr_array) -> fr_slogdet_result;
    pub fn fr_cholesky(scope: fr_scope, x: fr_array, upper: bool) -> fr_array;
    pub fn fr_qr(scope: fr_scope, x: fr_array, complete: bool) -> fr_qr_result;
    pub fn fr_eigh(scope: fr_scope, x: fr_array) -> fr_eig_result;
    pub fn fr_eigvalsh(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_eig(scope: fr_scope, x: fr_array) -> fr_eig_result;
    pub fn fr_eigvals(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_svd(scope: fr_scope, x: fr_array, full_matrices: bool) -> fr_svd_result;
    pub fn fr_svdvals(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_pinv(scope: fr_scope, x: fr_array, rtol: *const fr_array) -> fr_array;
    pub fn fr_matrix_rank(scope: fr_scope, x: fr_array, rtol: *const fr_array) -> fr_array;
    pub fn fr_relu(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_silu(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_gelu(scope: fr_scope, x: fr_array, approximate: bool) -> fr_array;
    pub fn fr_layer_norm(scope: fr_scope, x: fr_array, weight: *const fr_array, bias: *const fr_array, epsilon: f64) -> fr_array;
    pub fn fr_rms_norm(scope: fr_scope, x: fr_array, weight: *const fr_array, epsilon: f64) -> fr_array;
    pub fn fr_cross_entropy(scope: fr_scope, logits: fr_array, targets: fr_array) -> fr_array;
    pub fn fr_rotary_embedding(scope: fr_scope, x: fr_array, positions: *const fr_array, base: f64, interleaved: bool) -> fr_array;
    pub fn fr_scaled_dot_product_attention(scope: fr_scope, queries: fr_array, keys: fr_array, values: fr_array, mask: *const fr_array, causal: bool, scale: *const f64) -> fr_array;
    pub fn fr_conv(scope: fr_scope, x: fr_array, weights: fr_array, stride: fr_ints, padding: fr_ints, dilation: fr_ints, groups: i64) -> fr_array;
    pub fn fr_max_pool(scope: fr_scope, x: fr_array, window: fr_ints, stride: fr_ints, padding: fr_ints) -> fr_array;
    pub fn fr_avg_pool(scope: fr_scope, x: fr_array, window: fr_ints, stride: fr_ints, padding: fr_ints) -> fr_array;
    pub fn fr_port_open(port: *mut fr_port) -> fr_status;
    pub fn fr_port_get_descriptor(port: fr_port, descriptor: *mut c_int) -> fr_status;
    pub fn fr_port_watch_event(port: fr_port, event: fr_event, callback: fr_callback, context: *mut c_void, destructor: fr_destructor) -> fr_status;
    pub fn fr_port_watch_device(port: fr_port, device: fr_device, callback: fr_callback, context: *mut c_void, destructor: fr_destructor) -> fr_status;
    pub fn fr_port_dispatch(port: fr_port, count: *mut usize) -> fr_status;
    pub fn fr_port_close(port: fr_port) -> fr_status;
    pub fn fr_random_key(scope: fr_scope, seed: u64) -> fr_array;
    pub fn fr_random_split(scope: fr_scope, key: fr_array, count: i64) -> fr_array;
    pub fn fr_random_fold_in(scope: fr_scope, key: fr_array, data: fr_array) -> fr_array;
    pub fn fr_random_bits(scope: fr_scope, key: fr_array, shape: fr_ints, dtype: fr_dtype) -> fr_array;
    pub fn fr_random_uniform(scope: fr_scope, key: fr_array, shape: fr_ints, low: fr_array, high: fr_array, dtype: fr_dtype) -> fr_array;
    pub fn fr_random_normal(scope: fr_scope, key: fr_array, shape: fr_ints, mean: fr_array, stddev: fr_array, dtype: fr_dtype) -> fr_array;
    pub fn fr_random_integers(scope: fr_scope, key: fr_array, shape: fr_ints, low: fr_array, high: fr_array, endpoint: bool, dtype: fr_dtype) -> fr_array;
    pub fn fr_random_permutation(scope: fr_scope, key: fr_array, count: i64) -> fr_array;
    pub fn fr_random_shuffle(scope: fr_scope, key: fr_array, x: fr_array, axis: i64) -> fr_array;
    pub fn fr_random_categorical(scope: fr_scope, key: fr_array, shape: fr_ints, logits: fr_array, axis: i64) -> fr_array;
    pub fn fr_sum(scope: fr_scope, x: fr_array, axes: fr_ints, keepdims: bool) -> fr_array;
    pub fn fr_prod(scope: fr_scope, x: fr_array, axes: fr_ints, keepdims: bool) -> fr_array;
    pub fn fr_mean(scope: fr_scope, x: fr_array, axes: fr_ints, keepdims: bool) -> fr_array;
    pub fn fr_var(scope: fr_scope, x: fr_array, correction: f64, axes: fr_ints, keepdims: bool) -> fr_array;
    pub fn fr_std(scope: fr_scope, x: fr_array, correction: f64, axes: fr_ints, keepdims: bool) -> fr_array;
    pub fn fr_max(scope: fr_scope, x: fr_array, axes: fr_ints, keepdims: bool) -> fr_array;
    pub fn fr_min(scope: fr_scope, x: fr_array, axes: fr_ints, keepdims: bool) -> fr_array;
    pub fn fr_argmax(scope: fr_scope, x: fr_array, axes: fr_ints, keepdims: bool) -> fr_array;
    pub fn fr_argmin(scope: fr_scope, x: fr_array, axes: fr_ints, keepdims: bool) -> fr_array;
    pub fn fr_all(scope: fr_scope, x: fr_array, axes: fr_ints, keepdims: bool) -> fr_array;
    pub fn fr_any(scope: fr_scope, x: fr_array, axes: fr_ints, keepdims: bool) -> fr_array;
    pub fn fr_count_nonzero(scope: fr_scope, x: fr_array, axes: fr_ints, keepdims: bool) -> fr_array;
    pub fn fr_logsumexp(scope: fr_scope, x: fr_array, axes: fr_ints, keepdims: bool) -> fr_array;
    pub fn fr_softmax(scope: fr_scope, x: fr_array, axes: fr_ints) -> fr_array;
    pub fn fr_log_softmax(scope: fr_scope, x: fr_array, axes: fr_ints) -> fr_array;
    pub fn fr_cumulative_sum(scope: fr_scope, x: fr_array, axis: i64, include_initial: bool) -> fr_array;
    pub fn fr_cumulative_prod(scope: fr_scope, x: fr_array, axis: i64, include_initial: bool) -> fr_array;
    pub fn fr_diff(scope: fr_scope, x: fr_array, n: i64, axis: i64, prepend: *const fr_array, append: *const fr_array) -> fr_array;
    pub fn fr_scope_open(stream: fr_stream) -> fr_scope;
    pub fn fr_scope_status(scope: fr_scope) -> fr_status;
    pub fn fr_scope_close(scope: fr_scope) -> fr_status;
    pub fn fr_sort(scope: fr_scope, x: fr_array, axis: i64, descending: bool) -> fr_array;
    pub fn fr_argsort(scope: fr_scope, x: fr_array, axis: i64, descending: bool) -> fr_array;
    pub fn fr_topk(scope: fr_scope, x: fr_array, k: i64, axis: i64, largest: bool) -> fr_topk_result;
    pub fn fr_searchsorted(scope: fr_scope, sorted: fr_array, values: fr_array, side: fr_side) -> fr_array;
    pub fn fr_searchsorted_by(scope: fr_scope, x: fr_array, sorter: fr_array, values: fr_array, side: fr_side) -> fr_array;
    pub fn fr_isin(scope: fr_scope, x: fr_array, set: fr_array, invert: bool) -> fr_array;
    pub fn fr_stream_create(device: fr_device, stream: *mut fr_stream) -> fr_status;
    pub fn fr_device_default_stream(device: fr_device, stream: *mut fr_stream) -> fr_status;
    pub fn fr_stream_release(stream: fr_stream) -> fr_status;
    pub fn fr_stream_synchronize(stream: fr_stream) -> fr_status;
    pub fn fr_set_interrupt(interrupt: *const fr_interrupt) -> fr_status;
    pub fn fr_jvp(function: fr_function, inputs: fr_ints, result: *mut fr_function) -> fr_status;
    pub fn fr_vjp(function: fr_function, inputs: fr_ints, result: *mut fr_function) -> fr_status;
    pub fn fr_grad(function: fr_function, inputs: fr_ints, result: *mut fr_function) -> fr_status;
    pub fn fr_value_and_grad(function: fr_function, inputs: fr_ints, result: *mut fr_function) -> fr_status;
    pub fn fr_stop_gradient(scope: fr_scope, x: fr_array) -> fr_array;
    pub fn fr_custom_derivative(function: fr_function, jvp: *const fr_function, vjp: *const fr_function, result: *mut fr_function) -> fr_status;
    pub fn fr_vmap(function: fr_function, size: i64, input_axes: fr_ints, output_axes: fr_ints, result: *mut fr_function) -> fr_status;
}
