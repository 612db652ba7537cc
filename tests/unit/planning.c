/* Plans for many shapes, which are never run: how few kernels they need, and that a kernel found by
 * its sketch is the one that would have been written. */
#include "base/handle.h"
#include "schedule/plan.h"
#include "support/arrays.h"
#include "support/test.h"

#include <math.h>
#include <stdlib.h>

enum { LENGTHS = 200, FAMILY = 20, MAX_KERNELS = 8, MAX_ELEMENTS = 1 << 22 };

static const fr_capabilities large_gpu = {
    .is_gpu = true,
    .has_float64 = true,
    .has_atomics64 = true,
    .starts_groups_in_order = true,
    .compute_units = 132,
    .max_group_size = 1024,
    .subgroup_size = 32,
    .max_arguments = FR_MAX_ARGUMENTS,
    .local_memory_bytes = 48 << 10,
    .memory_bytes = (uint64_t)80 << 30,
    .max_allocation_bytes = (uint64_t)80 << 30,
};

/* One that can be planned for, with a kernel cache of its own. It lasts as long as the process. */
static fr_device_state *new_device(bool is_gpu)
{
    static fr_device_state *devices;
    fr_device_state *cpu, *device = calloc(1, sizeof *device);
    if (!device || fr__device_named("cpu", &cpu)) abort();
    *device = (fr_device_state){is_gpu ? &fr__cuda_backend : cpu->backend, cpu->context,
                                is_gpu ? large_gpu : cpu->capabilities, .next = devices,
                                .lock = FR_MUTEX_INIT};
    if (!is_gpu) device->capabilities.compute_units = 8;
    return devices = device;
}

static fr_plan *plan_for(fr_device_state *device, fr_array x)
{
    fr__lock_handles();
    fr_node *node = fr__handle_object(x.id, FR_HANDLE_ARRAY);
    fr_walk walk;
    fr_signature signature;
    fr_plan *plan;
    if (fr__node_error(node) || fr__walk(&node, 1, &walk) ||
        fr__sign_walk(&walk, node->stream, &signature))
        abort();
    fr__unlock_handles();
    ((fr_signature_head *)signature.bytes)->device = device;
    if (fr__plan_build(&signature, NULL, &plan)) abort();
    return plan;
}

/* Dense data of this shape, `offset` elements into its storage. */
static fr_array data(fr_scope s, fr_ints shape, int64_t offset)
{
    static fr_array storage;
    if (!storage.id) {
        storage =
            fr_zeros(fr_scope_open(FR_DEFAULT_STREAM), FR_SHAPE(MAX_ELEMENTS + 8), FR_FLOAT32);
        CHECK_OK(fr_eval(&storage, 1));
    }
    fr_range range = {offset, offset + test_shape_size(shape), 1};
    return fr_reshape(s, fr_slice(s, storage, &range, 1), shape);
}

static fr_array scaled(fr_scope s, fr_ints shape)
{
    return fr_multiply(s, data(s, shape, 0), fr_float(s, (double)test_shape_size(shape) + 0.5));
}

static fr_array softmax(fr_scope s, fr_array x, int64_t axis)
{
    fr_array e = fr_exp(s, fr_subtract(s, x, fr_max(s, x, FR_AXES(axis), true)));
    return fr_divide(s, e, fr_sum(s, e, FR_AXES(axis), true));
}

static fr_array elementwise(fr_scope s, int64_t n)
{
    return fr_tanh(s, scaled(s, FR_SHAPE(n)));
}

static fr_array total(fr_scope s, int64_t n)
{
    return fr_sum(s, scaled(s, FR_SHAPE(n)), FR_ALL_AXES, false);
}

static fr_array one_softmax(fr_scope s, int64_t n)
{
    return softmax(s, scaled(s, FR_SHAPE(n)), 0);
}

static fr_array row_softmax(fr_scope s, int64_t n)
{
    return softmax(s, scaled(s, FR_SHAPE(12, n)), 1);
}

static fr_array running_total(fr_scope s, int64_t n)
{
    return fr_cumulative_sum(s, scaled(s, FR_SHAPE(n)), 0, false);
}

static fr_array matrix_by_vector(fr_scope s, int64_t n)
{
    return fr_matmul(s, data(s, FR_SHAPE(n, 20), 0), scaled(s, FR_SHAPE(20)));
}

static fr_array vector_by_matrix(fr_scope s, int64_t n)
{
    return fr_matmul(s, scaled(s, FR_SHAPE(n)), data(s, FR_SHAPE(n, 20), 0));
}

static const struct {
    const char *name;
    fr_array (*record)(fr_scope s, int64_t length);
    int width;
    bool splits_often; /* So its longest rows need a further set of kernels. */
} expressions[] = {
    {"elementwise", elementwise, 1, false},
    {"total", total, 1, false},
    {"one_softmax", one_softmax, 1, true},
    {"row_softmax", row_softmax, 12, true},
    {"running_total", running_total, 1, false},
    {"matrix_by_vector", matrix_by_vector, 20, false},
    {"vector_by_matrix", vector_by_matrix, 20, true},
};

/* Only the result is held, as in a language that frees what it no longer names. */
static fr_array recorded_alone(fr_scope kept, int expression, int64_t length)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array result = fr_array_dup(kept, expressions[expression].record(s, length));
    CHECK_OK(fr_scope_close(s));
    return result;
}

/* With a step of 0, the lengths rise by a factor, up to the most that there is room for. */
static int kernels_needed(bool is_gpu, int expression, int64_t first, int64_t step)
{
    fr_device_state *device = new_device(is_gpu);
    const fr_kernel_state *seen[4 * LENGTHS];
    int count = 0;
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    double most = (double)MAX_ELEMENTS / expressions[expression].width - LENGTHS;
    for (int i = 0; i < LENGTHS; i++) {
        int64_t length = step ? first + i * step : i + (int64_t)pow(most, (i + 1.0) / LENGTHS);
        fr_plan *plan = plan_for(device, recorded_alone(s, expression, length));
        for (int j = 0; j < plan->step_count && count < (int)FR_COUNT(seen); j++) {
            int k = 0;
            while (k < count && seen[k] != plan->kernels[j])
                k++;
            if (k == count) seen[count++] = plan->kernels[j];
        }
        fr__plan_release(plan);
    }
    CHECK_OK(fr_scope_close(s));
    return count;
}

static void many_lengths_need_few_kernels(int is_gpu)
{
    static const struct {
        int64_t first, step;
        bool is_wide; /* It crosses from one kernel a call to several, as long rows are split. */
    } ranges[] = {
        {1, 1, false},      {100, 7, false},    {1000, 1, false},
        {100000, 1, false}, {1000, 1001, true}, {0, 0, true},
    };
    for (int i = 0; i < (int)FR_COUNT(expressions); i++) {
        for (size_t r = 0; r < FR_COUNT(ranges); r++) {
            int count = kernels_needed(is_gpu, i, ranges[r].first, ranges[r].step);
            int most =
                ranges[r].is_wide && expressions[i].splits_often ? 2 * MAX_KERNELS : MAX_KERNELS;
            CHECK_THAT(count <= most, "%s, from %d in steps of %d: %d kernels", expressions[i].name,
                       (int)ranges[r].first, (int)ranges[r].step, count);
        }
    }
}

/* Data of this shape in one of several layouts, or an array that is joined from two. */
static fr_array operand(fr_scope s, test_random *random, int layout, int64_t m, int64_t n)
{
    int64_t offset = test_random_int(random, 0, 4), cut = n - test_random_int(random, 0, 4);
    switch (layout) {
    case 0: return data(s, FR_SHAPE(m, n), offset);
    case 1: return fr_matrix_transpose(s, data(s, FR_SHAPE(n, m), 0));
    case 2: return fr_flip(s, fr_exp(s, data(s, FR_SHAPE(m, n), 0)), FR_AXES(1));
    case 3:
        return fr_slice(s, fr_exp(s, data(s, FR_SHAPE(m, n + offset), 0)),
                        (fr_range[]){{0, m, 1}, {offset, n + offset, 1}}, 2);
    case 4:
        return fr_reshape(s, fr_matrix_transpose(s, fr_exp(s, data(s, FR_SHAPE(m, n), 0))),
                          FR_SHAPE(m, n));
    default:
        return fr_concat(
            s, (fr_array[]){data(s, FR_SHAPE(m, cut), 0), data(s, FR_SHAPE(m, n - cut), offset)}, 2,
            1);
    }
}

/* A family has one structure, and extents near the same powers of two, where kernels change. */
static fr_array random_program(fr_scope s, test_random family, test_random *random)
{
    int64_t bits = test_random_int(&family, 10, 21),
            row_bits = test_random_int(&family, 3, bits - 3);
    int64_t m = ((int64_t)1 << row_bits) + test_random_int(random, -4, 4);
    int64_t n = ((int64_t)1 << (bits - row_bits)) + test_random_int(random, -4, 4);
    fr_array x = operand(s, random, (int)test_random_int(&family, 0, 5), m, n);
    int64_t axis = test_random_int(&family, 0, 1);
    switch (test_random_int(&family, 0, 4)) {
    case 0: return fr_add(s, x, data(s, FR_SHAPE(n), 0));
    case 1: return fr_sum(s, x, FR_AXES(axis), true);
    case 2: return fr_argmax(s, x, FR_AXES(axis), true);
    case 3: return fr_cumulative_sum(s, x, axis, false);
    default: return softmax(s, x, axis);
    }
}

/* Returns how many there were. */
static int forget_sketches(fr_device_state *device)
{
    int count = 0;
    for (int i = 0; i < FR_KERNEL_BUCKETS; i++) {
        for (fr_kernel_state *entry = device->kernels[i]; entry; entry = entry->next) {
            count += entry->sketched != NULL;
            entry->sketched = NULL;
        }
    }
    return count;
}

static bool is_same_step(const fr_plan *a, const fr_plan *b, int step)
{
    const fr_ir *x = &a->kernels[step]->ir, *y = &b->kernels[step]->ir;
    const fr_step *p = &a->steps[step], *q = &b->steps[step];
    bool is_same = x->count == y->count && x->group_size == y->group_size &&
                   p->groups == q->groups && p->argument_count == q->argument_count &&
                   memcmp(x->code, y->code, x->count * sizeof *x->code) == 0;
    for (uint32_t i = 0; is_same && i < p->argument_count; i++)
        is_same = p->arguments[i].value == q->arguments[i].value &&
                  p->arguments[i].constant == q->arguments[i].constant;
    return is_same;
}

static bool is_same_plan(const fr_plan *a, const fr_plan *b)
{
    bool is_same = a->step_count == b->step_count && a->region_count == b->region_count &&
                   a->binding_count == b->binding_count;
    for (int i = 0; is_same && i < a->step_count; i++)
        is_same = is_same_step(a, b, i);
    for (int i = 0; is_same && i < a->region_count; i++)
        is_same = a->regions[i].bytes == b->regions[i].bytes;
    return is_same;
}

/* The CPU's tiles have no copies that a sketch could leave out. */
TEST(sketches_find_the_same_kernels)
{
    const char *level = getenv("FERRULE_TEST_LEVEL");
    int programs = level && strcmp(level, "full") == 0 ? 40000 : 3000, sketches_made = 0;
    fr_device_state *warm = new_device(true), *cold = new_device(true);
    test_random random = {1};
    for (int i = 0; i < programs; i++) {
        fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
        fr_array x = random_program(s, (test_random){(uint64_t)i / FAMILY}, &random);
        fr_plan *found = plan_for(warm, x), *written = plan_for(cold, x);
        sketches_made += forget_sketches(cold);
        CHECK_THAT(is_same_plan(found, written), "program %d", i);
        fr__plan_release(found);
        fr__plan_release(written);
        CHECK_OK(fr_scope_close(s));
    }
    int distinct = forget_sketches(warm);
    CHECK_THAT(distinct < sketches_made, "%d sketches, of which %d differ", sketches_made,
               distinct);
}

__attribute__((constructor)) static void register_cases(void)
{
    for (int is_gpu = 0; is_gpu < 2; is_gpu++) {
        const char *device = is_gpu ? "gpu" : "cpu";
        test_register_case("many_lengths_need_few_kernels", device, many_lengths_need_few_kernels,
                           is_gpu);
    }
}
