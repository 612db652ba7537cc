/* Finding devices, which are numbered across platforms in the loader's order, and opening them. */
#include "backend/opencl/opencl.h"
#include "base/memory.h"
#include "base/signals.h"
#include "base/stack.h"
#include "base/system.h"
#include "ir/custom.h"

#include <stdio.h>

enum {
    MOST_PLATFORMS = 32,
    MOST_DEVICES = 128,
    /* A driver may refuse a kernel groups as large as its device's. NVIDIA's promises no more than
     * this for any kernel. */
    MOST_GROUP_SIZE = 256,
};

typedef struct {
    fr_cl_platform platform;
    fr_cl_device device;
} listed_device;

/* Never changed once `is_complete`. */
static struct {
    fr_mutex lock;
    bool is_complete;
    fr_cl_platform platforms[MOST_PLATFORMS];
    uint32_t platform_count;
    listed_device devices[MOST_DEVICES];
    int device_count;
} listing = {.lock = FR_MUTEX_INIT};

/* A platform whose devices cannot be listed must not hide the others'. */
static void list_platform(fr_cl_platform platform)
{
    uint64_t types = FR_CL_DEVICE_TYPE_CPU | FR_CL_DEVICE_TYPE_GPU | FR_CL_DEVICE_TYPE_ACCELERATOR;
    fr_cl_device devices[MOST_DEVICES];
    uint32_t count = 0;
    int32_t code = fr__cl.GetDeviceIDs(platform, types, MOST_DEVICES, devices, &count);
    if (code != FR_CL_SUCCESS) {
        fr__log("opencl: skipping a platform, as clGetDeviceIDs gave %d", code);
        return;
    }
    for (uint32_t i = 0; i < count && listing.device_count < MOST_DEVICES; i++)
        listing.devices[listing.device_count++] = (listed_device){platform, devices[i]};
}

static fr_error *list_platforms(void *unused)
{
    (void)unused;
    FR_TRY(fr__cl_load());
    uint32_t count = 0;
    int32_t code = fr__cl.GetPlatformIDs(MOST_PLATFORMS, listing.platforms, &count);
    if (code == FR_CL_PLATFORM_NOT_FOUND_KHR)
        count = 0;
    else
        FR_TRY(fr__cl_check(code, "clGetPlatformIDs", FR_ERROR_UNAVAILABLE));
    listing.platform_count = (uint32_t)fr__lesser(count, MOST_PLATFORMS);
    for (uint32_t i = 0; i < listing.platform_count; i++)
        list_platform(listing.platforms[i]);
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
    return fr__error(FR_ERROR_UNAVAILABLE,
                     "%s; install your GPU vendor's OpenCL driver (nvidia-opencl-icd, "
                     "intel-opencl-icd, mesa-opencl-icd), or pocl-opencl-icd for the processor",
                     listing.platform_count ? "no OpenCL driver found a device"
                                            : "the OpenCL loader found no driver");
}

/* A query that fails gives 0 or an empty text, which every caller treats as the least capable. */
#define DEVICE_FACT(type, device, name) \
    (*(type *)device_fact(device, name, &(type){0}, sizeof(type)))

static void *device_fact(fr_cl_device device, uint32_t name, void *answer, size_t size)
{
    fr__cl.GetDeviceInfo(device, name, size, answer, NULL);
    return answer;
}

static void append_device_text(fr_cl_device device, uint32_t name, fr_text *text)
{
    size_t size = 0;
    if (fr__cl.GetDeviceInfo(device, name, 0, NULL, &size) != FR_CL_SUCCESS) return;
    char *answer = fr__alloc_zeroed(size + 1, 1);
    if (answer)
        fr__text_printf(text, "%s", (char *)device_fact(device, name, answer, size));
    else
        text->failed = true;
    fr__free(answer);
}

static void append_platform_text(fr_cl_platform platform, uint32_t name, fr_text *text)
{
    char answer[512] = "";
    fr__cl.GetPlatformInfo(platform, name, sizeof answer - 1, answer, NULL);
    fr__text_printf(text, "%s", answer);
}

fr_error *fr__opencl_probe(fr_text *description)
{
    FR_TRY(list_devices());
    for (uint32_t i = 0; i < listing.platform_count; i++) {
        if (i > 0) fr__text_printf(description, "; ");
        append_platform_text(listing.platforms[i], FR_CL_PLATFORM_VERSION, description);
    }
    return NULL;
}

fr_error *fr__opencl_count_devices(int *count)
{
    fr_error *error = list_devices();
    *count = error ? 0 : listing.device_count;
    return error;
}

/* A simulator claims to be of every type. */
static bool is_gpu(fr_cl_device device)
{
    uint64_t type = DEVICE_FACT(uint64_t, device, FR_CL_DEVICE_TYPE);
    return (type & FR_CL_DEVICE_TYPE_GPU) && !(type & FR_CL_DEVICE_TYPE_CPU);
}

bool fr__opencl_is_gpu(int index)
{
    return is_gpu(listing.devices[index].device);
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

typedef struct {
    fr_text name, version, driver, extensions, platform, platform_version;
} device_texts;

static bool read_texts(listed_device listed, device_texts *t)
{
    append_device_text(listed.device, FR_CL_DEVICE_NAME, &t->name);
    append_device_text(listed.device, FR_CL_DEVICE_VERSION, &t->version);
    append_device_text(listed.device, FR_CL_DRIVER_VERSION, &t->driver);
    append_device_text(listed.device, FR_CL_DEVICE_EXTENSIONS, &t->extensions);
    append_platform_text(listed.platform, FR_CL_PLATFORM_NAME, &t->platform);
    append_platform_text(listed.platform, FR_CL_PLATFORM_VERSION, &t->platform_version);
    return !(t->name.failed || t->version.failed || t->driver.failed || t->extensions.failed ||
             t->platform.failed || t->platform_version.failed);
}

static void free_texts(device_texts *t)
{
    fr__text_free(&t->name);
    fr__text_free(&t->version);
    fr__text_free(&t->driver);
    fr__text_free(&t->extensions);
    fr__text_free(&t->platform);
    fr__text_free(&t->platform_version);
}

static bool mentions(const fr_text *text, const char *words)
{
    return strstr(fr__text_string(text), words) != NULL;
}

static bool is_oclgrind(const device_texts *t)
{
    return mentions(&t->platform, "Oclgrind");
}

static bool is_pocl(const device_texts *t)
{
    return mentions(&t->platform, "Portable Computing Language");
}

static fr_error *check_usable(fr_cl_device device, const device_texts *t)
{
    const char *name = fr__text_string(&t->name);
    if (mentions(&t->version, "OpenCL 1.0") || mentions(&t->version, "OpenCL 1.1"))
        return fr__error(FR_ERROR_UNSUPPORTED, "%s has %s, and Ferrule needs 1.2 or later", name,
                         fr__text_string(&t->version));
    if (!DEVICE_FACT(uint32_t, device, FR_CL_DEVICE_AVAILABLE))
        return fr__error(FR_ERROR_UNAVAILABLE, "the OpenCL driver says that %s is unavailable",
                         name);
    if (!DEVICE_FACT(uint32_t, device, FR_CL_DEVICE_COMPILER_AVAILABLE))
        return fr__error(FR_ERROR_UNSUPPORTED, "the OpenCL driver for %s has no compiler", name);
    return NULL;
}

/* Without -w, drivers built on Clang count their warnings on standard error. */
static const char *choose_build_options(fr_cl_device device, const device_texts *t)
{
    /* Oclgrind cannot run some of what its own optimiser makes, such as llvm.abs. */
    if (is_oclgrind(t)) return "-w -cl-opt-disable";
    uint64_t config = DEVICE_FACT(uint64_t, device, FR_CL_DEVICE_SINGLE_FP_CONFIG);
    if (config & FR_CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
        return "-w -cl-fp32-correctly-rounded-divide-sqrt";
    fr__log("opencl: %s does not promise correctly rounded float32 division and square roots",
            fr__text_string(&t->name));
    return "-w";
}

static uint32_t largest_group(const fr_opencl_context *c)
{
    size_t items = DEVICE_FACT(size_t, c->device, FR_CL_DEVICE_MAX_WORK_GROUP_SIZE);
    if (c->longest_sides[0] < items) items = c->longest_sides[0];
    return items > FR_MAX_GROUP_ITEMS ? FR_MAX_GROUP_ITEMS : items ? (uint32_t)items : 1;
}

/* The major compute capability of a device under NVIDIA's own driver, which takes PTX; else 0. */
static uint32_t nvidia_generation(fr_cl_device device, const device_texts *t)
{
    if (!mentions(&t->platform, "NVIDIA CUDA")) return 0;
    return DEVICE_FACT(uint32_t, device, FR_CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV);
}

static void describe(const fr_opencl_context *c, const device_texts *t, fr_capabilities *out)
{
    size_t argument_bytes = DEVICE_FACT(size_t, c->device, FR_CL_DEVICE_MAX_PARAMETER_SIZE);
    uint32_t nvidia = nvidia_generation(c->device, t);
    *out = (fr_capabilities){
        .is_gpu = c->is_gpu,
        .has_float64 = c->has_float64,
        .has_atomics64 = mentions(&t->extensions, "cl_khr_int64_base_atomics"),
        .has_narrow_floats = nvidia >= 8,
        /* PoCL's threads take runs of groups in order. */
        .starts_groups_in_order = nvidia >= 7 || (is_pocl(t) && !c->is_gpu),
        .compile_stalls_driver = nvidia,
        .load_stalls_driver = nvidia,
        .subgroup_size = nvidia >= 7 ? 32 : 0,
        .compute_units = DEVICE_FACT(uint32_t, c->device, FR_CL_DEVICE_MAX_COMPUTE_UNITS),
        .max_group_size = (uint32_t)fr__floor_pow2(fr__lesser(largest_group(c), MOST_GROUP_SIZE)),
        .max_custom_group_size = largest_group(c),
        .max_arguments = (uint32_t)fr__lesser((int64_t)(argument_bytes / 8), FR_MAX_ARGUMENTS),
        .local_memory_bytes = c->local_bytes,
        .constant_memory_bytes =
            DEVICE_FACT(uint64_t, c->device, FR_CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE),
        /* PoCL runs a group on the stack of one of its threads. The rest is for what its compiler
         * adds, as by unrolling. */
        .group_stack_bytes = is_pocl(t) && !c->is_gpu ? fr__default_stack_bytes() / 4 * 3 : 0,
        .memory_bytes = DEVICE_FACT(uint64_t, c->device, FR_CL_DEVICE_GLOBAL_MEM_SIZE),
        .max_allocation_bytes = DEVICE_FACT(uint64_t, c->device, FR_CL_DEVICE_MAX_MEM_ALLOC_SIZE),
    };
    const char *name = fr__text_string(&t->name);
    snprintf(out->description, sizeof out->description, "%.80s (%.40s)", name,
             fr__text_string(&t->platform));
    snprintf(out->compiler_identity, sizeof out->compiler_identity,
             "opencl|%.80s|%.100s|%.80s|%.160s|%.60s", name, fr__text_string(&t->version),
             fr__text_string(&t->driver), fr__text_string(&t->platform_version), c->build_options);
}

static void pass_on_notice(const char *text, const void *details, size_t bytes, void *context)
{
    (void)details;
    (void)bytes;
    const fr_opencl_context *c = context;
    fr_notify *notify = c ? c->notify : NULL; /* Oclgrind passes no context. */
    if (notify) notify(c->listener, text ? text : "an error");
}

void fr__opencl_listen(void *context, fr_notify *notify, void *listener)
{
    fr_opencl_context *c = context;
    c->listener = listener;
    c->notify = notify;
}

typedef struct {
    fr_cl_platform platform;
    fr_opencl_context *context;
} opening;

static fr_error *create_context(void *argument)
{
    const opening *o = argument;
    fr_opencl_context *c = o->context;
    const intptr_t properties[] = {FR_CL_CONTEXT_PLATFORM, (intptr_t)o->platform, 0};
    int32_t code;
    if (c->is_adopted) {
        FR_TRY(
            fr__cl_check(fr__cl.RetainContext(c->context), "clRetainContext", FR_ERROR_ARGUMENT));
    } else {
        c->context = fr__cl.CreateContext(properties, 1, &c->device, pass_on_notice, c, &code);
        FR_TRY(fr__cl_check(code, "clCreateContext", FR_ERROR_UNAVAILABLE));
    }
    c->allocation_queue = fr__cl.CreateCommandQueue(c->context, c->device, 0, &code);
    if (code != FR_CL_SUCCESS) fr__cl.ReleaseContext(c->context);
    return fr__cl_check(code, "clCreateCommandQueue", FR_ERROR_UNAVAILABLE);
}

/* For a part of a device, which is not listed, the first of its platform. */
static int index_of(listed_device wanted)
{
    int index = 0;
    for (int i = listing.device_count - 1; i >= 0; i--) {
        if (listing.devices[i].device == wanted.device) return i;
        if (listing.devices[i].platform == wanted.platform) index = i;
    }
    return index;
}

/* Behind a loader, a platform begins with the address of its driver's table of functions. */
static const void *function_of_driver(fr_cl_platform platform)
{
    enum { GET_PLATFORM_INFO = 1 };
    const void *const *table = NULL, *function = NULL;
    if (fr__peek(platform, &table, sizeof table) && table)
        fr__peek(table + GET_PLATFORM_INFO, &function, sizeof function);
    return function;
}

static fr_error *prepare_context(listed_device listed, fr_cl_context foreign, const device_texts *t,
                                 fr_opencl_context *c)
{
    FR_TRY(check_usable(listed.device, t));
    *c = (fr_opencl_context){
        .device = listed.device,
        .context = foreign,
        .build_options = choose_build_options(listed.device, t),
        .is_gpu = is_gpu(listed.device),
        .has_float64 = mentions(&t->extensions, "cl_khr_fp64"),
        .has_host_memory = DEVICE_FACT(uint32_t, listed.device, FR_CL_DEVICE_HOST_UNIFIED_MEMORY),
        .is_adopted = foreign,
        .local_bytes = DEVICE_FACT(uint64_t, listed.device, FR_CL_DEVICE_LOCAL_MEM_SIZE),
        .listed_index = index_of(listed),
        .source_is_binary = is_pocl(t),
        .takes_turns = is_oclgrind(t),
        .turn = FR_MUTEX_INIT,
        .spares_lock = FR_MUTEX_INIT,
    };
    device_fact(listed.device, FR_CL_DEVICE_MAX_WORK_ITEM_SIZES, c->longest_sides,
                sizeof c->longest_sides);
    FR_TRY(fr__helper_setting_init(&c->helper, (void *)fr__cl.GetPlatformIDs,
                                   function_of_driver(listed.platform)));
    return fr__call_keeping_handlers(create_context, &(opening){listed.platform, c});
}

/* Makes a context, unless there is a `foreign` one. */
static fr_error *open_device(listed_device listed, fr_cl_context foreign, void **context,
                             fr_capabilities *capabilities)
{
    fr_opencl_context *c = fr__alloc_zeroed(1, sizeof *c);
    if (!c) return fr__no_memory();
    device_texts texts = {0};
    fr_error *error =
        read_texts(listed, &texts) ? prepare_context(listed, foreign, &texts, c) : fr__no_memory();
    if (error) {
        fr__helper_setting_free(&c->helper);
        fr__free(c);
    } else {
        describe(c, &texts, capabilities);
        memcpy(c->identity, capabilities->compiler_identity, sizeof c->identity);
        *context = c;
    }
    free_texts(&texts);
    return error;
}

fr_error *fr__opencl_open(int index, void **context, fr_capabilities *capabilities)
{
    *context = NULL;
    FR_TRY(list_devices());
    if (index < 0 || index >= listing.device_count)
        return fr__error(FR_ERROR_UNAVAILABLE, "there is no OpenCL device %d; the drivers found %d",
                         index, listing.device_count);
    return open_device(listing.devices[index], NULL, context, capabilities);
}

fr_error *fr__opencl_open_foreign(fr_cl_context foreign, fr_cl_device device, void **context,
                                  fr_capabilities *capabilities)
{
    fr_cl_platform platform = DEVICE_FACT(fr_cl_platform, device, FR_CL_DEVICE_PLATFORM);
    return open_device((listed_device){platform, device}, foreign, context, capabilities);
}

void fr__opencl_close(void *context)
{
    fr_opencl_context *c = context;
    fr__opencl_discard_spares(c);
    fr__opencl_release_queue(&(fr_opencl_queue){c, .queue = c->allocation_queue});
    fr__cl.ReleaseContext(c->context);
    fr__helper_setting_free(&c->helper);
    fr__free(c);
}
