/* Finding and opening devices. */
#include "runtime/device.h"

#include "base/lifecycle.h"
#include "base/memory.h"
#include "base/system.h"
#include "runtime/capabilities.h"
#include "runtime/event.h"

#include <stdio.h>

/* In order of preference for the default device. */
const fr_backend *const fr__backends[] = {&fr__cuda_backend, &fr__opencl_backend, &fr__cpu_backend};
const size_t fr__backend_count = FR_COUNT(fr__backends);

enum { MAX_INDEX_DIGITS = 6 };

enum { UNUSED, USED, USED_BY_PARENT };
static atomic_int backend_use[FR_COUNT(fr__backends)];

/* A back end opens one device at a time, without holding up the others. */
static fr_mutex opening[FR_COUNT(fr__backends)] = {FR_MUTEX_INIT, FR_MUTEX_INIT, FR_MUTEX_INIT};
static fr_device_state *_Atomic devices;
static fr_device_state *_Atomic default_device;

fr_device_state *fr__open_devices(void)
{
    return devices;
}

static size_t row_of(const fr_backend *backend)
{
    size_t row = 0;
    while (row + 1 < fr__backend_count && fr__backends[row] != backend)
        row++;
    return row;
}

fr_error *fr__use_backend(const fr_backend *backend)
{
    fr__watch_forks();
    atomic_int *use = &backend_use[row_of(backend)];
    if (*use == USED_BY_PARENT)
        return fr__error(FR_ERROR_FORKED,
                         "%s cannot be used in the child of a fork, since the parent had used it; "
                         "use the cpu device, or start the child with exec",
                         backend->name);
    *use = USED;
    return NULL;
}

void fr__registry_after_fork(void)
{
    for (size_t row = 0; row < fr__backend_count; row++) {
        opening[row] = (fr_mutex)FR_MUTEX_INIT;
        if (fr__backends[row]->emit && backend_use[row] == USED) backend_use[row] = USED_BY_PARENT;
    }
}

fr_error *fr__device_error(fr_device_state *device, fr_error *error)
{
    if (!error) return NULL;
    error = fr__error_within(error, "on %s", device->name);
    fr_error *none = NULL;
    if (error->status == FR_ERROR_DEVICE_LOST &&
        atomic_compare_exchange_strong(&device->failure, &none, error))
        fr__device_announce(device, fr__error_retain(error), true);
    return error;
}

fr_device_state *fr__device_new(const fr_backend *backend, int index)
{
    fr_device_state *device = fr__alloc(sizeof *device);
    if (!device) return NULL;
    *device = (fr_device_state){
        .backend = backend, .index = index, .generation = 1, .lock = FR_MUTEX_INIT};
    fr__list_clear(&device->listeners);
    if (fr__is_interpreter(device))
        fr__copy_string(device->name, sizeof device->name, backend->name);
    else
        snprintf(device->name, sizeof device->name, "%s:%d", backend->name, index);
    return device;
}

void fr__device_publish(fr_device_state *device)
{
    if (!fr__is_interpreter(device)) fr__outrank_library_handlers();
    fr__log("opened %s: %s", device->name, device->capabilities.description);
    device->next = devices;
    while (!atomic_compare_exchange_weak(&devices, &device->next, device)) {
    }
}

/* On any thread of the driver's. */
static void announce_notice(void *listener, const char *text)
{
    fr_device_state *device = listener;
    fr_error *error =
        fr__error(FR_ERROR_DEVICE, "on %s: the driver reports: %.2000s", device->name, text);
    fr__log("%s", error->message);
    fr__device_announce(device, error, false);
    fr__error_release(error);
}

static fr_error *add_device(const fr_backend *backend, int index, fr_device_state **opened)
{
    FR_TRY(fr__check_capability_switch());
    fr_device_state *device = fr__device_new(backend, index);
    if (!device) return fr__no_memory();
    fr_error *error = backend->open(index, &device->context, &device->capabilities);
    if (error) {
        fr__free(device);
        return error;
    }
    fr__limit_capabilities(&device->capabilities);
    if (backend->listen) backend->listen(device->context, announce_notice, device);
    fr__device_publish(device);
    *opened = device;
    return NULL;
}

void fr__begin_opening(const fr_backend *backend)
{
    fr__lock(&opening[row_of(backend)]);
}

void fr__end_opening(const fr_backend *backend)
{
    fr__unlock(&opening[row_of(backend)]);
}

static fr_device_state *find_device(const fr_backend *backend, int index)
{
    fr_device_state *device = devices;
    while (device && (device->backend != backend || device->index != index))
        device = device->next;
    return device;
}

static fr_error *open_device(const fr_backend *backend, int index, fr_device_state **opened)
{
    fr__begin_opening(backend);
    fr_device_state *device = find_device(backend, index);
    fr_error *error = device ? fr__device_failure(device) : add_device(backend, index, &device);
    if (!error && !device->default_stream)
        error = fr__stream_acquire(device, NULL, &device->default_stream);
    fr__end_opening(backend);
    *opened = error ? NULL : device;
    return error;
}

static const fr_backend *backend_named(const char *name, size_t length)
{
    for (size_t row = 0; row < fr__backend_count; row++) {
        const char *known = fr__backends[row]->name;
        if (strlen(known) == length && memcmp(known, name, length) == 0) return fr__backends[row];
    }
    return NULL;
}

static fr_error *count_devices(const fr_backend *backend, int *count)
{
    FR_TRY(fr__use_backend(backend));
    return backend->count_devices(count);
}

fr_error *fr__count_devices(const char *name, int *count)
{
    const fr_backend *backend = backend_named(name, strlen(name));
    if (backend) return count_devices(backend, count);
    return fr__error(FR_ERROR_ARGUMENT, "\"%.64s\" is not cpu, cuda or opencl", name);
}

static int first_gpu_or_zero(const fr_backend *backend, int count)
{
    for (int index = 0; index < count; index++)
        if (backend->is_gpu(index)) return index;
    return 0;
}

static fr_error *open_named(const char *name, fr_device_state **device)
{
    size_t length = strcspn(name, ":");
    const fr_backend *backend = backend_named(name, length);
    int index = name[length] ? (int)fr__parse_digits(name + length + 1, MAX_INDEX_DIGITS) : 0;
    int count = 0;
    if (!backend || index < 0)
        return fr__error(FR_ERROR_ARGUMENT, "the names are cpu, cuda, cuda:N, opencl and opencl:N");
    FR_TRY(count_devices(backend, &count));
    *device = find_device(backend, index);
    if (*device && (*device)->tenure == FR_ATTACHED) return NULL;
    if (index >= count)
        return fr__error(FR_ERROR_UNAVAILABLE, "%s has %d device%s, numbered from 0", backend->name,
                         count, count == 1 ? "" : "s");
    return open_device(backend, name[length] ? index : first_gpu_or_zero(backend, count), device);
}

fr_error *fr__device_named(const char *name, fr_device_state **device)
{
    return fr__error_within(open_named(name, device), "cannot open the device \"%.64s\"", name);
}

static void log_passed_over(const fr_backend *backend, fr_error *error)
{
    if (error) fr__log("passing over %s: %s", backend->name, error->message);
    fr__error_release(error);
}

static fr_device_state *first_working_gpu(void)
{
    fr_device_state *device = NULL;
    for (size_t row = 0; row < fr__backend_count && !device; row++) {
        const fr_backend *backend = fr__backends[row];
        int count = 0;
        if (backend->may_have_gpu && !backend->may_have_gpu())
            fr__log("passing over %s: the system shows no GPU", backend->name);
        else
            log_passed_over(backend, count_devices(backend, &count));
        for (int index = 0; index < count && !device; index++)
            if (backend->is_gpu(index))
                log_passed_over(backend, open_device(backend, index, &device));
    }
    return device;
}

fr_error *fr__default_device(fr_device_state **device)
{
    *device = default_device;
    if (*device) return NULL;
    const char *name = fr__getenv("FERRULE_DEVICE");
    fr_device_state *chosen = name ? NULL : first_working_gpu();
    if (name) FR_TRY(fr__error_within(fr__device_named(name, &chosen), "FERRULE_DEVICE"));
    if (!chosen) FR_TRY(fr__device_named("cpu", &chosen));
    if (atomic_compare_exchange_strong(&default_device, device, chosen)) {
        fr__log("the default device is %s, %s", chosen->name,
                name                         ? "as FERRULE_DEVICE asks"
                : fr__is_interpreter(chosen) ? "since no GPU works"
                                             : "the first GPU that works");
        *device = chosen;
    }
    return NULL;
}
