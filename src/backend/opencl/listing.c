#include "backend/opencl/listing.h"

#include "backend/opencl/opencl.h"
#include "base/headroom.h"
#include "base/system.h"

enum { MOST_PLATFORMS = 32, MOST_DEVICES = 128, MOST_COUNT_DIGITS = 6 };

/* Never changed once `is_complete`, which it is whenever it has a device. */
static struct {
    fr_mutex lock;
    bool is_complete, has_pocl;
    fr_cl_platform platforms[MOST_PLATFORMS];
    uint32_t platform_count;
    fr_listed_device devices[MOST_DEVICES];
    int device_count;
} listing = {.lock = FR_MUTEX_INIT};

/* PoCL starts its threads when it is first asked for devices, and aborts if one is refused. */
static fr_error *check_room_for_pocl(void)
{
    const char *setting = fr__getenv("POCL_CPU_MAX_CU_COUNT");
    if (!setting) setting = fr__getenv("POCL_MAX_PTHREAD_COUNT");
    int count = setting ? (int)fr__parse_digits(setting, MOST_COUNT_DIGITS) : 0;
    if (count <= 0) count = fr__machine_processor_count();
    FR_TRY(fr__opencl_check_address_space());
    if (fr__has_room_for_threads(count)) return NULL;
    return fr__error(FR_ERROR_NO_MEMORY,
                     "the system would refuse PoCL its %d threads; raise the limits on processes "
                     "and memory, or set POCL_MAX_PTHREAD_COUNT",
                     count);
}

static fr_error *list_platform(fr_cl_platform platform)
{
    char name[512] = "";
    FR_TRY(fr__cl_check(
        fr__cl.GetPlatformInfo(platform, FR_CL_PLATFORM_NAME, sizeof name - 1, name, NULL),
        "clGetPlatformInfo", FR_ERROR_UNAVAILABLE));
    if (strstr(name, FR_POCL_NAME)) {
        listing.has_pocl = true;
        FR_TRY(check_room_for_pocl());
    }
    uint64_t types = FR_CL_DEVICE_TYPE_CPU | FR_CL_DEVICE_TYPE_GPU | FR_CL_DEVICE_TYPE_ACCELERATOR;
    fr_cl_device devices[MOST_DEVICES];
    uint32_t count = 0;
    int32_t code = fr__cl.GetDeviceIDs(platform, types, MOST_DEVICES, devices, &count);
    if (code == FR_CL_DEVICE_NOT_FOUND) return NULL;
    FR_TRY(fr__cl_check(code, "clGetDeviceIDs", FR_ERROR_UNAVAILABLE));
    for (uint32_t i = 0; i < count && listing.device_count < MOST_DEVICES; i++)
        listing.devices[listing.device_count++] = (fr_listed_device){platform, devices[i]};
    return NULL;
}

/* Khronos's loader splits these lists where they lie, in the host's environment, by writing a NUL
 * over each colon. The host and its children would see only their first items. */
static int32_t get_platforms_keeping_variables(uint32_t *count)
{
    static const char *const names[] = {"OCL_ICD_FILENAMES", "OPENCL_LAYERS"};
    char *lists[FR_COUNT(names)];
    size_t lengths[FR_COUNT(names)];
    for (size_t i = 0; i < FR_COUNT(names); i++) {
        lists[i] = (char *)fr__getenv(names[i]);
        lengths[i] = lists[i] ? strlen(lists[i]) : 0;
    }
    int32_t code = fr__cl.GetPlatformIDs(MOST_PLATFORMS, listing.platforms, count);
    for (size_t i = 0; i < FR_COUNT(names); i++)
        for (size_t at = 0; at < lengths[i]; at++)
            if (!lists[i][at]) lists[i][at] = ':';
    return code;
}

/* A platform whose devices cannot be listed must not hide the others'. Without any, it is tried
 * again next time. */
static fr_error *list_platforms(void *unused)
{
    (void)unused;
    FR_TRY(fr__opencl_check_address_space());
    FR_TRY(fr__cl_load());
    uint32_t count = 0;
    int32_t code = get_platforms_keeping_variables(&count);
    if (code == FR_CL_PLATFORM_NOT_FOUND_KHR)
        count = 0;
    else
        FR_TRY(fr__cl_check(code, "clGetPlatformIDs", FR_ERROR_UNAVAILABLE));
    listing.platform_count = (uint32_t)fr__lesser(count, MOST_PLATFORMS);
    fr_error *first = NULL;
    for (uint32_t i = 0; i < listing.platform_count; i++) {
        fr_error *error = list_platform(listing.platforms[i]);
        if (error) fr__log("opencl: skipping a platform: %s", error->message);
        fr__error_keep_first(&first, error);
    }
    if (first && listing.device_count == 0) return first;
    fr__error_release(first);
    listing.is_complete = true;
    return NULL;
}

/* PoCL replaces fifteen signal handlers when its devices are first listed. */
static fr_error *list_devices(void)
{
    fr__lock(&listing.lock);
    fr_error *error = listing.is_complete ? NULL : fr__call_keeping_handlers(list_platforms, NULL);
    fr__unlock(&listing.lock);
    if (error || listing.device_count > 0) return error;
    if (listing.has_pocl)
        return fr__error(FR_ERROR_UNAVAILABLE,
                         "no OpenCL driver found a device; PoCL finds none if it cannot make its "
                         "cache folder, so set POCL_CACHE_DIR to one that can be written");
    return fr__error(FR_ERROR_UNAVAILABLE,
                     "%s; install your GPU vendor's OpenCL driver (nvidia-opencl-icd, "
                     "intel-opencl-icd, mesa-opencl-icd), or pocl-opencl-icd for the processor",
                     listing.platform_count ? "no OpenCL driver found a device"
                                            : "the OpenCL loader found no driver");
}

fr_error *fr__opencl_probe(fr_text *description)
{
    FR_TRY(list_devices());
    for (uint32_t i = 0; i < listing.platform_count; i++) {
        char version[512] = "";
        fr__cl.GetPlatformInfo(listing.platforms[i], FR_CL_PLATFORM_VERSION, sizeof version - 1,
                               version, NULL);
        fr__text_printf(description, "%s%s", i > 0 ? "; " : "", version);
    }
    return NULL;
}

fr_error *fr__opencl_count_devices(int *count)
{
    fr_error *error = list_devices();
    *count = error ? 0 : listing.device_count;
    return error;
}

fr_error *fr__opencl_listed_device(int index, fr_listed_device *listed)
{
    FR_TRY(list_devices());
    if (index < 0 || index >= listing.device_count)
        return fr__error(FR_ERROR_UNAVAILABLE, "there is no OpenCL device %d; the drivers found %d",
                         index, listing.device_count);
    *listed = listing.devices[index];
    return NULL;
}

int fr__opencl_index_of(fr_listed_device wanted)
{
    int index = 0;
    for (int i = listing.device_count - 1; i >= 0; i--) {
        if (listing.devices[i].device == wanted.device) return i;
        if (listing.devices[i].platform == wanted.platform) index = i;
    }
    return index;
}

bool fr__opencl_is_gpu(int index)
{
    uint64_t type = 0;
    fr__cl.GetDeviceInfo(listing.devices[index].device, FR_CL_DEVICE_TYPE, sizeof type, &type,
                         NULL);
    return fr__opencl_is_gpu_type(type);
}

/* Under a loader, each object of a platform begins with the address of its driver's functions. A
 * platform and a device that differ there are not laid out so, and nothing can be told. */
bool fr__opencl_may_be_object(const void *pointer)
{
    uintptr_t functions, of_platform, of_device;
    if (!fr__peek(pointer, &functions, sizeof functions)) return false;
    for (int i = 0; i < listing.device_count; i++) {
        memcpy(&of_platform, listing.devices[i].platform, sizeof of_platform);
        memcpy(&of_device, listing.devices[i].device, sizeof of_device);
        if (functions == of_platform || of_platform != of_device) return true;
    }
    return false;
}
