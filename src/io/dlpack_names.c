/* DLPack's names for types, devices and streams. */
#include "io/dlpack.h"

#include "ops/scope.h"

#include <stdio.h>

fr_dlpack_dtype fr__dlpack_dtype(fr_dtype dtype)
{
    static const uint8_t codes[] = {
        [FR_KIND_BOOL] = FR_DLPACK_BOOL,       [FR_KIND_UNSIGNED] = FR_DLPACK_UINT,
        [FR_KIND_SIGNED] = FR_DLPACK_INT,      [FR_KIND_FLOAT] = FR_DLPACK_FLOAT,
        [FR_KIND_COMPLEX] = FR_DLPACK_COMPLEX,
    };
    uint8_t code = dtype == FR_BFLOAT16 ? FR_DLPACK_BFLOAT : codes[fr__dtypes[dtype].kind];
    return (fr_dlpack_dtype){code, (uint8_t)(8 * fr__dtypes[dtype].size), 1};
}

fr_error *fr__dtype_of_dlpack(fr_dlpack_dtype given, fr_dtype *dtype)
{
    if (given.lanes != 1)
        return fr__error(FR_ERROR_TYPE, "the elements have %d lanes, and Ferrule takes only 1",
                         given.lanes);
    for (*dtype = FR_BOOL; fr__is_dtype(*dtype); ++*dtype) {
        fr_dlpack_dtype known = fr__dlpack_dtype(*dtype);
        if (known.code == given.code && known.bits == given.bits) return NULL;
    }
    return fr__error(FR_ERROR_TYPE, "Ferrule has no type for DLPack's type code %d with %d bits",
                     given.code, given.bits);
}

/* A back end's first row is the one that it exports. */
static const struct {
    int32_t type;
    const fr_backend *backend;
} device_types[] = {
    {FR_DLPACK_CPU, &fr__cpu_backend},           {FR_DLPACK_CUDA, &fr__cuda_backend},
    {FR_DLPACK_OPENCL, &fr__opencl_backend},     {FR_DLPACK_CUDA_HOST, &fr__cpu_backend},
    {FR_DLPACK_CUDA_MANAGED, &fr__cuda_backend},
};

fr_dlpack_device fr__dlpack_device(const fr_device_state *device)
{
    size_t row = 0;
    while (row + 1 < FR_COUNT(device_types) && device_types[row].backend != device->backend)
        row++;
    return (fr_dlpack_device){device_types[row].type, device->index};
}

fr_error *fr__backend_of_dlpack(int32_t type, const fr_backend **backend)
{
    for (size_t row = 0; row < FR_COUNT(device_types); row++) {
        *backend = device_types[row].backend;
        if (device_types[row].type == type) return NULL;
    }
    return fr__error(FR_ERROR_UNSUPPORTED,
                     "DLPack's device type %d is not the CPU (1), CUDA (2) or OpenCL (4)", type);
}

fr_error *fr__device_of_dlpack(fr_dlpack_device given, fr_device_state **device)
{
    const fr_backend *backend;
    FR_TRY(fr__backend_of_dlpack(given.type, &backend));
    if (backend == &fr__cpu_backend) return fr__device_named(backend->name, device);
    char name[sizeof(*device)->name];
    snprintf(name, sizeof name, "%s:%d", backend->name, given.id);
    return fr__device_named(name, device);
}

fr_status fr_dlpack_get_device(fr_device handle, fr_dlpack_device *named)
{
    if (!named)
        return fr__report(
            fr__error(FR_ERROR_ARGUMENT, "dlpack_get_device: the result pointer is NULL"));
    fr_device_state *device;
    fr_error *error = fr__resolve_device("dlpack_get_device", handle, &device);
    *named = error ? (fr_dlpack_device){0} : fr__dlpack_device(device);
    return fr__report(error);
}

static fr_error *find_stream(fr_stream_state *preferred, fr_dlpack_device given, int64_t *stream)
{
    if (!stream) return fr__error(FR_ERROR_ARGUMENT, "the result pointer is NULL");
    const fr_backend *backend;
    fr_device_state *device;
    FR_TRY(fr__backend_of_dlpack(given.type, &backend));
    if (!fr__has_dlpack_streams(backend)) return NULL;
    FR_TRY(fr__device_of_dlpack(given, &device));
    *stream = backend->sharing->native_queue(fr__stream_on(device, preferred)->queue);
    return NULL;
}

fr_status fr_dlpack_get_stream(fr_scope scope, fr_dlpack_device device, int64_t *stream)
{
    if (stream) *stream = 0;
    fr_stream_state *preferred;
    fr_error *error = fr__scope_stream("dlpack_get_stream", scope, &preferred);
    if (!error)
        error = fr__error_within(find_stream(preferred, device, stream), "dlpack_get_stream");
    return fr__report(error);
}
