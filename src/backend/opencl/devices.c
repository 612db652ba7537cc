/* Describing devices, and opening them. */
#include "backend/opencl/listing.h"
#include "backend/opencl/opencl.h"
#include "base/memory.h"
#include "base/signals.h"
#include "base/stack.h"
#include "base/system.h"
#include "ir/custom.h"

#include <stdio.h>

/* A driver may refuse a kernel groups as large as its device's. NVIDIA's promises no more than this
 * for any kernel. */
enum { MOST_GROUP_SIZE = 256 };

/* Questions about a device. A failed one gives 0 or an empty text, and the device is not opened,
 * since the answers would stand for as long as the process. */
typedef struct {
    fr_listed_device listed;
    fr_text name, version, driver, extensions, platform, platform_version;
    fr_error *error;
} inquiry;

static void note_code(inquiry *q, int32_t code, const char *call)
{
    fr__error_keep_first(&q->error, fr__cl_check(code, call, FR_ERROR_UNAVAILABLE));
}

static bool ask(inquiry *q, uint32_t name, size_t size, void *answer, size_t *needed)
{
    int32_t code = fr__cl.GetDeviceInfo(q->listed.device, name, size, answer, needed);
    note_code(q, code, "clGetDeviceInfo");
    return code == FR_CL_SUCCESS;
}

#define DEVICE_FACT(type, q, name) (*(type *)device_fact(q, name, &(type){0}, sizeof(type)))

static void *device_fact(inquiry *q, uint32_t name, void *answer, size_t size)
{
    ask(q, name, size, answer, NULL);
    return answer;
}

static void keep_text(inquiry *q, const char *answer, fr_text *text)
{
    if (answer) fr__text_printf(text, "%s", answer);
    if (!answer || text->failed) fr__error_keep_first(&q->error, fr__no_memory());
}

static void read_device_text(inquiry *q, uint32_t name, fr_text *text)
{
    size_t size = 0;
    if (!ask(q, name, 0, NULL, &size)) return;
    char *answer = fr__alloc_zeroed(size + 1, 1);
    keep_text(q, answer ? device_fact(q, name, answer, size) : NULL, text);
    fr__free(answer);
}

static void read_platform_text(inquiry *q, uint32_t name, fr_text *text)
{
    char answer[512] = "";
    int32_t code =
        fr__cl.GetPlatformInfo(q->listed.platform, name, sizeof answer - 1, answer, NULL);
    note_code(q, code, "clGetPlatformInfo");
    keep_text(q, answer, text);
}

static void read_texts(inquiry *q)
{
    read_device_text(q, FR_CL_DEVICE_NAME, &q->name);
    read_device_text(q, FR_CL_DEVICE_VERSION, &q->version);
    read_device_text(q, FR_CL_DRIVER_VERSION, &q->driver);
    read_device_text(q, FR_CL_DEVICE_EXTENSIONS, &q->extensions);
    read_platform_text(q, FR_CL_PLATFORM_NAME, &q->platform);
    read_platform_text(q, FR_CL_PLATFORM_VERSION, &q->platform_version);
}

static void free_texts(inquiry *q)
{
    fr__text_free(&q->name);
    fr__text_free(&q->version);
    fr__text_free(&q->driver);
    fr__text_free(&q->extensions);
    fr__text_free(&q->platform);
    fr__text_free(&q->platform_version);
}

static bool mentions(const fr_text *text, const char *words)
{
    return strstr(fr__text_string(text), words) != NULL;
}

static bool is_oclgrind(const inquiry *q)
{
    return mentions(&q->platform, "Oclgrind");
}

static bool is_pocl(const inquiry *q)
{
    return mentions(&q->platform, FR_POCL_NAME);
}

static fr_error *check_usable(inquiry *q)
{
    const char *name = fr__text_string(&q->name);
    if (mentions(&q->version, "OpenCL 1.0") || mentions(&q->version, "OpenCL 1.1"))
        return fr__error(FR_ERROR_UNSUPPORTED, "%s has %s, and Ferrule needs 1.2 or later", name,
                         fr__text_string(&q->version));
    if (!DEVICE_FACT(uint32_t, q, FR_CL_DEVICE_AVAILABLE))
        return fr__error(FR_ERROR_UNAVAILABLE, "the OpenCL driver says that %s is unavailable",
                         name);
    if (!DEVICE_FACT(uint32_t, q, FR_CL_DEVICE_COMPILER_AVAILABLE))
        return fr__error(FR_ERROR_UNSUPPORTED, "the OpenCL driver for %s has no compiler", name);
    return NULL;
}

/* Without -w, drivers built on Clang count their warnings on standard error. */
static const char *choose_build_options(inquiry *q)
{
    /* Oclgrind cannot run some of what its own optimiser makes, such as llvm.abs. */
    if (is_oclgrind(q)) return "-w -cl-opt-disable";
    uint64_t config = DEVICE_FACT(uint64_t, q, FR_CL_DEVICE_SINGLE_FP_CONFIG);
    if (config & FR_CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT)
        return "-w -cl-fp32-correctly-rounded-divide-sqrt";
    fr__log("opencl: %s does not promise correctly rounded float32 division and square roots",
            fr__text_string(&q->name));
    return "-w";
}

static uint32_t largest_group(const fr_opencl_context *c, inquiry *q)
{
    size_t items = DEVICE_FACT(size_t, q, FR_CL_DEVICE_MAX_WORK_GROUP_SIZE);
    if (c->longest_sides[0] < items) items = c->longest_sides[0];
    return items > FR_MAX_GROUP_ITEMS ? FR_MAX_GROUP_ITEMS : items ? (uint32_t)items : 1;
}

/* The major compute capability of a device under NVIDIA's own driver, which takes PTX; else 0. */
static uint32_t nvidia_generation(inquiry *q)
{
    if (!mentions(&q->platform, "NVIDIA CUDA")) return 0;
    return DEVICE_FACT(uint32_t, q, FR_CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV);
}

static void describe(const fr_opencl_context *c, inquiry *q, fr_capabilities *out)
{
    size_t argument_bytes = DEVICE_FACT(size_t, q, FR_CL_DEVICE_MAX_PARAMETER_SIZE);
    uint32_t nvidia = nvidia_generation(q);
    uint32_t group = largest_group(c, q);
    *out = (fr_capabilities){
        .is_gpu = c->is_gpu,
        .has_float64 = c->has_float64,
        .has_atomics64 = mentions(&q->extensions, "cl_khr_int64_base_atomics"),
        .has_narrow_floats = nvidia >= 8,
        /* PoCL's threads take runs of groups in order. */
        .starts_groups_in_order = nvidia >= 7 || c->is_pocl_processor,
        .compile_stalls_driver = nvidia,
        .load_stalls_driver = nvidia,
        .subgroup_size = nvidia >= 7 ? 32 : 0,
        .compute_units = DEVICE_FACT(uint32_t, q, FR_CL_DEVICE_MAX_COMPUTE_UNITS),
        .max_group_size = (uint32_t)fr__floor_pow2(fr__lesser(group, MOST_GROUP_SIZE)),
        .max_custom_group_size = group,
        .max_arguments = (uint32_t)fr__lesser((int64_t)(argument_bytes / 8), FR_MAX_ARGUMENTS),
        .local_memory_bytes = c->local_bytes,
        .constant_memory_bytes = DEVICE_FACT(uint64_t, q, FR_CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE),
        /* PoCL runs a group on the stack of one of its threads. The rest is for what its compiler
         * adds, as by unrolling. */
        .group_stack_bytes = c->is_pocl_processor ? fr__default_stack_bytes() / 4 * 3 : 0,
        .memory_bytes = DEVICE_FACT(uint64_t, q, FR_CL_DEVICE_GLOBAL_MEM_SIZE),
        .max_allocation_bytes = DEVICE_FACT(uint64_t, q, FR_CL_DEVICE_MAX_MEM_ALLOC_SIZE),
    };
    const char *name = fr__text_string(&q->name);
    snprintf(out->description, sizeof out->description, "%.80s (%.40s)", name,
             fr__text_string(&q->platform));
    snprintf(out->compiler_identity, sizeof out->compiler_identity,
             "opencl|%.80s|%.100s|%.80s|%.160s|%.60s", name, fr__text_string(&q->version),
             fr__text_string(&q->driver), fr__text_string(&q->platform_version), c->build_options);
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

/* Behind a loader, a platform begins with the address of its driver's table of functions. */
static const void *function_of_driver(fr_cl_platform platform)
{
    enum { GET_PLATFORM_INFO = 1 };
    const void *const *table = NULL, *function = NULL;
    if (fr__peek(platform, &table, sizeof table) && table)
        fr__peek(table + GET_PLATFORM_INFO, &function, sizeof function);
    return function;
}

/* The question is deprecated, so a driver need not answer. */
static bool has_host_memory(inquiry *q)
{
    uint32_t answer = 0;
    int32_t code = fr__cl.GetDeviceInfo(q->listed.device, FR_CL_DEVICE_HOST_UNIFIED_MEMORY,
                                        sizeof answer, &answer, NULL);
    if (code != FR_CL_INVALID_VALUE) note_code(q, code, "clGetDeviceInfo");
    return answer;
}

static void fill_in_context(inquiry *q, fr_cl_context foreign, fr_opencl_context *c)
{
    bool is_gpu = fr__opencl_is_gpu_type(DEVICE_FACT(uint64_t, q, FR_CL_DEVICE_TYPE));
    *c = (fr_opencl_context){
        .device = q->listed.device,
        .context = foreign,
        .build_options = choose_build_options(q),
        .is_gpu = is_gpu,
        .has_float64 = mentions(&q->extensions, "cl_khr_fp64"),
        .has_host_memory = has_host_memory(q),
        .is_adopted = foreign,
        .is_pocl_processor = is_pocl(q) && !is_gpu,
        .local_bytes = DEVICE_FACT(uint64_t, q, FR_CL_DEVICE_LOCAL_MEM_SIZE),
        .listed_index = fr__opencl_index_of(q->listed),
        .source_is_binary = is_pocl(q),
        .takes_turns = is_oclgrind(q),
        .turn = FR_MUTEX_INIT,
        .spares_lock = FR_MUTEX_INIT,
    };
    device_fact(q, FR_CL_DEVICE_MAX_WORK_ITEM_SIZES, c->longest_sides, sizeof c->longest_sides);
}

static fr_error *prepare_context(inquiry *q, fr_cl_context foreign, fr_opencl_context *c,
                                 fr_capabilities *capabilities)
{
    read_texts(q);
    fr__error_keep_first(&q->error, check_usable(q));
    fill_in_context(q, foreign, c);
    describe(c, q, capabilities);
    FR_TRY(q->error);
    memcpy(c->identity, capabilities->compiler_identity, sizeof c->identity);
    FR_TRY(fr__helper_setting_init(&c->helper, (void *)fr__cl.GetPlatformIDs,
                                   function_of_driver(q->listed.platform)));
    return fr__call_keeping_handlers(create_context, &(opening){q->listed.platform, c});
}

/* Makes a context, unless there is a `foreign` one. */
static fr_error *open_device(fr_listed_device listed, fr_cl_context foreign, void **context,
                             fr_capabilities *capabilities)
{
    fr_opencl_context *c = fr__alloc_zeroed(1, sizeof *c);
    if (!c) return fr__no_memory();
    inquiry q = {.listed = listed};
    fr_error *error = prepare_context(&q, foreign, c, capabilities);
    if (error) {
        fr__helper_setting_free(&c->helper);
        fr__free(c);
    } else {
        *context = c;
    }
    free_texts(&q);
    return error;
}

fr_error *fr__opencl_open(int index, void **context, fr_capabilities *capabilities)
{
    *context = NULL;
    fr_listed_device listed = {0};
    FR_TRY(fr__opencl_listed_device(index, &listed));
    return open_device(listed, NULL, context, capabilities);
}

fr_error *fr__opencl_open_foreign(fr_cl_context foreign, fr_cl_device device, void **context,
                                  fr_capabilities *capabilities)
{
    inquiry q = {.listed.device = device};
    fr_cl_platform platform = DEVICE_FACT(fr_cl_platform, &q, FR_CL_DEVICE_PLATFORM);
    FR_TRY(q.error);
    return open_device((fr_listed_device){platform, device}, foreign, context, capabilities);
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
