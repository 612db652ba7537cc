/* The functions of <ferrule/device.h>. */
#include "base/handle.h"
#include "base/lifecycle.h"
#include "base/sized.h"
#include "runtime/pool.h"

#include <ferrule/device.h>

fr_error *fr__resolve_device(const char *operation, fr_device handle, fr_device_state **device)
{
    if (handle.id == FR_DEFAULT_DEVICE.id) return fr__default_device(device);
    fr__lock_handles();
    *device = fr__handle_object(handle.id, FR_HANDLE_DEVICE);
    fr__unlock_handles();
    return *device ? NULL : fr__handle_error(operation, handle.id, FR_HANDLE_DEVICE);
}

bool fr__is_live_device(fr_device handle)
{
    return handle.id == FR_DEFAULT_DEVICE.id || fr__handle_object(handle.id, FR_HANDLE_DEVICE);
}

fr_error *fr__open_device_handle(fr_device_state *device, uint64_t *id)
{
    if (device->tenure != FR_LISTED && device->tenure != FR_ATTACHED)
        return fr__error(FR_ERROR_UNAVAILABLE, "%s has been detached", device->name);
    *id = fr__handle_open(FR_HANDLE_DEVICE, device, 0);
    device->users += *id != 0;
    return *id ? NULL : fr__no_memory();
}

static fr_error *open_device(const char *name, uint64_t *id)
{
    if (!name) return fr__error(FR_ERROR_ARGUMENT, "device_open: the name is NULL");
    fr_device_state *device;
    FR_TRY(fr__device_named(name, &device));
    fr__lock_handles();
    fr_error *error = fr__open_device_handle(device, id);
    fr__unlock_handles();
    return error;
}

fr_status fr_device_open(const char *name, fr_device *device)
{
    if (!device)
        return fr__report(fr__error(FR_ERROR_ARGUMENT, "device_open: the result pointer is NULL"));
    fr_status status = fr__report(open_device(name, &device->id));
    /* Never zero, or a caller that missed the failure would get the default device. */
    if (status != FR_OK) device->id = fr__status_handle(status);
    return status;
}

fr_status fr_device_release(fr_device device)
{
    if (device.id == FR_DEFAULT_DEVICE.id || fr__is_status_handle(device.id)) return FR_OK;
    fr__lock_handles();
    fr_device_state *state = fr__handle_close(device.id, FR_HANDLE_DEVICE);
    if (state) state->users--;
    fr__unlock_handles();
    return state ? FR_OK
                 : fr__report(fr__handle_error("device_release", device.id, FR_HANDLE_DEVICE));
}

fr_status fr_device_count(const char *backend, size_t *count)
{
    if (count) *count = 0;
    if (!backend || !count)
        return fr__report(fr__error(FR_ERROR_ARGUMENT, "device_count: a pointer is NULL"));
    int found = 0;
    fr_error *error = fr__count_devices(backend, &found);
    if (!error) *count = (size_t)found;
    return fr__report(error);
}

fr_status fr_device_get_info(fr_device handle, fr_device_info *info)
{
    fr_device_state *device;
    fr_error *error = fr__resolve_device("device_get_info", handle, &device);
    if (error) return fr__report(error);
    const fr_capabilities *has = &device->capabilities;
    fr_device_info full = {
        .is_gpu = has->is_gpu,
        .has_float64 = has->has_float64,
        .has_atomics64 = has->has_atomics64,
        .compute_units = has->compute_units,
        .max_group_size = has->max_custom_group_size,
        .subgroup_size = has->subgroup_size,
        .local_memory_bytes = has->local_memory_bytes,
        .memory_bytes = has->memory_bytes,
        .max_allocation_bytes = has->max_allocation_bytes,
    };
    fr__copy_string(full.name, sizeof full.name, device->name);
    fr__copy_string(full.description, sizeof full.description, has->description);
    return fr__report(fr__fill_sized("device_get_info", info, &full, sizeof full));
}

fr_status fr_device_get_stats(fr_device handle, fr_stats *stats)
{
    fr_device_state *device;
    fr_error *error = fr__resolve_device("device_get_stats", handle, &device);
    if (error) return fr__report(error);
    fr__lock_handles();
    fr__lock(&device->lock);
    fr_stats full = {
        .kernels_launched = device->kernels_launched,
        .kernels_compiled = device->kernels_compiled,
        .plans_built = device->plans_built,
        .temporary_bytes = device->temporary_bytes,
        .live_handles = fr__live_handle_count(),
        .bytes_in_use = device->memory.in_use,
        .bytes_peak = device->memory.peak,
        .bytes_cached = device->memory.cached,
    };
    fr__unlock(&device->lock);
    fr__unlock_handles();
    return fr__report(fr__fill_sized("device_get_stats", stats, &full, sizeof full));
}

fr_status fr_device_reset_peak(fr_device handle)
{
    fr_device_state *device;
    fr_error *error = fr__resolve_device("device_reset_peak", handle, &device);
    if (error) return fr__report(error);
    fr__lock(&device->lock);
    device->memory.peak = device->memory.in_use;
    fr__unlock(&device->lock);
    return FR_OK;
}

fr_status fr_device_set_memory_limit(fr_device handle, uint64_t bytes)
{
    fr_device_state *device;
    fr_error *error = fr__resolve_device("device_set_memory_limit", handle, &device);
    if (error) return fr__report(error);
    fr__lock(&device->lock);
    device->memory_limit = bytes;
    bool is_over = bytes && device->memory.reserved > bytes;
    fr__unlock(&device->lock);
    return is_over ? fr__report(fr__pool_trim(device)) : FR_OK;
}

fr_status fr_device_trim(fr_device handle)
{
    fr_device_state *device;
    fr_error *error = fr__resolve_device("device_trim", handle, &device);
    return fr__report(error ? error : fr__pool_trim(device));
}

size_t fr_component_count(void)
{
    size_t count = 0;
    for (size_t row = 0; row < fr__backend_count; row++)
        count += fr__backends[row]->component_count;
    return count;
}

static fr_error *describe(const fr_backend *backend, const fr_component *component, fr_text *text)
{
    FR_TRY(fr__use_backend(backend));
    FR_TRY(fr__enter_vendor_code());
    fr_error *error = component->probe(text);
    fr__leave_vendor_code();
    return error;
}

static void probe(const fr_backend *backend, const fr_component *component, fr_component_info *info)
{
    fr_text description = {0};
    fr_error *error = describe(backend, component, &description);
    fr__copy_string(info->backend, sizeof info->backend, backend->name);
    fr__copy_string(info->name, sizeof info->name, component->name);
    fr__copy_string(info->detail, sizeof info->detail,
                    error ? error->message : fr__text_string(&description));
    info->is_available = !error;
    fr__error_release(error);
    fr__text_free(&description);
}

fr_status fr_component_get_info(size_t index, fr_component_info *info)
{
    if (index >= fr_component_count())
        return fr__report(fr__error(FR_ERROR_ARGUMENT,
                                    "component_get_info: there is no component %zu, of %zu", index,
                                    fr_component_count()));
    const fr_backend *const *backend = fr__backends;
    size_t left = index;
    for (; left >= (*backend)->component_count; backend++)
        left -= (*backend)->component_count;
    fr_component_info full = {0};
    probe(*backend, &(*backend)->components[left], &full);
    return fr__report(fr__fill_sized("component_get_info", info, &full, sizeof full));
}
