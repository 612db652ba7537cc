#include "runtime/kernel.h"

#include "backend/disk_cache.h"
#include "backend/users_kernel.h"
#include "base/fault.h"
#include "base/hash.h"
#include "base/lifecycle.h"
#include "base/memory.h"
#include "base/system.h"
#include "base/trace.h"
#include "runtime/capabilities.h"
#include "runtime/pool.h"

/* A kernel counts once more for each BYTES_A_KERNEL of its IR, so that the cache's memory is
 * bounded too. */
enum { MAX_KERNELS = 4096, BYTES_A_KERNEL = 32 << 10, MAX_BUILD_THREADS = 16 };

static bool is_same_ir(const fr_ir *a, const fr_ir *b)
{
    return a->count == b->count && a->group_size == b->group_size &&
           a->argument_count == b->argument_count && a->members == b->members &&
           a->groups_a_unit == b->groups_a_unit && a->settled == b->settled && a->form == b->form &&
           memcmp(a->group_shape, b->group_shape, sizeof a->group_shape) == 0 &&
           a->data.length == b->data.length &&
           memcmp(fr__text_string(&a->data), fr__text_string(&b->data), a->data.length) == 0 &&
           memcmp(a->code, b->code, a->count * sizeof *a->code) == 0;
}

static size_t weight_of(const fr_ir *ir)
{
    return 1 + (ir->count * sizeof *ir->code + ir->data.length) / BYTES_A_KERNEL;
}

/* Under the device's lock. */
static fr_kernel_state *detach_unused(fr_device_state *device, bool also_built)
{
    fr_kernel_state *detached = NULL;
    device->kernels_held = device->kernels_added = 0;
    for (size_t i = 0; i < FR_KERNEL_BUCKETS; i++) {
        for (fr_kernel_state **link = &device->kernels[i]; *link;) {
            fr_kernel_state *kernel = *link;
            bool is_held = kernel->refs > 0;
            if (is_held) device->kernels_held += weight_of(&kernel->ir);
            if (is_held || (kernel->loaded && !also_built)) {
                link = &kernel->next;
                continue;
            }
            *link = kernel->next;
            kernel->next = detached;
            detached = kernel;
            device->kernel_count -= weight_of(&kernel->ir);
        }
    }
    return detached;
}

static void free_kernels(fr_kernel_state *kernel)
{
    for (fr_kernel_state *next; kernel; kernel = next) {
        const fr_device_state *device = kernel->device;
        if (kernel->loaded && !device->failure)
            device->backend->unload(device->context, kernel->loaded);
        fr__kernel_release(kernel->sketched);
        fr__ir_free(&kernel->ir);
        next = kernel->next;
        fr__free(kernel);
    }
}

/* Building makes room, but explaining and recording add kernels too. They may not wait for the
 * device, so they drop only what was never built. Call under the device's lock. */
static fr_kernel_state *detach_unbuilt_if_many(fr_device_state *device)
{
    bool has_many = device->kernels_added > MAX_KERNELS + device->kernels_held;
    return has_many && !device->failure ? detach_unused(device, false) : NULL;
}

fr_error *fr__kernel_acquire(fr_device_state *device, fr_ir *ir, fr_kernel_state **acquired)
{
    uint64_t hash = fr__hash_bytes(ir->group_size, ir->code, ir->count * sizeof *ir->code);
    if (ir->data.length) hash = fr__hash_bytes(hash, ir->data.data, ir->data.length);
    fr_kernel_state **bucket = &device->kernels[hash % FR_KERNEL_BUCKETS];
    fr__lock(&device->lock);
    fr_kernel_state *kernel = *bucket;
    while (kernel && (kernel->hash != hash || !is_same_ir(&kernel->ir, ir)))
        kernel = kernel->next;
    if (!kernel && (kernel = fr__alloc(sizeof *kernel))) {
        *kernel = (fr_kernel_state){device, *ir, hash, *bucket, .building = FR_MUTEX_INIT};
        *ir = (fr_ir){0};
        *bucket = kernel;
        device->kernel_count += weight_of(&kernel->ir);
        device->kernels_added += weight_of(&kernel->ir);
    }
    if (kernel) kernel->refs++;
    fr_kernel_state *unbuilt = detach_unbuilt_if_many(device);
    fr__unlock(&device->lock);
    free_kernels(unbuilt);
    fr__ir_free(ir);
    *acquired = kernel;
    return kernel ? NULL : fr__no_memory();
}

void fr__kernel_release(fr_kernel_state *kernel)
{
    if (kernel) kernel->refs--;
}

fr_kernel_state *fr__kernel_sketched(const fr_kernel_state *sketch)
{
    fr_kernel_state *kernel = sketch->sketched;
    if (kernel) kernel->refs++;
    return kernel;
}

void fr__kernel_set_sketched(fr_kernel_state *sketch, fr_kernel_state *kernel)
{
    fr_kernel_state *none = NULL;
    if (atomic_compare_exchange_strong(&sketch->sketched, &none, kernel)) kernel->refs++;
}

static void await_launched_work(const fr_device_state *device)
{
    for (fr_stream_state *stream = device->streams; stream; stream = stream->next)
        fr__error_release(fr__stream_wait(stream, stream->launched));
}

bool fr__kernels_evict(fr_device_state *device, size_t allowance)
{
    fr__lock(&device->lock);
    fr_kernel_state *unused = device->kernel_count > allowance ? detach_unused(device, true) : NULL;
    fr__unlock(&device->lock);
    if (!unused) return false;
    /* Queued jobs hold their kernels, so these can be only in work that is already launched. */
    await_launched_work(device);
    free_kernels(unused);
    return true;
}

/* If most are held, the cache must grow by a share of them before it is searched again. */
static size_t usual_allowance(fr_device_state *device)
{
    fr__lock(&device->lock);
    size_t roomy = device->kernels_held + device->kernels_held / 4;
    fr__unlock(&device->lock);
    return roomy > MAX_KERNELS ? roomy : MAX_KERNELS;
}

/* Where the driver would wait for running kernels with its lock held, that wait is done first. */
static fr_error *load(fr_device_state *device, const fr_ir *ir, const fr_text *binary,
                      void **loaded)
{
    if (device->capabilities.load_stalls_driver) await_launched_work(device);
    fr_error *error = device->backend->load(device->context, ir, binary, loaded);
    if (!fr__pool_relieves(device, error)) return error;
    return device->backend->load(device->context, ir, binary, loaded);
}

static fr_error *compile(fr_device_state *device, const fr_ir *ir, const char *source,
                         fr_text *binary)
{
    bool is_ours = ir->form == FR_IR_LOCKSTEP;
    if (is_ours && device->capabilities.compile_stalls_driver) await_launched_work(device);
    double start = fr__now();
    FR_TRY(is_ours ? device->backend->compile(device->context, source, binary)
                   : device->backend->compile_apart(device->context, ir, source, binary));
    if (binary->failed) return fr__no_memory();
    device->kernels_compiled++;
    fr__trace_end((fr_span){"compile", "compile", device->name, .start = start});
    fr__log("compiled a kernel for %s in %d ms", device->name, (int)(1e3 * (fr__now() - start)));
    return NULL;
}

static bool follows_hash(const char *source, const char *at)
{
    while (at > source && (at[-1] == ' ' || at[-1] == '\t'))
        at--;
    return at > source && at[-1] == '#';
}

/* Such a file may change while the source stays the same. A macro may name one too. */
static bool includes_own_file(const char *source)
{
    static const char directive[] = "include";
    for (const char *at = source; (at = strstr(at, directive));) {
        bool is_directive = follows_hash(source, at);
        at += strlen(directive);
        const char *name = at + strspn(at, " \t");
        if (*name == '"' || (is_directive && (*name != '<' || name[1] == '/'))) return true;
    }
    return false;
}

/* The key is the compiler's identity, a user's kernel's form and name, then the source. */
static fr_error *load_or_compile(fr_device_state *device, const fr_ir *ir, const fr_text *key,
                                 const char *source, void **loaded)
{
    fr_text binary = {0};
    bool is_loaded = false;
    if (fr__disk_cache_get(key, &binary) && !binary.failed) {
        fr_error *refusal = load(device, ir, &binary, loaded);
        if (refusal) fr__log("%s refused a cached kernel: %s", device->name, refusal->message);
        is_loaded = !refusal;
        fr__error_release(refusal);
    }
    fr__text_free(&binary);
    if (is_loaded) return NULL;

    fr_error *error = compile(device, ir, source, &binary);
    if (!error) error = load(device, ir, &binary, loaded);
    if (!error && !(ir->form == FR_IR_NATIVE && includes_own_file(source)))
        fr__disk_cache_put(key, &binary);
    fr__text_free(&binary);
    return error;
}

static fr_error *emit_and_load(fr_device_state *device, const fr_ir *ir, void **loaded)
{
    fr_text key = {0};
    fr__text_printf(&key, "%s\n", device->capabilities.compiler_identity);
    if (ir->form != FR_IR_LOCKSTEP)
        fr__text_printf(&key, "form %d of %s\n", ir->form, fr__entry_name(ir));
    size_t source_start = key.length;
    device->backend->emit(device->context, ir, &key);
    fr_error *error = key.failed
                          ? fr__no_memory()
                          : load_or_compile(device, ir, &key, key.data + source_start, loaded);
    fr__text_free(&key);
    return error;
}

static fr_error *build_for_gpu(fr_device_state *device, const fr_ir *ir, void **loaded)
{
    if (ir->form != FR_IR_LOCKSTEP) {
        FR_TRY(fr__ir_verify(ir));
        return emit_and_load(device, ir, loaded);
    }
    fr_ir prepared;
    FR_TRY(fr__ir_prepare_for_gpu(ir, device->capabilities.subgroup_size, &prepared));
    fr_error *error = emit_and_load(device, &prepared, loaded);
    fr__ir_free(&prepared);
    return error;
}

static fr_error *build(fr_device_state *device, const fr_ir *ir, void **loaded)
{
    if (fr__fault(FR_FAULT_COMPILE)) return fr__error(FR_ERROR_COMPILE, "injected fault");
    FR_TRY(fr__check_kernel(&device->capabilities, ir));
    if (fr__is_interpreter(device)) {
        FR_TRY(fr__ir_verify(ir)); /* Preparing for a GPU does this itself. */
        FR_TRY(device->backend->load(device->context, ir, NULL, loaded));
        device->kernels_compiled++;
        return NULL;
    }
    FR_TRY(fr__enter_vendor_code());
    fr_error *error = build_for_gpu(device, ir, loaded);
    fr__leave_vendor_code();
    return error;
}

static fr_error *build_once(fr_kernel_state *kernel)
{
    fr__lock(&kernel->building);
    void *loaded = kernel->loaded;
    double start = loaded ? 0 : fr__trace_begin();
    fr_error *error = loaded ? NULL : build(kernel->device, &kernel->ir, &loaded);
    fr__trace_end((fr_span){"compile", "build a kernel", kernel->device->name, .start = start});
    if (!error) kernel->loaded = loaded;
    fr__unlock(&kernel->building);
    return fr__device_error(kernel->device, error);
}

typedef struct {
    fr_kernel_state *const *kernels;
    fr_error **errors;
    size_t count;
    atomic_size_t next;
    atomic_bool has_failure;
} build_list;

static bool is_being_built(fr_kernel_state *kernel)
{
    if (!fr__try_lock(&kernel->building)) return true;
    fr__unlock(&kernel->building);
    return false;
}

/* One thread's part. It passes over what another is building, and stops at a failure of any. */
static void build_some(void *argument)
{
    build_list *list = argument;
    for (size_t i = list->next++; i < list->count && !list->has_failure; i = list->next++) {
        fr_kernel_state *kernel = list->kernels[i];
        if (!kernel || kernel->loaded || list->errors[i] || is_being_built(kernel)) continue;
        if (!fr__begin_background_work()) return; /* At exit, the caller builds the rest. */
        list->errors[i] = build_once(kernel);
        fr__end_background_work();
        if (list->errors[i]) list->has_failure = true;
    }
}

/* A kernel may be listed thousands of times, and a failure may take a minute, so that is passed on
 * to its next place. */
static void build_the_rest(fr_kernel_state *const *kernels, size_t count, fr_error **errors)
{
    for (size_t i = 0; i < count; i++) {
        if (!kernels[i] || kernels[i]->loaded) continue;
        if (!errors[i]) errors[i] = build_once(kernels[i]);
        if (!errors[i]) continue;
        size_t next = i + 1;
        while (next < count && kernels[next] != kernels[i])
            next++;
        if (next < count && !errors[next]) errors[next] = fr__error_retain(errors[i]);
    }
}

void fr__kernels_build(fr_kernel_state *const *kernels, size_t count, fr_error **errors)
{
    fr_device_state *device = NULL;
    int64_t unbuilt = 0;
    for (size_t i = 0; i < count; i++) {
        if (!kernels[i] || kernels[i]->loaded) continue;
        device = kernels[i]->device;
        unbuilt++;
    }
    if (!device) return;
    fr__kernels_evict(device, usual_allowance(device));

    /* During exit, other threads may not enter a vendor's code. */
    if (unbuilt > 1 && !fr__is_interpreter(device) && !fr__has_exit_begun()) {
        build_list list = {kernels, errors, .count = count};
        fr_thread helpers[MAX_BUILD_THREADS];
        int64_t wanted =
            fr__lesser(fr__lesser(unbuilt, fr__processor_count()), MAX_BUILD_THREADS) - 1;
        int started = 0;
        for (int64_t i = 0; i < wanted; i++) {
            fr_error *refusal =
                fr__thread_start("ferrule-build", build_some, &list, &helpers[started]);
            started += !refusal;
            fr__error_release(refusal);
        }
        build_some(&list);
        for (int i = 0; i < started; i++)
            fr__thread_join(helpers[i]);
    }
    build_the_rest(kernels, count, errors);
}

void fr__kernels_unload(fr_device_state *device)
{
    device->generation++;
    for (size_t i = 0; i < FR_KERNEL_BUCKETS; i++) {
        for (fr_kernel_state *kernel = device->kernels[i]; kernel; kernel = kernel->next) {
            if (kernel->loaded) device->backend->unload(device->context, kernel->loaded);
            kernel->loaded = NULL;
        }
    }
}
