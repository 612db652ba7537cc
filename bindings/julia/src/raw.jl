# Generated from the headers by scripts/interface/generate.py. Do not edit.

"The C interface, whose headers state the contracts."
module Raw

const library = "libferrule.so.0"

const fr_status = UInt32
const FR_OK = fr_status(0)
const FR_ERROR_ARGUMENT = fr_status(1)
const FR_ERROR_SHAPE = fr_status(2)
const FR_ERROR_TYPE = fr_status(3)
const FR_ERROR_AXIS = fr_status(4)
const FR_ERROR_INDEX = fr_status(5)
const FR_ERROR_STALE_HANDLE = fr_status(6)
const FR_ERROR_NO_MEMORY = fr_status(7)
const FR_ERROR_LIMIT = fr_status(8)
const FR_ERROR_UNSUPPORTED = fr_status(9)
const FR_ERROR_UNAVAILABLE = fr_status(10)
const FR_ERROR_MIXED_DEVICES = fr_status(11)
const FR_ERROR_COMPILE = fr_status(12)
const FR_ERROR_DEVICE = fr_status(13)
const FR_ERROR_DEVICE_LOST = fr_status(14)
const FR_ERROR_FORKED = fr_status(15)
const FR_ERROR_IO = fr_status(16)
const FR_ERROR_FORMAT = fr_status(17)
const FR_ERROR_INTERNAL = fr_status(18)
const FR_ERROR_NUMERIC = fr_status(19)
const FR_ERROR_INTERRUPTED = fr_status(20)
const FR_ERROR_OVERFLOW = fr_status(21)
const FR_ERROR_PLACEHOLDER = fr_status(22)
const FR_ERROR_TIMEOUT = fr_status(23)
const FR_ERROR_CANCELLED = fr_status(24)
const FR_ERROR_BUSY = fr_status(25)
const FR_ERROR_SOURCE = fr_status(26)
const FR_ERROR_KERNEL = fr_status(27)
const FR_ERROR_NO_DERIVATIVE = fr_status(28)
const FR_ERROR_COLLECTIVE = fr_status(29)

const fr_dtype = UInt32
const FR_DTYPE_DEFAULT = fr_dtype(0)
const FR_BOOL = fr_dtype(1)
const FR_INT8 = fr_dtype(2)
const FR_INT16 = fr_dtype(3)
const FR_INT32 = fr_dtype(4)
const FR_INT64 = fr_dtype(5)
const FR_UINT8 = fr_dtype(6)
const FR_UINT16 = fr_dtype(7)
const FR_UINT32 = fr_dtype(8)
const FR_UINT64 = fr_dtype(9)
const FR_FLOAT16 = fr_dtype(10)
const FR_BFLOAT16 = fr_dtype(11)
const FR_FLOAT32 = fr_dtype(12)
const FR_FLOAT64 = fr_dtype(13)
const FR_COMPLEX64 = fr_dtype(14)
const FR_COMPLEX128 = fr_dtype(15)

const fr_memory_kind = UInt32
const FR_MEMORY_HOST = fr_memory_kind(0)
const FR_MEMORY_CUDA = fr_memory_kind(1)
const FR_MEMORY_OPENCL = fr_memory_kind(2)

const fr_ownership = UInt32
const FR_COPIED = fr_ownership(0)
const FR_BORROWED = fr_ownership(1)
const FR_RETAINED = fr_ownership(2)
const FR_GIVEN = fr_ownership(3)

const fr_combination = UInt32
const FR_COMBINE_SUM = fr_combination(0)
const FR_COMBINE_MEAN = fr_combination(1)
const FR_COMBINE_MAX = fr_combination(2)
const FR_COMBINE_MIN = fr_combination(3)

const FR_DLPACK_CPU = Cint(1)
const FR_DLPACK_CUDA = Cint(2)
const FR_DLPACK_CUDA_HOST = Cint(3)
const FR_DLPACK_OPENCL = Cint(4)
const FR_DLPACK_CUDA_MANAGED = Cint(13)

const FR_DLPACK_INT = Cint(0)
const FR_DLPACK_UINT = Cint(1)
const FR_DLPACK_FLOAT = Cint(2)
const FR_DLPACK_BFLOAT = Cint(4)
const FR_DLPACK_COMPLEX = Cint(5)
const FR_DLPACK_BOOL = Cint(6)

const FR_DLPACK_READ_ONLY = Cint(1)
const FR_DLPACK_IS_COPIED = Cint(2)

const fr_copying = UInt32
const FR_COPY_IF_NEEDED = fr_copying(0)
const FR_COPY_ALWAYS = fr_copying(1)
const FR_COPY_NEVER = fr_copying(2)

const fr_dtype_kind = UInt32
const FR_DTYPE_KIND_BOOL = fr_dtype_kind(1)
const FR_DTYPE_KIND_UNSIGNED = fr_dtype_kind(2)
const FR_DTYPE_KIND_SIGNED = fr_dtype_kind(4)
const FR_DTYPE_KIND_FLOAT = fr_dtype_kind(8)
const FR_DTYPE_KIND_COMPLEX = fr_dtype_kind(16)

const fr_fft_norm = UInt32
const FR_FFT_NORM_BACKWARD = fr_fft_norm(0)
const FR_FFT_NORM_ORTHO = fr_fft_norm(1)
const FR_FFT_NORM_FORWARD = fr_fft_norm(2)

const fr_mesh_indexing = UInt32
const FR_MESH_XY = fr_mesh_indexing(0)
const FR_MESH_IJ = fr_mesh_indexing(1)

const fr_scatter_mode = UInt32
const FR_SCATTER_SET = fr_scatter_mode(0)
const FR_SCATTER_ADD = fr_scatter_mode(1)

const fr_subscript_kind = UInt32
const FR_SUBSCRIPT_POSITION = fr_subscript_kind(0)
const FR_SUBSCRIPT_RANGE = fr_subscript_kind(1)
const FR_SUBSCRIPT_NEW_AXIS = fr_subscript_kind(2)
const FR_SUBSCRIPT_ELLIPSIS = fr_subscript_kind(3)
const FR_SUBSCRIPT_ARRAY = fr_subscript_kind(4)

const fr_file_format = UInt32
const FR_FORMAT_NPY = fr_file_format(1)
const FR_FORMAT_NPZ = fr_file_format(2)
const FR_FORMAT_SAFETENSORS = fr_file_format(3)

const fr_language = UInt32
const FR_LANGUAGE_PORTABLE = fr_language(0)
const FR_LANGUAGE_CUDA = fr_language(1)
const FR_LANGUAGE_OPENCL = fr_language(2)

const fr_parameter_kind = UInt32
const FR_PARAMETER_INPUT = fr_parameter_kind(1)
const FR_PARAMETER_OUTPUT = fr_parameter_kind(2)
const FR_PARAMETER_LOCAL = fr_parameter_kind(3)
const FR_PARAMETER_VALUE = fr_parameter_kind(4)

const fr_argument_kind = UInt32
const FR_ARGUMENT_ARRAY = fr_argument_kind(1)
const FR_ARGUMENT_INTEGER = fr_argument_kind(2)
const FR_ARGUMENT_UNSIGNED = fr_argument_kind(3)
const FR_ARGUMENT_REAL = fr_argument_kind(4)
const FR_ARGUMENT_BYTES = fr_argument_kind(5)
const FR_ARGUMENT_LOCAL = fr_argument_kind(6)

const fr_target = UInt32
const FR_TARGET_IR = fr_target(1)
const FR_TARGET_CUDA = fr_target(2)
const FR_TARGET_OPENCL = fr_target(3)
const FR_TARGET_C = fr_target(4)

const fr_matrix_norm_kind = UInt32
const FR_NORM_FROBENIUS = fr_matrix_norm_kind(0)
const FR_NORM_NUCLEAR = fr_matrix_norm_kind(1)
const FR_NORM_ONE = fr_matrix_norm_kind(2)
const FR_NORM_MINUS_ONE = fr_matrix_norm_kind(3)
const FR_NORM_TWO = fr_matrix_norm_kind(4)
const FR_NORM_MINUS_TWO = fr_matrix_norm_kind(5)
const FR_NORM_INFINITY = fr_matrix_norm_kind(6)
const FR_NORM_MINUS_INFINITY = fr_matrix_norm_kind(7)

const fr_side = UInt32
const FR_SIDE_LEFT = fr_side(0)
const FR_SIDE_RIGHT = fr_side(1)

const fr_destructor = Ptr{Cvoid}
const fr_callback = Ptr{Cvoid}

struct fr_device
    id::UInt64
end

struct fr_stream
    id::UInt64
end

struct fr_scope
    id::UInt64
end

struct fr_array
    id::UInt64
end

struct fr_event
    id::UInt64
end

struct fr_ints
    items::Ptr{Int64}
    count::Int64
end

struct fr_array_info
    struct_size::UInt32
    dtype::fr_dtype
    rank::Int64
    size::Int64
    shape::NTuple{32,Int64}
    device::NTuple{32,Cchar}
end

struct fr_lease
    id::UInt64
end

struct fr_pinned
    id::UInt64
end

struct fr_buffer
    struct_size::UInt32
    kind::fr_memory_kind
    memory::Ptr{Cvoid}
    bytes::UInt64
    offset::UInt64
    strides::fr_ints
    queue::Ptr{Cvoid}
    ownership::fr_ownership
    must_share::Bool
    deleter::fr_destructor
    context::Ptr{Cvoid}
end

struct fr_lease_options
    struct_size::UInt32
    is_writable::Bool
    queue::Ptr{Cvoid}
end

struct fr_lease_info
    struct_size::UInt32
    kind::fr_memory_kind
    memory::Ptr{Cvoid}
    offset::UInt64
    bytes::UInt64
    queue::Ptr{Cvoid}
    context::Ptr{Cvoid}
end

struct fr_cache_info
    struct_size::UInt32
    entries::UInt64
    bytes::UInt64
    max_bytes::UInt64
    directory::NTuple{4096,Cchar}
    problem::NTuple{512,Cchar}
end

struct fr_unique_all_result
    values::fr_array
    indices::fr_array
    inverse_indices::fr_array
    counts::fr_array
end

struct fr_unique_counts_result
    values::fr_array
    counts::fr_array
end

struct fr_unique_inverse_result
    values::fr_array
    inverse_indices::fr_array
end

struct fr_device_info
    struct_size::UInt32
    name::NTuple{32,Cchar}
    description::NTuple{128,Cchar}
    is_gpu::Bool
    has_float64::Bool
    has_atomics64::Bool
    compute_units::UInt32
    max_group_size::UInt32
    subgroup_size::UInt32
    local_memory_bytes::UInt64
    memory_bytes::UInt64
    max_allocation_bytes::UInt64
end

struct fr_stats
    struct_size::UInt32
    kernels_launched::UInt64
    kernels_compiled::UInt64
    plans_built::UInt64
    temporary_bytes::UInt64
    live_handles::UInt64
    bytes_in_use::UInt64
    bytes_peak::UInt64
    bytes_cached::UInt64
end

struct fr_component_info
    struct_size::UInt32
    backend::NTuple{16,Cchar}
    name::NTuple{32,Cchar}
    is_available::Bool
    detail::NTuple{512,Cchar}
end

struct fr_world_info
    struct_size::UInt32
    rank::Int64
    size::Int64
end

struct DLManagedTensorVersioned
end

struct DLManagedTensor
end

struct fr_dlpack_device
    type::Int32
    id::Int32
end

struct fr_dlpack_dtype
    code::UInt8
    bits::UInt8
    lanes::UInt16
end

struct fr_dlpack_tensor
    data::Ptr{Cvoid}
    device::fr_dlpack_device
    ndim::Int32
    dtype::fr_dlpack_dtype
    shape::Ptr{Int64}
    strides::Ptr{Int64}
    byte_offset::UInt64
end

struct fr_dlpack_versioned
    major::UInt32
    minor::UInt32
    context::Ptr{Cvoid}
    deleter::Ptr{Cvoid}
    flags::UInt64
    tensor::fr_dlpack_tensor
end

struct fr_dlpack_legacy
    tensor::fr_dlpack_tensor
    context::Ptr{Cvoid}
    deleter::Ptr{Cvoid}
end

struct fr_dlpack_options
    struct_size::UInt32
    copy::fr_copying
    device::fr_dlpack_device
    stream::Int64
end

struct fr_dtype_info
    struct_size::UInt32
    kind::fr_dtype_kind
    part::fr_dtype
    least_integer::Int64
    greatest_integer::UInt64
    epsilon::Float64
    greatest_finite::Float64
    smallest_normal::Float64
end

struct fr_function
    id::UInt64
end

struct fr_function_info
    struct_size::UInt32
    input_count::Csize_t
    output_count::Csize_t
end

struct fr_range
    start::Int64
    stop::Int64
    step::Int64
end

struct fr_subscript
    kind::fr_subscript_kind
    position::Int64
    range::fr_range
    array::fr_array
end

struct fr_save_options
    struct_size::UInt32
    compress::Bool
    metadata_keys::Ptr{Ptr{Cchar}}
    metadata_values::Ptr{Ptr{Cchar}}
    metadata_count::Csize_t
end

struct fr_archive
    id::UInt64
end

struct fr_archive_info
    struct_size::UInt32
    format::fr_file_format
    entry_count::Csize_t
    metadata_count::Csize_t
end

struct fr_entry_info
    struct_size::UInt32
    dtype::fr_dtype
    type_name::NTuple{32,Cchar}
    rank::Int64
    shape::NTuple{32,Int64}
    bytes::UInt64
    is_compressed::Bool
end

struct fr_kernel
    id::UInt64
end

struct fr_define
    name::Ptr{Cchar}
    value::Ptr{Cchar}
end

struct fr_kernel_options
    struct_size::UInt32
    language::fr_language
    path::Ptr{Cchar}
    defines::Ptr{fr_define}
    define_count::Csize_t
    include_folders::Ptr{Ptr{Cchar}}
    include_folder_count::Csize_t
    unchecked::Bool
end

struct fr_kernel_info
    struct_size::UInt32
    name::Ptr{Cchar}
    parameter_count::Csize_t
    result_count::Csize_t
    required_group::NTuple{3,Int64}
    prints::Bool
end

struct fr_parameter_info
    struct_size::UInt32
    kind::fr_parameter_kind
    name::Ptr{Cchar}
    type::Ptr{Cchar}
    dtype::fr_dtype
    lanes::UInt32
    bytes::UInt64
end

struct fr_argument
    kind::fr_argument_kind
    array::fr_array
    integer::Int64
    unsigned_integer::UInt64
    real::Float64
    bytes::Ptr{Cvoid}
    size::UInt64
end

struct fr_slogdet_result
    sign::fr_array
    logabsdet::fr_array
end

struct fr_qr_result
    q::fr_array
    r::fr_array
end

struct fr_eig_result
    eigenvalues::fr_array
    eigenvectors::fr_array
end

struct fr_svd_result
    u::fr_array
    s::fr_array
    vh::fr_array
end

struct fr_port
    id::UInt64
end

struct fr_topk_result
    values::fr_array
    indices::fr_array
end

struct fr_interrupt
    is_requested::Ptr{Cvoid}
    context::Ptr{Cvoid}
end

const FR_VERSION_MAJOR = Int64(0)
const FR_VERSION_MINOR = Int64(1)
const FR_VERSION_PATCH = Int64(0)
const FR_MAX_RANK = Int64(32)
const FR_SCALAR_SHAPE = fr_ints(C_NULL, 0)
const FR_ALL_AXES = fr_ints(C_NULL, -1)
const FR_DEFAULT_DEVICE = fr_device(0)
const FR_FOREVER = Float64(1e+300)
const FR_FFT_WHOLE = Int64(-1)
const FR_FFT_ALL_WHOLE = fr_ints(C_NULL, -1)
const FR_ANY_GROUP = fr_ints(C_NULL, 0)
const FR_DEFAULT_STREAM = fr_stream(0)
const FR_UNMAPPED = Int64(-9223372036854775808)

fr_version() = @ccall gc_safe=true library.fr_version()::Cstring
fr_status_name(status) = @ccall gc_safe=true library.fr_status_name(status::fr_status)::Cstring
fr_last_error() = @ccall gc_safe=true library.fr_last_error()::Cstring
fr_dtype_name(dtype) = @ccall gc_safe=true library.fr_dtype_name(dtype::fr_dtype)::Cstring
fr_dtype_size(dtype) = @ccall gc_safe=true library.fr_dtype_size(dtype::fr_dtype)::Csize_t
fr_opencl_adopt(queue, device) = @ccall gc_safe=true library.fr_opencl_adopt(queue::Ptr{Cvoid}, device::Ptr{fr_device})::fr_status
fr_cuda_adopt(device, native_stream, deleter, context, stream) = @ccall gc_safe=true library.fr_cuda_adopt(device::fr_device, native_stream::Ptr{Cvoid}, deleter::fr_destructor, context::Ptr{Cvoid}, stream::Ptr{fr_stream})::fr_status
fr_opencl_detach(device) = @ccall gc_safe=true library.fr_opencl_detach(device::fr_device)::fr_status
fr_cuda_detach(stream) = @ccall gc_safe=true library.fr_cuda_detach(stream::fr_stream)::fr_status
fr_array_release(array) = @ccall gc_safe=true library.fr_array_release(array::fr_array)::fr_status
fr_array_dup(scope, array) = @ccall gc_safe=true library.fr_array_dup(scope::fr_scope, array::fr_array)::fr_array
fr_array_status(array) = @ccall gc_safe=true library.fr_array_status(array::fr_array)::fr_status
fr_array_error(array, text, capacity) = @ccall gc_safe=true library.fr_array_error(array::fr_array, text::Ptr{Cchar}, capacity::Csize_t)::Csize_t
fr_array_get_info(array, info) = @ccall gc_safe=true library.fr_array_get_info(array::fr_array, info::Ptr{fr_array_info})::fr_status
fr_eval(arrays, count) = @ccall gc_safe=true library.fr_eval(arrays::Ptr{fr_array}, count::Csize_t)::fr_status
fr_async_eval(arrays, count) = @ccall gc_safe=true library.fr_async_eval(arrays::Ptr{fr_array}, count::Csize_t)::fr_status
fr_explain(arrays, count, text, capacity, length) = @ccall gc_safe=true library.fr_explain(arrays::Ptr{fr_array}, count::Csize_t, text::Ptr{Cchar}, capacity::Csize_t, length::Ptr{Csize_t})::fr_status
fr_from_host(scope, data, bytes, shape, dtype) = @ccall gc_safe=true library.fr_from_host(scope::fr_scope, data::Ptr{Cvoid}, bytes::Csize_t, shape::fr_ints, dtype::fr_dtype)::fr_array
fr_to_host(array, data, bytes) = @ccall gc_safe=true library.fr_to_host(array::fr_array, data::Ptr{Cvoid}, bytes::Csize_t)::fr_status
fr_to_device(scope, array) = @ccall gc_safe=true library.fr_to_device(scope::fr_scope, array::fr_array)::fr_array
fr_from_buffer(scope, buffer, shape, dtype) = @ccall gc_safe=true library.fr_from_buffer(scope::fr_scope, buffer::Ptr{fr_buffer}, shape::fr_ints, dtype::fr_dtype)::fr_array
fr_copy_into(array, buffer, after, after_count) = @ccall gc_safe=true library.fr_copy_into(array::fr_array, buffer::Ptr{fr_buffer}, after::Ptr{fr_event}, after_count::Csize_t)::fr_event
fr_lease_open(array, options, lease) = @ccall gc_safe=true library.fr_lease_open(array::fr_array, options::Ptr{fr_lease_options}, lease::Ptr{fr_lease})::fr_status
fr_lease_get_info(lease, info) = @ccall gc_safe=true library.fr_lease_get_info(lease::fr_lease, info::Ptr{fr_lease_info})::fr_status
fr_lease_release(lease) = @ccall gc_safe=true library.fr_lease_release(lease::fr_lease)::fr_status
fr_pinned_create(device, bytes, pinned, memory) = @ccall gc_safe=true library.fr_pinned_create(device::fr_device, bytes::Csize_t, pinned::Ptr{fr_pinned}, memory::Ptr{Ptr{Cvoid}})::fr_status
fr_pinned_release(pinned) = @ccall gc_safe=true library.fr_pinned_release(pinned::fr_pinned)::fr_status
fr_collect() = @ccall gc_safe=true library.fr_collect()::Csize_t
fr_cache_get_info(info) = @ccall gc_safe=true library.fr_cache_get_info(info::Ptr{fr_cache_info})::fr_status
fr_cache_clear() = @ccall gc_safe=true library.fr_cache_clear()::fr_status
fr_tensordot(scope, a, b, a_axes, b_axes) = @ccall gc_safe=true library.fr_tensordot(scope::fr_scope, a::fr_array, b::fr_array, a_axes::fr_ints, b_axes::fr_ints)::fr_array
fr_vecdot(scope, a, b, axis) = @ccall gc_safe=true library.fr_vecdot(scope::fr_scope, a::fr_array, b::fr_array, axis::Int64)::fr_array
fr_einsum(scope, subscripts, operands, count) = @ccall gc_safe=true library.fr_einsum(scope::fr_scope, subscripts::Cstring, operands::Ptr{fr_array}, count::Csize_t)::fr_array
fr_bool(scope, value) = @ccall gc_safe=true library.fr_bool(scope::fr_scope, value::Bool)::fr_array
fr_int(scope, value) = @ccall gc_safe=true library.fr_int(scope::fr_scope, value::Int64)::fr_array
fr_uint(scope, value) = @ccall gc_safe=true library.fr_uint(scope::fr_scope, value::UInt64)::fr_array
fr_float(scope, value) = @ccall gc_safe=true library.fr_float(scope::fr_scope, value::Float64)::fr_array
fr_complex(scope, real, imag) = @ccall gc_safe=true library.fr_complex(scope::fr_scope, real::Float64, imag::Float64)::fr_array
fr_empty(scope, shape, dtype) = @ccall gc_safe=true library.fr_empty(scope::fr_scope, shape::fr_ints, dtype::fr_dtype)::fr_array
fr_zeros(scope, shape, dtype) = @ccall gc_safe=true library.fr_zeros(scope::fr_scope, shape::fr_ints, dtype::fr_dtype)::fr_array
fr_ones(scope, shape, dtype) = @ccall gc_safe=true library.fr_ones(scope::fr_scope, shape::fr_ints, dtype::fr_dtype)::fr_array
fr_full(scope, shape, value, dtype) = @ccall gc_safe=true library.fr_full(scope::fr_scope, shape::fr_ints, value::fr_array, dtype::fr_dtype)::fr_array
fr_zeros_like(scope, x, dtype) = @ccall gc_safe=true library.fr_zeros_like(scope::fr_scope, x::fr_array, dtype::fr_dtype)::fr_array
fr_ones_like(scope, x, dtype) = @ccall gc_safe=true library.fr_ones_like(scope::fr_scope, x::fr_array, dtype::fr_dtype)::fr_array
fr_full_like(scope, x, value, dtype) = @ccall gc_safe=true library.fr_full_like(scope::fr_scope, x::fr_array, value::fr_array, dtype::fr_dtype)::fr_array
fr_arange(scope, start, stop, step, dtype) = @ccall gc_safe=true library.fr_arange(scope::fr_scope, start::Int64, stop::Int64, step::Int64, dtype::fr_dtype)::fr_array
fr_arange_float(scope, start, stop, step, dtype) = @ccall gc_safe=true library.fr_arange_float(scope::fr_scope, start::Float64, stop::Float64, step::Float64, dtype::fr_dtype)::fr_array
fr_linspace(scope, start, stop, count, endpoint, dtype) = @ccall gc_safe=true library.fr_linspace(scope::fr_scope, start::Float64, stop::Float64, count::Int64, endpoint::Bool, dtype::fr_dtype)::fr_array
fr_linspace_complex(scope, start_real, start_imag, stop_real, stop_imag, count, endpoint, dtype) = @ccall gc_safe=true library.fr_linspace_complex(scope::fr_scope, start_real::Float64, start_imag::Float64, stop_real::Float64, stop_imag::Float64, count::Int64, endpoint::Bool, dtype::fr_dtype)::fr_array
fr_eye(scope, rows, columns, diagonal, dtype) = @ccall gc_safe=true library.fr_eye(scope::fr_scope, rows::Int64, columns::Int64, diagonal::Int64, dtype::fr_dtype)::fr_array
fr_tril(scope, x, diagonal) = @ccall gc_safe=true library.fr_tril(scope::fr_scope, x::fr_array, diagonal::Int64)::fr_array
fr_triu(scope, x, diagonal) = @ccall gc_safe=true library.fr_triu(scope::fr_scope, x::fr_array, diagonal::Int64)::fr_array
fr_nonzero(scope, x) = @ccall gc_safe=true library.fr_nonzero(scope::fr_scope, x::fr_array)::fr_array
fr_repeat(scope, x, repeats, axis) = @ccall gc_safe=true library.fr_repeat(scope::fr_scope, x::fr_array, repeats::fr_array, axis::Int64)::fr_array
fr_unique_values(scope, x) = @ccall gc_safe=true library.fr_unique_values(scope::fr_scope, x::fr_array)::fr_array
fr_unique_all(scope, x) = @ccall gc_safe=true library.fr_unique_all(scope::fr_scope, x::fr_array)::fr_unique_all_result
fr_unique_counts(scope, x) = @ccall gc_safe=true library.fr_unique_counts(scope::fr_scope, x::fr_array)::fr_unique_counts_result
fr_unique_inverse(scope, x) = @ccall gc_safe=true library.fr_unique_inverse(scope::fr_scope, x::fr_array)::fr_unique_inverse_result
fr_device_open(name, device) = @ccall gc_safe=true library.fr_device_open(name::Cstring, device::Ptr{fr_device})::fr_status
fr_device_release(device) = @ccall gc_safe=true library.fr_device_release(device::fr_device)::fr_status
fr_device_count(backend, count) = @ccall gc_safe=true library.fr_device_count(backend::Cstring, count::Ptr{Csize_t})::fr_status
fr_device_get_info(device, info) = @ccall gc_safe=true library.fr_device_get_info(device::fr_device, info::Ptr{fr_device_info})::fr_status
fr_device_get_stats(device, stats) = @ccall gc_safe=true library.fr_device_get_stats(device::fr_device, stats::Ptr{fr_stats})::fr_status
fr_device_reset_peak(device) = @ccall gc_safe=true library.fr_device_reset_peak(device::fr_device)::fr_status
fr_device_set_memory_limit(device, bytes) = @ccall gc_safe=true library.fr_device_set_memory_limit(device::fr_device, bytes::UInt64)::fr_status
fr_device_trim(device) = @ccall gc_safe=true library.fr_device_trim(device::fr_device)::fr_status
fr_component_count() = @ccall gc_safe=true library.fr_component_count()::Csize_t
fr_component_get_info(index, info) = @ccall gc_safe=true library.fr_component_get_info(index::Csize_t, info::Ptr{fr_component_info})::fr_status
fr_add_library_folder(folder) = @ccall gc_safe=true library.fr_add_library_folder(folder::Cstring)::fr_status
fr_world_get_info(info) = @ccall gc_safe=true library.fr_world_get_info(info::Ptr{fr_world_info})::fr_status
fr_all_reduce(scope, x, combination) = @ccall gc_safe=true library.fr_all_reduce(scope::fr_scope, x::fr_array, combination::fr_combination)::fr_array
fr_all_gather(scope, x) = @ccall gc_safe=true library.fr_all_gather(scope::fr_scope, x::fr_array)::fr_array
fr_broadcast_from(scope, x, root) = @ccall gc_safe=true library.fr_broadcast_from(scope::fr_scope, x::fr_array, root::Int64)::fr_array
fr_barrier(scope, x) = @ccall gc_safe=true library.fr_barrier(scope::fr_scope, x::fr_array)::fr_array
fr_from_dlpack(scope, tensor, options) = @ccall gc_safe=true library.fr_from_dlpack(scope::fr_scope, tensor::Ptr{DLManagedTensorVersioned}, options::Ptr{fr_dlpack_options})::fr_array
fr_from_dlpack_legacy(scope, tensor, options) = @ccall gc_safe=true library.fr_from_dlpack_legacy(scope::fr_scope, tensor::Ptr{DLManagedTensor}, options::Ptr{fr_dlpack_options})::fr_array
fr_to_dlpack(array, options, tensor) = @ccall gc_safe=true library.fr_to_dlpack(array::fr_array, options::Ptr{fr_dlpack_options}, tensor::Ptr{Ptr{DLManagedTensorVersioned}})::fr_status
fr_to_dlpack_legacy(array, options, tensor) = @ccall gc_safe=true library.fr_to_dlpack_legacy(array::fr_array, options::Ptr{fr_dlpack_options}, tensor::Ptr{Ptr{DLManagedTensor}})::fr_status
fr_dlpack_get_device(device, named) = @ccall gc_safe=true library.fr_dlpack_get_device(device::fr_device, named::Ptr{fr_dlpack_device})::fr_status
fr_dlpack_get_stream(scope, device, stream) = @ccall gc_safe=true library.fr_dlpack_get_stream(scope::fr_scope, device::fr_dlpack_device, stream::Ptr{Int64})::fr_status
fr_dtype_get_info(dtype, info) = @ccall gc_safe=true library.fr_dtype_get_info(dtype::fr_dtype, info::Ptr{fr_dtype_info})::fr_status
fr_promote_types(a, b) = @ccall gc_safe=true library.fr_promote_types(a::fr_dtype, b::fr_dtype)::fr_dtype
fr_result_type(arrays, array_count, dtypes, dtype_count, result) = @ccall gc_safe=true library.fr_result_type(arrays::Ptr{fr_array}, array_count::Csize_t, dtypes::Ptr{fr_dtype}, dtype_count::Csize_t, result::Ptr{fr_dtype})::fr_status
fr_can_cast(from, to) = @ccall gc_safe=true library.fr_can_cast(from::fr_dtype, to::fr_dtype)::Bool
fr_add(scope, a, b) = @ccall gc_safe=true library.fr_add(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_subtract(scope, a, b) = @ccall gc_safe=true library.fr_subtract(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_multiply(scope, a, b) = @ccall gc_safe=true library.fr_multiply(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_divide(scope, a, b) = @ccall gc_safe=true library.fr_divide(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_floor_divide(scope, a, b) = @ccall gc_safe=true library.fr_floor_divide(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_remainder(scope, a, b) = @ccall gc_safe=true library.fr_remainder(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_pow(scope, a, b) = @ccall gc_safe=true library.fr_pow(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_negative(scope, x) = @ccall gc_safe=true library.fr_negative(scope::fr_scope, x::fr_array)::fr_array
fr_positive(scope, x) = @ccall gc_safe=true library.fr_positive(scope::fr_scope, x::fr_array)::fr_array
fr_abs(scope, x) = @ccall gc_safe=true library.fr_abs(scope::fr_scope, x::fr_array)::fr_array
fr_sign(scope, x) = @ccall gc_safe=true library.fr_sign(scope::fr_scope, x::fr_array)::fr_array
fr_square(scope, x) = @ccall gc_safe=true library.fr_square(scope::fr_scope, x::fr_array)::fr_array
fr_reciprocal(scope, x) = @ccall gc_safe=true library.fr_reciprocal(scope::fr_scope, x::fr_array)::fr_array
fr_sqrt(scope, x) = @ccall gc_safe=true library.fr_sqrt(scope::fr_scope, x::fr_array)::fr_array
fr_exp(scope, x) = @ccall gc_safe=true library.fr_exp(scope::fr_scope, x::fr_array)::fr_array
fr_expm1(scope, x) = @ccall gc_safe=true library.fr_expm1(scope::fr_scope, x::fr_array)::fr_array
fr_log(scope, x) = @ccall gc_safe=true library.fr_log(scope::fr_scope, x::fr_array)::fr_array
fr_log1p(scope, x) = @ccall gc_safe=true library.fr_log1p(scope::fr_scope, x::fr_array)::fr_array
fr_log2(scope, x) = @ccall gc_safe=true library.fr_log2(scope::fr_scope, x::fr_array)::fr_array
fr_log10(scope, x) = @ccall gc_safe=true library.fr_log10(scope::fr_scope, x::fr_array)::fr_array
fr_sin(scope, x) = @ccall gc_safe=true library.fr_sin(scope::fr_scope, x::fr_array)::fr_array
fr_cos(scope, x) = @ccall gc_safe=true library.fr_cos(scope::fr_scope, x::fr_array)::fr_array
fr_tan(scope, x) = @ccall gc_safe=true library.fr_tan(scope::fr_scope, x::fr_array)::fr_array
fr_asin(scope, x) = @ccall gc_safe=true library.fr_asin(scope::fr_scope, x::fr_array)::fr_array
fr_acos(scope, x) = @ccall gc_safe=true library.fr_acos(scope::fr_scope, x::fr_array)::fr_array
fr_atan(scope, x) = @ccall gc_safe=true library.fr_atan(scope::fr_scope, x::fr_array)::fr_array
fr_sinh(scope, x) = @ccall gc_safe=true library.fr_sinh(scope::fr_scope, x::fr_array)::fr_array
fr_cosh(scope, x) = @ccall gc_safe=true library.fr_cosh(scope::fr_scope, x::fr_array)::fr_array
fr_tanh(scope, x) = @ccall gc_safe=true library.fr_tanh(scope::fr_scope, x::fr_array)::fr_array
fr_asinh(scope, x) = @ccall gc_safe=true library.fr_asinh(scope::fr_scope, x::fr_array)::fr_array
fr_acosh(scope, x) = @ccall gc_safe=true library.fr_acosh(scope::fr_scope, x::fr_array)::fr_array
fr_atanh(scope, x) = @ccall gc_safe=true library.fr_atanh(scope::fr_scope, x::fr_array)::fr_array
fr_atan2(scope, a, b) = @ccall gc_safe=true library.fr_atan2(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_hypot(scope, a, b) = @ccall gc_safe=true library.fr_hypot(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_logaddexp(scope, a, b) = @ccall gc_safe=true library.fr_logaddexp(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_erf(scope, x) = @ccall gc_safe=true library.fr_erf(scope::fr_scope, x::fr_array)::fr_array
fr_sigmoid(scope, x) = @ccall gc_safe=true library.fr_sigmoid(scope::fr_scope, x::fr_array)::fr_array
fr_rsqrt(scope, x) = @ccall gc_safe=true library.fr_rsqrt(scope::fr_scope, x::fr_array)::fr_array
fr_floor(scope, x) = @ccall gc_safe=true library.fr_floor(scope::fr_scope, x::fr_array)::fr_array
fr_ceil(scope, x) = @ccall gc_safe=true library.fr_ceil(scope::fr_scope, x::fr_array)::fr_array
fr_trunc(scope, x) = @ccall gc_safe=true library.fr_trunc(scope::fr_scope, x::fr_array)::fr_array
fr_round(scope, x) = @ccall gc_safe=true library.fr_round(scope::fr_scope, x::fr_array)::fr_array
fr_isfinite(scope, x) = @ccall gc_safe=true library.fr_isfinite(scope::fr_scope, x::fr_array)::fr_array
fr_isinf(scope, x) = @ccall gc_safe=true library.fr_isinf(scope::fr_scope, x::fr_array)::fr_array
fr_isnan(scope, x) = @ccall gc_safe=true library.fr_isnan(scope::fr_scope, x::fr_array)::fr_array
fr_signbit(scope, x) = @ccall gc_safe=true library.fr_signbit(scope::fr_scope, x::fr_array)::fr_array
fr_copysign(scope, a, b) = @ccall gc_safe=true library.fr_copysign(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_nextafter(scope, a, b) = @ccall gc_safe=true library.fr_nextafter(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_real(scope, x) = @ccall gc_safe=true library.fr_real(scope::fr_scope, x::fr_array)::fr_array
fr_imag(scope, x) = @ccall gc_safe=true library.fr_imag(scope::fr_scope, x::fr_array)::fr_array
fr_conj(scope, x) = @ccall gc_safe=true library.fr_conj(scope::fr_scope, x::fr_array)::fr_array
fr_equal(scope, a, b) = @ccall gc_safe=true library.fr_equal(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_not_equal(scope, a, b) = @ccall gc_safe=true library.fr_not_equal(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_less(scope, a, b) = @ccall gc_safe=true library.fr_less(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_less_equal(scope, a, b) = @ccall gc_safe=true library.fr_less_equal(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_greater(scope, a, b) = @ccall gc_safe=true library.fr_greater(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_greater_equal(scope, a, b) = @ccall gc_safe=true library.fr_greater_equal(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_maximum(scope, a, b) = @ccall gc_safe=true library.fr_maximum(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_minimum(scope, a, b) = @ccall gc_safe=true library.fr_minimum(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_logical_and(scope, a, b) = @ccall gc_safe=true library.fr_logical_and(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_logical_or(scope, a, b) = @ccall gc_safe=true library.fr_logical_or(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_logical_xor(scope, a, b) = @ccall gc_safe=true library.fr_logical_xor(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_logical_not(scope, x) = @ccall gc_safe=true library.fr_logical_not(scope::fr_scope, x::fr_array)::fr_array
fr_bitwise_and(scope, a, b) = @ccall gc_safe=true library.fr_bitwise_and(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_bitwise_or(scope, a, b) = @ccall gc_safe=true library.fr_bitwise_or(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_bitwise_xor(scope, a, b) = @ccall gc_safe=true library.fr_bitwise_xor(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_bitwise_left_shift(scope, a, b) = @ccall gc_safe=true library.fr_bitwise_left_shift(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_bitwise_right_shift(scope, a, b) = @ccall gc_safe=true library.fr_bitwise_right_shift(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_bitwise_invert(scope, x) = @ccall gc_safe=true library.fr_bitwise_invert(scope::fr_scope, x::fr_array)::fr_array
fr_clip(scope, x, low, high) = @ccall gc_safe=true library.fr_clip(scope::fr_scope, x::fr_array, low::fr_array, high::fr_array)::fr_array
fr_where(scope, condition, a, b) = @ccall gc_safe=true library.fr_where(scope::fr_scope, condition::fr_array, a::fr_array, b::fr_array)::fr_array
fr_astype(scope, x, dtype) = @ccall gc_safe=true library.fr_astype(scope::fr_scope, x::fr_array, dtype::fr_dtype)::fr_array
fr_submit(arrays, count, after, after_count) = @ccall gc_safe=true library.fr_submit(arrays::Ptr{fr_array}, count::Csize_t, after::Ptr{fr_event}, after_count::Csize_t)::fr_event
fr_stream_mark(stream) = @ccall gc_safe=true library.fr_stream_mark(stream::fr_stream)::fr_event
fr_stream_wait_event(stream, event) = @ccall gc_safe=true library.fr_stream_wait_event(stream::fr_stream, event::fr_event)::fr_status
fr_user_event_create() = @ccall gc_safe=true library.fr_user_event_create()::fr_event
fr_user_event_complete(event) = @ccall gc_safe=true library.fr_user_event_complete(event::fr_event)::fr_status
fr_user_event_fail(event, status, message) = @ccall gc_safe=true library.fr_user_event_fail(event::fr_event, status::fr_status, message::Cstring)::fr_status
fr_event_dup(event) = @ccall gc_safe=true library.fr_event_dup(event::fr_event)::fr_event
fr_event_release(event) = @ccall gc_safe=true library.fr_event_release(event::fr_event)::fr_status
fr_event_poll(event, has_ended) = @ccall gc_safe=true library.fr_event_poll(event::fr_event, has_ended::Ptr{Bool})::fr_status
fr_event_wait(event, seconds) = @ccall gc_safe=true library.fr_event_wait(event::fr_event, seconds::Float64)::fr_status
fr_event_error(event, text, capacity) = @ccall gc_safe=true library.fr_event_error(event::fr_event, text::Ptr{Cchar}, capacity::Csize_t)::Csize_t
fr_event_elapsed(start, end_, seconds) = @ccall gc_safe=true library.fr_event_elapsed(start::fr_event, end_::fr_event, seconds::Ptr{Float64})::fr_status
fr_fft(scope, x, n, axis, norm) = @ccall gc_safe=true library.fr_fft(scope::fr_scope, x::fr_array, n::Int64, axis::Int64, norm::fr_fft_norm)::fr_array
fr_ifft(scope, x, n, axis, norm) = @ccall gc_safe=true library.fr_ifft(scope::fr_scope, x::fr_array, n::Int64, axis::Int64, norm::fr_fft_norm)::fr_array
fr_rfft(scope, x, n, axis, norm) = @ccall gc_safe=true library.fr_rfft(scope::fr_scope, x::fr_array, n::Int64, axis::Int64, norm::fr_fft_norm)::fr_array
fr_ihfft(scope, x, n, axis, norm) = @ccall gc_safe=true library.fr_ihfft(scope::fr_scope, x::fr_array, n::Int64, axis::Int64, norm::fr_fft_norm)::fr_array
fr_irfft(scope, x, n, axis, norm) = @ccall gc_safe=true library.fr_irfft(scope::fr_scope, x::fr_array, n::Int64, axis::Int64, norm::fr_fft_norm)::fr_array
fr_hfft(scope, x, n, axis, norm) = @ccall gc_safe=true library.fr_hfft(scope::fr_scope, x::fr_array, n::Int64, axis::Int64, norm::fr_fft_norm)::fr_array
fr_fftn(scope, x, lengths, axes, norm) = @ccall gc_safe=true library.fr_fftn(scope::fr_scope, x::fr_array, lengths::fr_ints, axes::fr_ints, norm::fr_fft_norm)::fr_array
fr_ifftn(scope, x, lengths, axes, norm) = @ccall gc_safe=true library.fr_ifftn(scope::fr_scope, x::fr_array, lengths::fr_ints, axes::fr_ints, norm::fr_fft_norm)::fr_array
fr_rfftn(scope, x, lengths, axes, norm) = @ccall gc_safe=true library.fr_rfftn(scope::fr_scope, x::fr_array, lengths::fr_ints, axes::fr_ints, norm::fr_fft_norm)::fr_array
fr_irfftn(scope, x, lengths, axes, norm) = @ccall gc_safe=true library.fr_irfftn(scope::fr_scope, x::fr_array, lengths::fr_ints, axes::fr_ints, norm::fr_fft_norm)::fr_array
fr_fftfreq(scope, n, spacing, dtype) = @ccall gc_safe=true library.fr_fftfreq(scope::fr_scope, n::Int64, spacing::Float64, dtype::fr_dtype)::fr_array
fr_rfftfreq(scope, n, spacing, dtype) = @ccall gc_safe=true library.fr_rfftfreq(scope::fr_scope, n::Int64, spacing::Float64, dtype::fr_dtype)::fr_array
fr_fftshift(scope, x, axes) = @ccall gc_safe=true library.fr_fftshift(scope::fr_scope, x::fr_array, axes::fr_ints)::fr_array
fr_ifftshift(scope, x, axes) = @ccall gc_safe=true library.fr_ifftshift(scope::fr_scope, x::fr_array, axes::fr_ints)::fr_array
fr_placeholder(scope, shape, dtype) = @ccall gc_safe=true library.fr_placeholder(scope::fr_scope, shape::fr_ints, dtype::fr_dtype)::fr_array
fr_function_create(inputs, input_count, outputs, output_count, function_) = @ccall gc_safe=true library.fr_function_create(inputs::Ptr{fr_array}, input_count::Csize_t, outputs::Ptr{fr_array}, output_count::Csize_t, function_::Ptr{fr_function})::fr_status
fr_function_release(function_) = @ccall gc_safe=true library.fr_function_release(function_::fr_function)::fr_status
fr_function_get_info(function_, info) = @ccall gc_safe=true library.fr_function_get_info(function_::fr_function, info::Ptr{fr_function_info})::fr_status
fr_function_accepts(function_, inputs, input_count) = @ccall gc_safe=true library.fr_function_accepts(function_::fr_function, inputs::Ptr{fr_array}, input_count::Csize_t)::Bool
fr_function_call(scope, function_, inputs, input_count, given, outputs, output_count) = @ccall gc_safe=true library.fr_function_call(scope::fr_scope, function_::fr_function, inputs::Ptr{fr_array}, input_count::Csize_t, given::Ptr{Bool}, outputs::Ptr{fr_array}, output_count::Csize_t)::fr_status
fr_function_apply(scope, function_, inputs, input_count, outputs, output_count) = @ccall gc_safe=true library.fr_function_apply(scope::fr_scope, function_::fr_function, inputs::Ptr{fr_array}, input_count::Csize_t, outputs::Ptr{fr_array}, output_count::Csize_t)::fr_status
fr_reshape(scope, x, shape) = @ccall gc_safe=true library.fr_reshape(scope::fr_scope, x::fr_array, shape::fr_ints)::fr_array
fr_permute_dims(scope, x, axes) = @ccall gc_safe=true library.fr_permute_dims(scope::fr_scope, x::fr_array, axes::fr_ints)::fr_array
fr_moveaxis(scope, x, source, destination) = @ccall gc_safe=true library.fr_moveaxis(scope::fr_scope, x::fr_array, source::fr_ints, destination::fr_ints)::fr_array
fr_matrix_transpose(scope, x) = @ccall gc_safe=true library.fr_matrix_transpose(scope::fr_scope, x::fr_array)::fr_array
fr_broadcast_to(scope, x, shape) = @ccall gc_safe=true library.fr_broadcast_to(scope::fr_scope, x::fr_array, shape::fr_ints)::fr_array
fr_broadcast_shapes(shapes, count, extents, rank) = @ccall gc_safe=true library.fr_broadcast_shapes(shapes::Ptr{fr_ints}, count::Csize_t, extents::Ptr{Int64}, rank::Ptr{Int64})::fr_status
fr_expand_dims(scope, x, axes) = @ccall gc_safe=true library.fr_expand_dims(scope::fr_scope, x::fr_array, axes::fr_ints)::fr_array
fr_squeeze(scope, x, axes) = @ccall gc_safe=true library.fr_squeeze(scope::fr_scope, x::fr_array, axes::fr_ints)::fr_array
fr_flip(scope, x, axes) = @ccall gc_safe=true library.fr_flip(scope::fr_scope, x::fr_array, axes::fr_ints)::fr_array
fr_roll(scope, x, shifts, axes) = @ccall gc_safe=true library.fr_roll(scope::fr_scope, x::fr_array, shifts::fr_ints, axes::fr_ints)::fr_array
fr_tile(scope, x, repetitions) = @ccall gc_safe=true library.fr_tile(scope::fr_scope, x::fr_array, repetitions::fr_ints)::fr_array
fr_slice(scope, x, ranges, count) = @ccall gc_safe=true library.fr_slice(scope::fr_scope, x::fr_array, ranges::Ptr{fr_range}, count::Csize_t)::fr_array
fr_concat(scope, arrays, count, axis) = @ccall gc_safe=true library.fr_concat(scope::fr_scope, arrays::Ptr{fr_array}, count::Csize_t, axis::Int64)::fr_array
fr_stack(scope, arrays, count, axis) = @ccall gc_safe=true library.fr_stack(scope::fr_scope, arrays::Ptr{fr_array}, count::Csize_t, axis::Int64)::fr_array
fr_pad(scope, x, before, after, value) = @ccall gc_safe=true library.fr_pad(scope::fr_scope, x::fr_array, before::fr_ints, after::fr_ints, value::fr_array)::fr_array
fr_unstack(scope, x, axis, results, count) = @ccall gc_safe=true library.fr_unstack(scope::fr_scope, x::fr_array, axis::Int64, results::Ptr{fr_array}, count::Csize_t)::fr_status
fr_broadcast_arrays(scope, arrays, results, count) = @ccall gc_safe=true library.fr_broadcast_arrays(scope::fr_scope, arrays::Ptr{fr_array}, results::Ptr{fr_array}, count::Csize_t)::fr_status
fr_meshgrid(scope, arrays, indexing, results, count) = @ccall gc_safe=true library.fr_meshgrid(scope::fr_scope, arrays::Ptr{fr_array}, indexing::fr_mesh_indexing, results::Ptr{fr_array}, count::Csize_t)::fr_status
fr_take(scope, x, indices, axis) = @ccall gc_safe=true library.fr_take(scope::fr_scope, x::fr_array, indices::fr_array, axis::Int64)::fr_array
fr_take_along_axis(scope, x, indices, axis) = @ccall gc_safe=true library.fr_take_along_axis(scope::fr_scope, x::fr_array, indices::fr_array, axis::Int64)::fr_array
fr_scatter(scope, x, indices, values, axis, mode) = @ccall gc_safe=true library.fr_scatter(scope::fr_scope, x::fr_array, indices::fr_array, values::fr_array, axis::Int64, mode::fr_scatter_mode)::fr_array
fr_scatter_along_axis(scope, x, indices, values, axis, mode) = @ccall gc_safe=true library.fr_scatter_along_axis(scope::fr_scope, x::fr_array, indices::fr_array, values::fr_array, axis::Int64, mode::fr_scatter_mode)::fr_array
fr_slice_update(scope, x, ranges, count, values) = @ccall gc_safe=true library.fr_slice_update(scope::fr_scope, x::fr_array, ranges::Ptr{fr_range}, count::Csize_t, values::fr_array)::fr_array
fr_index(scope, x, key, count) = @ccall gc_safe=true library.fr_index(scope::fr_scope, x::fr_array, key::Ptr{fr_subscript}, count::Csize_t)::fr_array
fr_index_update(scope, x, key, count, values, mode) = @ccall gc_safe=true library.fr_index_update(scope::fr_scope, x::fr_array, key::Ptr{fr_subscript}, count::Csize_t, values::fr_array, mode::fr_scatter_mode)::fr_array
fr_load(scope, path) = @ccall gc_safe=true library.fr_load(scope::fr_scope, path::Cstring)::fr_array
fr_save(array, path) = @ccall gc_safe=true library.fr_save(array::fr_array, path::Cstring)::fr_status
fr_save_archive(names, arrays, count, path, options) = @ccall gc_safe=true library.fr_save_archive(names::Ptr{Ptr{Cchar}}, arrays::Ptr{fr_array}, count::Csize_t, path::Cstring, options::Ptr{fr_save_options})::fr_status
fr_archive_open(path, archive) = @ccall gc_safe=true library.fr_archive_open(path::Cstring, archive::Ptr{fr_archive})::fr_status
fr_archive_release(archive) = @ccall gc_safe=true library.fr_archive_release(archive::fr_archive)::fr_status
fr_archive_get_info(archive, info) = @ccall gc_safe=true library.fr_archive_get_info(archive::fr_archive, info::Ptr{fr_archive_info})::fr_status
fr_archive_get_entry(archive, index, info) = @ccall gc_safe=true library.fr_archive_get_entry(archive::fr_archive, index::Csize_t, info::Ptr{fr_entry_info})::fr_status
fr_archive_get_name(archive, index, text, capacity, length) = @ccall gc_safe=true library.fr_archive_get_name(archive::fr_archive, index::Csize_t, text::Ptr{Cchar}, capacity::Csize_t, length::Ptr{Csize_t})::fr_status
fr_archive_get_metadata_key(archive, index, text, capacity, length) = @ccall gc_safe=true library.fr_archive_get_metadata_key(archive::fr_archive, index::Csize_t, text::Ptr{Cchar}, capacity::Csize_t, length::Ptr{Csize_t})::fr_status
fr_archive_get_metadata_value(archive, index, text, capacity, length) = @ccall gc_safe=true library.fr_archive_get_metadata_value(archive::fr_archive, index::Csize_t, text::Ptr{Cchar}, capacity::Csize_t, length::Ptr{Csize_t})::fr_status
fr_archive_load(scope, archive, name) = @ccall gc_safe=true library.fr_archive_load(scope::fr_scope, archive::fr_archive, name::Cstring)::fr_array
fr_archive_load_at(scope, archive, index) = @ccall gc_safe=true library.fr_archive_load_at(scope::fr_scope, archive::fr_archive, index::Csize_t)::fr_array
fr_last_errno() = @ccall gc_safe=true library.fr_last_errno()::Cint
fr_kernel_create(source, name, options, kernel) = @ccall gc_safe=true library.fr_kernel_create(source::Cstring, name::Cstring, options::Ptr{fr_kernel_options}, kernel::Ptr{fr_kernel})::fr_status
fr_kernel_release(kernel) = @ccall gc_safe=true library.fr_kernel_release(kernel::fr_kernel)::fr_status
fr_kernel_list(source, options, text, capacity, length) = @ccall gc_safe=true library.fr_kernel_list(source::Cstring, options::Ptr{fr_kernel_options}, text::Ptr{Cchar}, capacity::Csize_t, length::Ptr{Csize_t})::fr_status
fr_kernel_get_info(kernel, info) = @ccall gc_safe=true library.fr_kernel_get_info(kernel::fr_kernel, info::Ptr{fr_kernel_info})::fr_status
fr_kernel_get_parameter(kernel, index, info) = @ccall gc_safe=true library.fr_kernel_get_parameter(kernel::fr_kernel, index::Csize_t, info::Ptr{fr_parameter_info})::fr_status
fr_kernel_launch(scope, kernel, arguments, argument_count, grid, group, results, result_count) = @ccall gc_safe=true library.fr_kernel_launch(scope::fr_scope, kernel::fr_kernel, arguments::Ptr{fr_argument}, argument_count::Csize_t, grid::fr_ints, group::fr_ints, results::Ptr{fr_array}, result_count::Csize_t)::fr_status
fr_kernel_emit(kernel, target, group, text, capacity, length) = @ccall gc_safe=true library.fr_kernel_emit(kernel::fr_kernel, target::fr_target, group::fr_ints, text::Ptr{Cchar}, capacity::Csize_t, length::Ptr{Csize_t})::fr_status
fr_matmul(scope, a, b) = @ccall gc_safe=true library.fr_matmul(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_outer(scope, a, b) = @ccall gc_safe=true library.fr_outer(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_cross(scope, a, b, axis) = @ccall gc_safe=true library.fr_cross(scope::fr_scope, a::fr_array, b::fr_array, axis::Int64)::fr_array
fr_matrix_power(scope, x, exponent) = @ccall gc_safe=true library.fr_matrix_power(scope::fr_scope, x::fr_array, exponent::Int64)::fr_array
fr_diagonal(scope, x, offset) = @ccall gc_safe=true library.fr_diagonal(scope::fr_scope, x::fr_array, offset::Int64)::fr_array
fr_trace(scope, x, offset, dtype) = @ccall gc_safe=true library.fr_trace(scope::fr_scope, x::fr_array, offset::Int64, dtype::fr_dtype)::fr_array
fr_vector_norm(scope, x, order, axes, keepdims) = @ccall gc_safe=true library.fr_vector_norm(scope::fr_scope, x::fr_array, order::Float64, axes::fr_ints, keepdims::Bool)::fr_array
fr_matrix_norm(scope, x, kind, keepdims) = @ccall gc_safe=true library.fr_matrix_norm(scope::fr_scope, x::fr_array, kind::fr_matrix_norm_kind, keepdims::Bool)::fr_array
fr_solve(scope, a, b) = @ccall gc_safe=true library.fr_solve(scope::fr_scope, a::fr_array, b::fr_array)::fr_array
fr_inv(scope, x) = @ccall gc_safe=true library.fr_inv(scope::fr_scope, x::fr_array)::fr_array
fr_det(scope, x) = @ccall gc_safe=true library.fr_det(scope::fr_scope, x::fr_array)::fr_array
fr_slogdet(scope, x) = @ccall gc_safe=true library.fr_slogdet(scope::fr_scope, x::fr_array)::fr_slogdet_result
fr_cholesky(scope, x, upper) = @ccall gc_safe=true library.fr_cholesky(scope::fr_scope, x::fr_array, upper::Bool)::fr_array
fr_qr(scope, x, complete) = @ccall gc_safe=true library.fr_qr(scope::fr_scope, x::fr_array, complete::Bool)::fr_qr_result
fr_eigh(scope, x) = @ccall gc_safe=true library.fr_eigh(scope::fr_scope, x::fr_array)::fr_eig_result
fr_eigvalsh(scope, x) = @ccall gc_safe=true library.fr_eigvalsh(scope::fr_scope, x::fr_array)::fr_array
fr_eig(scope, x) = @ccall gc_safe=true library.fr_eig(scope::fr_scope, x::fr_array)::fr_eig_result
fr_eigvals(scope, x) = @ccall gc_safe=true library.fr_eigvals(scope::fr_scope, x::fr_array)::fr_array
fr_svd(scope, x, full_matrices) = @ccall gc_safe=true library.fr_svd(scope::fr_scope, x::fr_array, full_matrices::Bool)::fr_svd_result
fr_svdvals(scope, x) = @ccall gc_safe=true library.fr_svdvals(scope::fr_scope, x::fr_array)::fr_array
fr_pinv(scope, x, rtol) = @ccall gc_safe=true library.fr_pinv(scope::fr_scope, x::fr_array, rtol::Ptr{fr_array})::fr_array
fr_matrix_rank(scope, x, rtol) = @ccall gc_safe=true library.fr_matrix_rank(scope::fr_scope, x::fr_array, rtol::Ptr{fr_array})::fr_array
fr_relu(scope, x) = @ccall gc_safe=true library.fr_relu(scope::fr_scope, x::fr_array)::fr_array
fr_silu(scope, x) = @ccall gc_safe=true library.fr_silu(scope::fr_scope, x::fr_array)::fr_array
fr_gelu(scope, x, approximate) = @ccall gc_safe=true library.fr_gelu(scope::fr_scope, x::fr_array, approximate::Bool)::fr_array
fr_layer_norm(scope, x, weight, bias, epsilon) = @ccall gc_safe=true library.fr_layer_norm(scope::fr_scope, x::fr_array, weight::Ptr{fr_array}, bias::Ptr{fr_array}, epsilon::Float64)::fr_array
fr_rms_norm(scope, x, weight, epsilon) = @ccall gc_safe=true library.fr_rms_norm(scope::fr_scope, x::fr_array, weight::Ptr{fr_array}, epsilon::Float64)::fr_array
fr_cross_entropy(scope, logits, targets) = @ccall gc_safe=true library.fr_cross_entropy(scope::fr_scope, logits::fr_array, targets::fr_array)::fr_array
fr_rotary_embedding(scope, x, positions, base, interleaved) = @ccall gc_safe=true library.fr_rotary_embedding(scope::fr_scope, x::fr_array, positions::Ptr{fr_array}, base::Float64, interleaved::Bool)::fr_array
fr_scaled_dot_product_attention(scope, queries, keys, values, mask, causal, scale) = @ccall gc_safe=true library.fr_scaled_dot_product_attention(scope::fr_scope, queries::fr_array, keys::fr_array, values::fr_array, mask::Ptr{fr_array}, causal::Bool, scale::Ptr{Float64})::fr_array
fr_conv(scope, x, weights, stride, padding, dilation, groups) = @ccall gc_safe=true library.fr_conv(scope::fr_scope, x::fr_array, weights::fr_array, stride::fr_ints, padding::fr_ints, dilation::fr_ints, groups::Int64)::fr_array
fr_max_pool(scope, x, window, stride, padding) = @ccall gc_safe=true library.fr_max_pool(scope::fr_scope, x::fr_array, window::fr_ints, stride::fr_ints, padding::fr_ints)::fr_array
fr_avg_pool(scope, x, window, stride, padding) = @ccall gc_safe=true library.fr_avg_pool(scope::fr_scope, x::fr_array, window::fr_ints, stride::fr_ints, padding::fr_ints)::fr_array
fr_port_open(port) = @ccall gc_safe=true library.fr_port_open(port::Ptr{fr_port})::fr_status
fr_port_get_descriptor(port, descriptor) = @ccall gc_safe=true library.fr_port_get_descriptor(port::fr_port, descriptor::Ptr{Cint})::fr_status
fr_port_watch_event(port, event, callback, context, destructor) = @ccall gc_safe=true library.fr_port_watch_event(port::fr_port, event::fr_event, callback::fr_callback, context::Ptr{Cvoid}, destructor::fr_destructor)::fr_status
fr_port_watch_device(port, device, callback, context, destructor) = @ccall gc_safe=true library.fr_port_watch_device(port::fr_port, device::fr_device, callback::fr_callback, context::Ptr{Cvoid}, destructor::fr_destructor)::fr_status
fr_port_dispatch(port, count) = @ccall gc_safe=true library.fr_port_dispatch(port::fr_port, count::Ptr{Csize_t})::fr_status
fr_port_close(port) = @ccall gc_safe=true library.fr_port_close(port::fr_port)::fr_status
fr_random_key(scope, seed) = @ccall gc_safe=true library.fr_random_key(scope::fr_scope, seed::UInt64)::fr_array
fr_random_split(scope, key, count) = @ccall gc_safe=true library.fr_random_split(scope::fr_scope, key::fr_array, count::Int64)::fr_array
fr_random_fold_in(scope, key, data) = @ccall gc_safe=true library.fr_random_fold_in(scope::fr_scope, key::fr_array, data::fr_array)::fr_array
fr_random_bits(scope, key, shape, dtype) = @ccall gc_safe=true library.fr_random_bits(scope::fr_scope, key::fr_array, shape::fr_ints, dtype::fr_dtype)::fr_array
fr_random_uniform(scope, key, shape, low, high, dtype) = @ccall gc_safe=true library.fr_random_uniform(scope::fr_scope, key::fr_array, shape::fr_ints, low::fr_array, high::fr_array, dtype::fr_dtype)::fr_array
fr_random_normal(scope, key, shape, mean, stddev, dtype) = @ccall gc_safe=true library.fr_random_normal(scope::fr_scope, key::fr_array, shape::fr_ints, mean::fr_array, stddev::fr_array, dtype::fr_dtype)::fr_array
fr_random_integers(scope, key, shape, low, high, endpoint, dtype) = @ccall gc_safe=true library.fr_random_integers(scope::fr_scope, key::fr_array, shape::fr_ints, low::fr_array, high::fr_array, endpoint::Bool, dtype::fr_dtype)::fr_array
fr_random_permutation(scope, key, count) = @ccall gc_safe=true library.fr_random_permutation(scope::fr_scope, key::fr_array, count::Int64)::fr_array
fr_random_shuffle(scope, key, x, axis) = @ccall gc_safe=true library.fr_random_shuffle(scope::fr_scope, key::fr_array, x::fr_array, axis::Int64)::fr_array
fr_random_categorical(scope, key, shape, logits, axis) = @ccall gc_safe=true library.fr_random_categorical(scope::fr_scope, key::fr_array, shape::fr_ints, logits::fr_array, axis::Int64)::fr_array
fr_sum(scope, x, axes, keepdims) = @ccall gc_safe=true library.fr_sum(scope::fr_scope, x::fr_array, axes::fr_ints, keepdims::Bool)::fr_array
fr_prod(scope, x, axes, keepdims) = @ccall gc_safe=true library.fr_prod(scope::fr_scope, x::fr_array, axes::fr_ints, keepdims::Bool)::fr_array
fr_mean(scope, x, axes, keepdims) = @ccall gc_safe=true library.fr_mean(scope::fr_scope, x::fr_array, axes::fr_ints, keepdims::Bool)::fr_array
fr_var(scope, x, correction, axes, keepdims) = @ccall gc_safe=true library.fr_var(scope::fr_scope, x::fr_array, correction::Float64, axes::fr_ints, keepdims::Bool)::fr_array
fr_std(scope, x, correction, axes, keepdims) = @ccall gc_safe=true library.fr_std(scope::fr_scope, x::fr_array, correction::Float64, axes::fr_ints, keepdims::Bool)::fr_array
fr_max(scope, x, axes, keepdims) = @ccall gc_safe=true library.fr_max(scope::fr_scope, x::fr_array, axes::fr_ints, keepdims::Bool)::fr_array
fr_min(scope, x, axes, keepdims) = @ccall gc_safe=true library.fr_min(scope::fr_scope, x::fr_array, axes::fr_ints, keepdims::Bool)::fr_array
fr_argmax(scope, x, axes, keepdims) = @ccall gc_safe=true library.fr_argmax(scope::fr_scope, x::fr_array, axes::fr_ints, keepdims::Bool)::fr_array
fr_argmin(scope, x, axes, keepdims) = @ccall gc_safe=true library.fr_argmin(scope::fr_scope, x::fr_array, axes::fr_ints, keepdims::Bool)::fr_array
fr_all(scope, x, axes, keepdims) = @ccall gc_safe=true library.fr_all(scope::fr_scope, x::fr_array, axes::fr_ints, keepdims::Bool)::fr_array
fr_any(scope, x, axes, keepdims) = @ccall gc_safe=true library.fr_any(scope::fr_scope, x::fr_array, axes::fr_ints, keepdims::Bool)::fr_array
fr_count_nonzero(scope, x, axes, keepdims) = @ccall gc_safe=true library.fr_count_nonzero(scope::fr_scope, x::fr_array, axes::fr_ints, keepdims::Bool)::fr_array
fr_logsumexp(scope, x, axes, keepdims) = @ccall gc_safe=true library.fr_logsumexp(scope::fr_scope, x::fr_array, axes::fr_ints, keepdims::Bool)::fr_array
fr_softmax(scope, x, axes) = @ccall gc_safe=true library.fr_softmax(scope::fr_scope, x::fr_array, axes::fr_ints)::fr_array
fr_log_softmax(scope, x, axes) = @ccall gc_safe=true library.fr_log_softmax(scope::fr_scope, x::fr_array, axes::fr_ints)::fr_array
fr_cumulative_sum(scope, x, axis, include_initial) = @ccall gc_safe=true library.fr_cumulative_sum(scope::fr_scope, x::fr_array, axis::Int64, include_initial::Bool)::fr_array
fr_cumulative_prod(scope, x, axis, include_initial) = @ccall gc_safe=true library.fr_cumulative_prod(scope::fr_scope, x::fr_array, axis::Int64, include_initial::Bool)::fr_array
fr_diff(scope, x, n, axis, prepend, append) = @ccall gc_safe=true library.fr_diff(scope::fr_scope, x::fr_array, n::Int64, axis::Int64, prepend::Ptr{fr_array}, append::Ptr{fr_array})::fr_array
fr_scope_open(stream) = @ccall gc_safe=true library.fr_scope_open(stream::fr_stream)::fr_scope
fr_scope_status(scope) = @ccall gc_safe=true library.fr_scope_status(scope::fr_scope)::fr_status
fr_scope_close(scope) = @ccall gc_safe=true library.fr_scope_close(scope::fr_scope)::fr_status
fr_sort(scope, x, axis, descending) = @ccall gc_safe=true library.fr_sort(scope::fr_scope, x::fr_array, axis::Int64, descending::Bool)::fr_array
fr_argsort(scope, x, axis, descending) = @ccall gc_safe=true library.fr_argsort(scope::fr_scope, x::fr_array, axis::Int64, descending::Bool)::fr_array
fr_topk(scope, x, k, axis, largest) = @ccall gc_safe=true library.fr_topk(scope::fr_scope, x::fr_array, k::Int64, axis::Int64, largest::Bool)::fr_topk_result
fr_searchsorted(scope, sorted, values, side) = @ccall gc_safe=true library.fr_searchsorted(scope::fr_scope, sorted::fr_array, values::fr_array, side::fr_side)::fr_array
fr_searchsorted_by(scope, x, sorter, values, side) = @ccall gc_safe=true library.fr_searchsorted_by(scope::fr_scope, x::fr_array, sorter::fr_array, values::fr_array, side::fr_side)::fr_array
fr_isin(scope, x, set, invert) = @ccall gc_safe=true library.fr_isin(scope::fr_scope, x::fr_array, set::fr_array, invert::Bool)::fr_array
fr_stream_create(device, stream) = @ccall gc_safe=true library.fr_stream_create(device::fr_device, stream::Ptr{fr_stream})::fr_status
fr_device_default_stream(device, stream) = @ccall gc_safe=true library.fr_device_default_stream(device::fr_device, stream::Ptr{fr_stream})::fr_status
fr_stream_release(stream) = @ccall gc_safe=true library.fr_stream_release(stream::fr_stream)::fr_status
fr_stream_synchronize(stream) = @ccall gc_safe=true library.fr_stream_synchronize(stream::fr_stream)::fr_status
fr_set_interrupt(interrupt) = @ccall gc_safe=true library.fr_set_interrupt(interrupt::Ptr{fr_interrupt})::fr_status
fr_jvp(function_, inputs, result) = @ccall gc_safe=true library.fr_jvp(function_::fr_function, inputs::fr_ints, result::Ptr{fr_function})::fr_status
fr_vjp(function_, inputs, result) = @ccall gc_safe=true library.fr_vjp(function_::fr_function, inputs::fr_ints, result::Ptr{fr_function})::fr_status
fr_grad(function_, inputs, result) = @ccall gc_safe=true library.fr_grad(function_::fr_function, inputs::fr_ints, result::Ptr{fr_function})::fr_status
fr_value_and_grad(function_, inputs, result) = @ccall gc_safe=true library.fr_value_and_grad(function_::fr_function, inputs::fr_ints, result::Ptr{fr_function})::fr_status
fr_stop_gradient(scope, x) = @ccall gc_safe=true library.fr_stop_gradient(scope::fr_scope, x::fr_array)::fr_array
fr_custom_derivative(function_, jvp, vjp, result) = @ccall gc_safe=true library.fr_custom_derivative(function_::fr_function, jvp::Ptr{fr_function}, vjp::Ptr{fr_function}, result::Ptr{fr_function})::fr_status
fr_vmap(function_, size, input_axes, output_axes, result) = @ccall gc_safe=true library.fr_vmap(function_::fr_function, size::Int64, input_axes::fr_ints, output_axes::fr_ints, result::Ptr{fr_function})::fr_status

end
