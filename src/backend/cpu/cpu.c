/* The CPU back end: device memory is host memory, and all work is done before its call returns. */
#include "backend/cpu/cpu.h"
#include "backend/mpi/world.h"

#include "backend/cpu/blas.h"
#include "backend/cpu/compiler.h"
#include "backend/cpu/custom/kernel.h"
#include "backend/cpu/lapack.h"
#include "backend/cpu/product.h"
#include "backend/cpu/sort.h"
#include "backend/cpu/tier.h"
#include "base/memory.h"
#include "base/system.h"

#include <inttypes.h>
#include <stdio.h>

void *fr__cpu_context(fr_simd level)
{
    static const fr_loops *const by_level[] = {
        &fr__baseline_loops,
#ifdef __x86_64__
        &fr__avx2_loops,
        &fr__avx512_loops,
#endif
    };
    return (void *)by_level[level];
}

static fr_error *cpu_count_devices(int *count)
{
    *count = 1;
    return NULL;
}

static bool cpu_is_gpu(int index)
{
    (void)index;
    return false;
}

static fr_error *cpu_open(int index, void **context, fr_capabilities *capabilities)
{
    (void)index;
    *context = fr__cpu_context(fr__simd_level());
    const fr_loops *loops = *context;
    int threads = fr__thread_count();
    fr__prepare_tiers();
    *capabilities = (fr_capabilities){
        .compiler_identity = "interpreter",
        .has_float64 = true,
        .has_atomics64 = true,
        .compute_units = (uint32_t)threads,
        .max_group_size = FR_CPU_MAX_GROUP_SIZE,
        .max_custom_group_size = FR_CPU_MAX_GROUP_SIZE,
        .max_arguments = FR_MAX_ARGUMENTS,
        .memory_bytes = fr__physical_memory(),
        .max_allocation_bytes = fr__physical_memory(),
    };
    (void)snprintf(capabilities->description, sizeof capabilities->description,
                   "CPU, %d thread%s, %s", threads, threads == 1 ? "" : "s", loops->name);
    return NULL;
}

/* A queue has no state. */
static fr_error *cpu_open_queue(void *context, void **queue)
{
    *queue = context;
    return NULL;
}

static fr_error *cpu_allocate(void *context, uint64_t bytes, fr_memory *memory)
{
    (void)context;
    *memory = (uintptr_t)fr__alloc_staggered(bytes);
    if (*memory) return NULL;
    return fr__error(FR_ERROR_NO_MEMORY, "the system refused %" PRIu64 " bytes of memory", bytes);
}

static void cpu_free(void *context, fr_memory memory)
{
    (void)context;
    fr__free_staggered(fr__pointer(memory));
}

static fr_error *cpu_write(void *queue, fr_memory to, uint64_t offset, const void *from,
                           size_t bytes)
{
    (void)queue;
    memcpy(fr__pointer(to + offset), from, bytes);
    return NULL;
}

static fr_error *cpu_read(void *queue, fr_memory from, uint64_t offset, void *to, size_t bytes)
{
    (void)queue;
    memcpy(to, fr__pointer(from + offset), bytes);
    return NULL;
}

static fr_error *cpu_copy_out(void *queue, const fr_row_copy *copy)
{
    (void)queue;
    const char *from = fr__pointer(copy->from + copy->from_offset);
    char *to = fr__pointer(copy->to + copy->to_offset);
    for (uint64_t row = 0; row < copy->rows; row++)
        memmove(to + row * copy->pitch, from + row * copy->row_bytes, copy->row_bytes);
    return NULL;
}

static fr_error *cpu_zero(void *queue, fr_memory memory, size_t bytes)
{
    (void)queue;
    memset(fr__pointer(memory), 0, bytes);
    return NULL;
}

static fr_error *cpu_load(void *context, const fr_ir *ir, const fr_text *binary, void **kernel)
{
    (void)binary;
    if (ir->form != FR_IR_LOCKSTEP) return fr__cpu_custom_load(context, ir, kernel);
    fr_program *program;
    FR_TRY(fr__program_decode(ir, context, &program));
    fr_error *error = fr__tier_attach(program, ir);
    if (error) fr__free(program);
    *kernel = error ? NULL : program;
    return error;
}

static bool is_custom(const void *kernel)
{
    return *(const fr_ir_form *)kernel == FR_IR_CUSTOM;
}

static void cpu_unload(void *context, void *kernel)
{
    (void)context;
    if (is_custom(kernel)) {
        fr__cpu_custom_unload(kernel);
        return;
    }
    fr__tier_release(((fr_program *)kernel)->tier);
    fr__free(kernel);
}

static fr_error *cpu_launch(void *queue, void *kernel, uint32_t groups, const uint64_t *arguments)
{
    (void)queue;
    if (is_custom(kernel)) return fr__cpu_custom_launch(kernel, groups, arguments);
    return fr__program_run(kernel, groups, arguments);
}

static fr_error *cpu_synchronize(void *queue)
{
    (void)queue;
    return NULL;
}

static const fr_component components[] = {{"OpenBLAS", fr__blas_probe},
                                          {"C compiler", fr__compiler_probe}};

const fr_backend fr__cpu_backend = {
    .name = "cpu",
    .components = components,
    .component_count = FR_COUNT(components),
    .count_devices = cpu_count_devices,
    .is_gpu = cpu_is_gpu,
    .open = cpu_open,
    .open_queue = cpu_open_queue,
    .allocate = cpu_allocate,
    .free = cpu_free,
    .write = cpu_write,
    .read = cpu_read,
    .copy_out = cpu_copy_out,
    .zero = cpu_zero,
    .load = cpu_load,
    .unload = cpu_unload,
    .launch = cpu_launch,
    .synchronize = cpu_synchronize,
    .can_multiply = fr__cpu_can_multiply,
    .multiply = fr__cpu_multiply,
    .routines[FR_FAMILY_SORT] = &fr__cpu_sort,
    .routines[FR_FAMILY_FACTORISATION] = &fr__lapack_routines,
    .routines[FR_FAMILY_COLLECTIVE] = &fr__collectives,
};
