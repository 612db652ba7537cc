/* Custom kernels, as emitted for OpenCL, or for CUDA if FERRULE_DEVICE says so, against the CPU's
 * interpreter. With FERRULE_TEST_VALUES=0 they need only build and launch. */
#include "backend/backend.h"
#include "ir/custom.h"
#include "ir_samples.h"
#include "runtime/capabilities.h"

#include <math.h>
#include <stdlib.h>

enum { WORD_INPUT = FR_FIXED_WORDS, WORD_OUTPUT = WORD_INPUT + 2, WORDS = WORD_OUTPUT + 2 };
enum { INPUT_BYTES = 4096, SCRATCH_BYTES = 1024, GROUPS = 2 };

static const fr_dtype numbers[] = {FR_INT8,   FR_INT16,  FR_INT32,  FR_INT64,   FR_UINT8,
                                   FR_UINT16, FR_UINT32, FR_UINT64, FR_FLOAT32, FR_FLOAT64};

typedef struct {
    const fr_backend *backend;
    void *context, *queue;
    fr_capabilities can;
} target;

static target cpu, device;

static bool open_target(const fr_backend *backend, target *t)
{
    if (t->queue) return true;
    t->backend = backend;
    fr_error *error = backend->open(0, &t->context, &t->can);
    if (error && error->status == FR_ERROR_UNAVAILABLE) {
        test_skip(error->message);
        fr__error_release(error);
        return false;
    }
    return CHECK_OK(error) && CHECK_OK(backend->open_queue(t->context, &t->queue));
}

static bool is_set_to(const char *variable, const char *value)
{
    const char *setting = getenv(variable);
    return setting && strcmp(setting, value) == 0;
}

static bool have_device(void)
{
    bool is_cuda = is_set_to("FERRULE_DEVICE", "cuda");
    return open_target(is_cuda ? &fr__cuda_backend : &fr__opencl_backend, &device) &&
           open_target(&fr__cpu_backend, &cpu);
}

/* PoCL takes long over all of them. */
static bool has_type(fr_dtype type)
{
    bool is_usual = type == FR_INT32 || type == FR_UINT64 || type == FR_FLOAT32;
    bool tries_all = device.backend == &fr__cuda_backend || is_set_to("FERRULE_TEST_LEVEL", "full");
    return is_usual || (tries_all && (type != FR_FLOAT64 || device.can.has_float64));
}

/* The output is scratch space, then a row of 8-byte cells for each result, with one for each item.
 */
typedef struct {
    fr_ir_builder b;
    uint32_t shape[3];
    fr_value input, output, local_id, id; /* The ids are flat, and int64. */
    int64_t items, rows;
    bool is_approximate; /* Its results are float32, and right to some ulps. */
    fr_text data;
} sample;

static fr_value offset(sample *s, fr_value index, int64_t stride, int64_t start)
{
    return fr__ir_with(&s->b, FR_OP_ADD, fr__ir_with(&s->b, FR_OP_MUL, index, stride), start);
}

static fr_value buffer(sample *s, fr_op kind, uint64_t bits)
{
    return fr__ir_add(&s->b, (fr_instruction){kind, FR_UINT8, .bits = bits});
}

static void begin(sample *s, uint32_t x, uint32_t y, uint32_t z)
{
    *s = (sample){.b = {.is_custom = true, .argument_count = WORDS}, .shape = {x, y, z}};
    s->items = (int64_t)GROUPS * x * y * z;
    s->input = buffer(s, FR_OP_BUFFER, WORD_INPUT);
    s->output = buffer(s, FR_OP_BUFFER, WORD_OUTPUT);
    s->local_id = fr__ir_cast(&s->b, FR_INT64, fr__ir_flat_local_id(&s->b, s->shape));
    fr_value group = fr__ir_cast(&s->b, FR_INT64, fr__ir_id(&s->b, FR_OP_GROUP_ID));
    s->id = fr__ir_binary(&s->b, FR_OP_ADD, offset(s, group, x * y * z, 0), s->local_id);
}

static fr_byte_address at(fr_value memory, fr_value bytes)
{
    return (fr_byte_address){.buffer = memory, .offset = bytes};
}

static fr_value input(sample *s, fr_dtype type, int64_t which)
{
    return fr__ir_read(&s->b, at(s->input, offset(s, s->id, 16, 16 * which)), type, 1);
}

/* NaNs differ in their payloads. */
static void record(sample *s, fr_value x)
{
    fr_ir_builder *b = &s->b;
    fr_dtype type = fr__ir_type(b, x);
    if (fr__is_kind(type, FR_KIND_FLOAT))
        x = fr__ir_select(b, fr__ir_binary(b, FR_OP_EQ, x, x), x, fr__ir_constant(b, type, 1));
    fr_value cell = offset(s, s->id, 8, SCRATCH_BYTES + 8 * s->items * s->rows++);
    fr__ir_write(b, at(s->output, cell), widened_bits(b, x));
}

static fr_error *load(const target *t, const fr_ir *ir, void **kernel)
{
    if (!t->backend->emit) return t->backend->load(t->context, ir, NULL, kernel);
    fr_text source = {0}, binary = {0};
    t->backend->emit(t->context, ir, &source);
    fr_error *error = t->backend->compile_apart(t->context, ir, fr__text_string(&source), &binary);
    if (!error) error = t->backend->load(t->context, ir, &binary, kernel);
    fr__text_free(&source);
    fr__text_free(&binary);
    return error;
}

static bool run(const target *t, const fr_ir *ir, uint64_t *results, size_t bytes)
{
    static uint64_t inputs[INPUT_BYTES / 8];
    for (uint64_t i = 0, seed = 0; i < FR_COUNT(inputs); i++)
        inputs[i] = next_random(&seed);
    const fr_backend *backend = t->backend;
    void *kernel;
    if (!CHECK_OK(load(t, ir, &kernel))) return false;
    uint64_t words[WORDS] = {0, sizeof(fr_report), GROUPS, 1, 1, 0, INPUT_BYTES, 0, bytes};
    const int buffers[] = {FR_WORD_REPORT, WORD_INPUT, WORD_OUTPUT};
    for (size_t i = 0; i < FR_COUNT(buffers); i++) {
        uint64_t *word = &words[buffers[i]];
        if (!CHECK_OK(backend->allocate(t->context, word[1], word))) return false;
        CHECK_OK(backend->zero(t->queue, word[0], word[1]));
    }
    bool ok = CHECK_OK(backend->write(t->queue, words[WORD_INPUT], 0, inputs, INPUT_BYTES)) &&
              CHECK_OK(backend->launch(t->queue, kernel, GROUPS, words)) &&
              CHECK_OK(backend->read(t->queue, words[WORD_OUTPUT], 0, results, bytes));
    for (size_t i = 0; i < FR_COUNT(buffers); i++)
        backend->free(t->context, words[buffers[i]]);
    backend->unload(t->context, kernel);
    return ok;
}

static bool agree(const sample *s, uint64_t got, uint64_t expected)
{
    float x, y;
    memcpy(&x, &got, sizeof x);
    memcpy(&y, &expected, sizeof y);
    return got == expected || (s->is_approximate && fabsf(x - y) <= 1e-5f * (1 + fabsf(y)));
}

static bool finish(sample *s, fr_ir *ir)
{
    bool ok = CHECK_OK(fr__ir_finish(&s->b, (uint32_t)(s->items / GROUPS), ir));
    ir->form = FR_IR_CUSTOM;
    ir->data = s->data;
    memcpy(ir->group_shape, s->shape, sizeof s->shape);
    return ok && CHECK_OK(fr__ir_verify(ir));
}

static void compare(sample *s)
{
    fr_ir ir;
    int64_t first = SCRATCH_BYTES / 8, cells = first + s->rows * s->items;
    uint64_t *got = calloc(2 * (size_t)cells, 8), *expected = got + cells;
    bool has_values = finish(s, &ir) && run(&device, &ir, got, 8 * (size_t)cells) &&
                      !is_set_to("FERRULE_TEST_VALUES", "0") &&
                      CHECK_OK(fr__custom_emulate_subgroups(&ir, false)) &&
                      run(&cpu, &ir, expected, 8 * (size_t)cells);
    for (int64_t i = 0; has_values && i < cells; i++)
        has_values =
            CHECK_THAT(agree(s, got[i], expected[i]), "cell %lld, in row %lld, is %llx, not %llx",
                       (long long)i, (long long)((i - first) / s->items),
                       (unsigned long long)got[i], (unsigned long long)expected[i]);
    free(got);
    fr__ir_free(&ir);
}

/* Of floats, only these costly operations are not left to a maths library. */
static bool is_exact(fr_op op, fr_dtype type)
{
    return !fr__is_kind(type, FR_KIND_FLOAT) || fr__ops[op].cost < 10 || op == FR_OP_REM;
}

static fr_value apply(sample *s, fr_op op, fr_value x, fr_value y, fr_value z)
{
    fr_ir_builder *b = &s->b;
    if (op == FR_OP_SELECT) return fr__ir_select(b, fr__ir_binary(b, FR_OP_LT, x, y), x, z);
    if (op == FR_OP_FMA)
        return fr__ir_add(b, (fr_instruction){op, fr__ir_type(b, x), .in = {x, y, z}});
    return fr__ops[op].arity == 1 ? fr__ir_unary(b, op, x) : fr__ir_binary(b, op, x, y);
}

static bool applies_to(fr_op op, fr_dtype type)
{
    return fr__is_arithmetic(op) && fr__is_kind(type, fr__ops[op].kinds) &&
           (op != FR_OP_MULHI || type == FR_UINT32);
}

TEST(exact_operations_and_casts_of_every_type)
{
    if (!have_device()) return;
    sample s;
    begin(&s, 33, 1, 1);
    for (const fr_dtype *type = numbers; type < numbers + FR_COUNT(numbers); type++) {
        if (!has_type(*type)) continue;
        fr_value x = input(&s, *type, 0), y = input(&s, *type, 1), z = input(&s, *type, 2);
        for (fr_op op = FR_OP_NONE; op < FR_OP_COUNT; op++)
            if (applies_to(op, *type) && is_exact(op, *type)) record(&s, apply(&s, op, x, y, z));
        if (fr__is_kind(*type, FR_KIND_FLOAT)) x = fr__ir_unary(&s.b, FR_OP_SQRT, x); /* NaNs. */
        for (const fr_dtype *to = numbers; to < numbers + FR_COUNT(numbers); to++) {
            if (!has_type(*to) || !fr__is_kind(*type, FR_KIND_FLOAT)) continue;
            record(&s, fr__ir_cast(&s.b, *to, x));
            record(&s, fr__ir_cast(&s.b, *to, y));
        }
    }
    fr_value word = fr__ir_binary(&s.b, FR_OP_SHR, input(&s, FR_UINT32, 0),
                                  fr__ir_cast(&s.b, FR_UINT32, s.local_id));
    record(&s, fr__ir_call(&s.b, FR_CALLEE_CLZ, word, 0));
    record(&s, fr__ir_add(&s.b, (fr_instruction){FR_OP_POPCOUNT, FR_UINT32, .in = {word}}));
    fr_value half = input(&s, FR_UINT16, 0);
    record(&s, fr__ir_add(&s.b, (fr_instruction){FR_OP_FROM_HALF, FR_FLOAT32, .in = {half}}));
    fr_value real = fr__ir_cast(&s.b, FR_FLOAT32, half);
    record(&s, fr__ir_add(&s.b, (fr_instruction){FR_OP_TO_HALF, FR_UINT16, .in = {real}}));
    compare(&s);
}

TEST(functions_of_floats)
{
    if (!have_device()) return;
    sample s;
    begin(&s, 8, 1, 1);
    s.is_approximate = true;
    fr_ir_builder *b = &s.b;
    for (fr_dtype type = FR_FLOAT32; type <= FR_FLOAT64 && has_type(type); type++) {
        fr_value step = fr__ir_constant(b, type, fr__float_bits(type, 0.11));
        fr_value x =
            fr__ir_binary(b, FR_OP_MUL, fr__ir_cast(b, type, offset(&s, s.id, 1, 1)), step);
        fr_value y = fr__ir_constant(b, type, fr__float_bits(type, 0.7));
        for (fr_op op = FR_OP_NONE; op < FR_OP_COUNT; op++)
            if (applies_to(op, type) && !is_exact(op, type))
                record(&s, fr__ir_cast(b, FR_FLOAT32, apply(&s, op, x, y, 0)));
        for (fr_callee callee = 0; callee < FR_CALLEE_COUNT; callee++) {
            if (!fr__is_kind(type, fr__callees[callee].kinds)) continue;
            fr_value result = fr__ir_call(b, callee, x, fr__callees[callee].arity == 2 ? y : 0);
            record(&s, fr__ir_cast(b, FR_FLOAT32, result));
        }
    }
    compare(&s);
}

static void record_lanes(sample *s, fr_value x)
{
    int lanes = fr__ir_at(&s->b, x)->lanes;
    record(s, lanes == 1 ? x : fr__ir_extract(&s->b, x, lanes - 1));
}

/* Writes one type over another, at an offset that the compiler cannot tell is the same. */
static void pun(sample *s, fr_value memory, fr_dtype type, int lanes, int turn)
{
    fr_ir_builder *b = &s->b;
    fr_value zero = fr__ir_with(b, FR_OP_SHR, fr__ir_word(b, FR_INT64, WORD_INPUT + 1), 20);
    fr_value index = fr__ir_at(b, memory)->op == FR_OP_PRIVATE_BUFFER ? zero : s->id;
    fr_byte_address place = at(memory, offset(s, index, 16, 0)), same = place;
    same.offset = fr__ir_binary(b, FR_OP_ADD, place.offset, zero);
    same.is_volatile = turn % 3 == 0;
    if (turn % 2) same.predicate = fr__ir_with(b, FR_OP_LT, input(s, FR_INT8, turn % 7), 0);
    fr__ir_write(b, place, fr__ir_read(b, at(s->input, offset(s, s->id, 16, 16)), FR_UINT32, 4));
    fr__ir_write(b, same, fr__ir_read(b, at(s->input, offset(s, s->id, 16, 32)), type, lanes));
    record(s, fr__ir_read(b, place, FR_UINT64, 1));
    record_lanes(s, fr__ir_read(b, same, type, lanes));
}

TEST(any_type_is_read_from_any_bytes)
{
    if (!have_device()) return;
    sample s;
    begin(&s, 3, 2, 1);
    for (int i = 0; i < 16 * s.items + 3; i++)
        fr__text_append(&s.data, &(uint8_t){(uint8_t)(37 * i)}, 1);
    fr_value table = fr__ir_add(&s.b, (fr_instruction){FR_OP_TABLE, FR_UINT8, .table_start = 3,
                                                       .table_bytes = 16 * (uint32_t)s.items});
    const fr_value memories[] = {s.output, buffer(&s, FR_OP_LOCAL_BUFFER, 16 * (uint64_t)s.items),
                                 buffer(&s, FR_OP_PRIVATE_BUFFER, 17)};
    int turn = 0;
    for (const fr_dtype *type = numbers; type < numbers + FR_COUNT(numbers); type++) {
        for (int lanes = 1; lanes <= 4 && has_type(*type); lanes *= 2) {
            if (lanes * fr__dtypes[*type].size > FR_MAX_ACCESS_BYTES) continue;
            for (size_t i = 0; i < FR_COUNT(memories); i++)
                pun(&s, memories[i], *type, lanes, turn++);
            turn++;
            record_lanes(&s, fr__ir_read(&s.b, at(table, offset(&s, s.id, 16, 0)), *type, lanes));
        }
    }
    fr_byte_address null = at(buffer(&s, FR_OP_PRIVATE_BUFFER, 0), s.id);
    null.predicate = fr__ir_with(&s.b, FR_OP_LT, s.id, 0);
    fr__ir_write(&s.b, null, s.id);
    record_lanes(&s, fr__ir_read(&s.b, null, FR_INT32, 2));
    record(&s, fr__ir_modify(&s.b, FR_OP_MAX, null, s.id));
    compare(&s);
}

typedef enum { ALONE, TOGETHER, AFTERWARDS, STAGES } stage;

/* First each item has a cell of its own, whose old values are known. Then a group's items contend
 * for one, the `number`th. */
static void modify(sample *s, stage now, fr_byte_address own, fr_instruction kind, int64_t number)
{
    fr_ir_builder *b = &s->b;
    fr_dtype type = kind.type;
    fr_value first = input(s, type, 0), x = input(s, type, 1);
    if (fr__is_kind(type, FR_KIND_FLOAT)) first = x = fr__ir_cast(b, type, input(s, FR_INT8, 0));
    fr_value group = fr__ir_cast(b, FR_INT64, fr__ir_id(b, FR_OP_GROUP_ID));
    fr_byte_address shared = at(own.buffer, offset(s, group, 8, 8 * (s->items + GROUPS * number)));
    bool commutes = kind.combine != FR_OP_EQ && kind.combine != FR_OP_NONE;
    if (now == TOGETHER && commutes) fr__ir_modify(b, kind.combine, shared, x);
    if (now == AFTERWARDS) record(s, fr__ir_read(b, shared, type, 1));
    if (now != ALONE) return;

    fr__ir_write(b, own, first);
    fr_value expected = fr__ir_select(b, fr__ir_with(b, FR_OP_LT, s->local_id, 3), first, x);
    if (kind.combine == FR_OP_EQ) x = fr__ir_pack(b, (fr_value[]){expected, x}, 2);
    record(s, fr__ir_modify(b, kind.combine, own, x));
    record(s, fr__ir_read(b, own, type, 1));
    shared.predicate = fr__ir_with(b, FR_OP_EQ, s->local_id, 0);
    fr__ir_write(b, shared, first);
}

static void modify_in_every_way(sample *s, stage now, fr_value memory)
{
    static const fr_op kinds[] = {FR_OP_ADD, FR_OP_MIN, FR_OP_MAX,  FR_OP_AND,
                                  FR_OP_OR,  FR_OP_XOR, FR_OP_NONE, FR_OP_EQ};
    fr_byte_address own = at(memory, offset(s, s->id, 8, 0));
    int64_t number = 0;
    for (const fr_dtype *type = numbers; type < numbers + FR_COUNT(numbers); type++) {
        int bytes = fr__dtypes[*type].size;
        if (bytes < 4 || (bytes == 8 && !device.can.has_atomics64) || !has_type(*type)) continue;
        for (size_t i = 0; i < (fr__is_kind(*type, FR_KIND_FLOAT) ? 1 : FR_COUNT(kinds)); i++)
            modify(s, now, own, (fr_instruction){.type = *type, .combine = kinds[i]}, number++);
    }
}

TEST(every_atomic_on_global_and_local_memory)
{
    if (!have_device()) return;
    sample s;
    begin(&s, 5, 1, 1);
    fr_value local = buffer(&s, FR_OP_LOCAL_BUFFER, SCRATCH_BYTES);
    for (stage now = ALONE; now < STAGES; now++) {
        modify_in_every_way(&s, now, s.output);
        modify_in_every_way(&s, now, local);
        fr__ir_add(&s.b, (fr_instruction){.op = now == AFTERWARDS ? FR_OP_FENCE : FR_OP_BARRIER});
    }
    compare(&s);
}

static void add_to(sample *s, fr_value variable, fr_value x)
{
    fr__ir_set(&s->b, variable, fr__ir_binary(&s->b, FR_OP_ADD, fr__ir_get(&s->b, variable), x));
}

/* Opens a loop of `turns`, and returns it. */
static fr_value count_to(sample *s, fr_value turns, uint32_t unroll)
{
    fr_ir_builder *b = &s->b;
    fr_value done = fr__ir_variable(b, fr__ir_integer(b, FR_INT64, 0));
    fr_value loop = fr__ir_repeat(b, unroll);
    fr__ir_leave_if(b, fr__ir_binary(b, FR_OP_LE, turns, fr__ir_get(b, done)), loop);
    add_to(s, done, fr__ir_integer(b, FR_INT64, 1));
    return loop;
}

TEST(regions_nest_deeper_than_compilers_let_braces)
{
    enum { DEPTH = 300 };
    if (!have_device()) return;
    sample s;
    begin(&s, 7, 1, 1);
    fr_ir_builder *b = &s.b;
    fr_value total = fr__ir_variable(b, s.id), outermost = fr__ir_open(b, FR_OP_BLOCK, 0);
    for (int depth = 1; depth < DEPTH; depth++) {
        if (depth % 100 == 2)
            count_to(&s, offset(&s, s.local_id, 1, 1), 0);
        else if (depth % 10 == 0)
            fr__ir_open(b, FR_OP_IF, fr__ir_with(b, FR_OP_NE, s.id, depth / 30));
        else
            fr__ir_open(b, FR_OP_BLOCK, 0);
        if (depth % 10 == 0) add_to(&s, total, s.id);
    }
    fr__ir_leave_if(b, fr__ir_with(b, FR_OP_EQ, s.id, 12), outermost);
    for (int depth = 0; depth < DEPTH; depth++)
        fr__ir_end(b);
    record(&s, fr__ir_get(b, total));
    compare(&s);
}

/* Global memory carries values between items, so no access may be moved past a barrier. */
static void pass_around(sample *s, fr_value memory, uint32_t unroll)
{
    fr_ir_builder *b = &s->b;
    fr_value first = fr__ir_binary(b, FR_OP_SUB, s->id, s->local_id);
    fr_value next = fr__ir_with(b, FR_OP_REM, offset(s, s->local_id, 1, 1), s->items / GROUPS);
    fr_value held = fr__ir_variable(b, s->id);
    count_to(s, fr__ir_integer(b, FR_INT64, 3), unroll);
    fr__ir_write(b, at(memory, offset(s, s->id, 8, 0)), fr__ir_get(b, held));
    fr__ir_barrier(b);
    fr_value place = offset(s, fr__ir_binary(b, FR_OP_ADD, first, next), 8, 0);
    add_to(s, held, fr__ir_read(b, at(memory, place), FR_INT64, 1));
    fr__ir_barrier(b);
    fr__ir_end(b);
    record(s, fr__ir_get(b, held));
}

TEST(groups_of_three_dimensions_work_together)
{
    if (!have_device()) return;
    sample s;
    begin(&s, 3, 5, 3);
    for (int dimension = 0; dimension < 3; dimension++)
        record(&s, fr__ir_local_id(&s.b, s.shape, dimension));
    pass_around(&s, s.output, 0);
    pass_around(&s, s.output, FR_UNROLL_FULLY);
    pass_around(&s, buffer(&s, FR_OP_LOCAL_BUFFER, 8 * (uint64_t)s.items), 2);
    for (size_t i = 0; i < FR_COUNT(numbers) && device.can.subgroup_size; i++) {
        if (fr__dtypes[numbers[i]].size < 4) continue;
        fr_value from = fr__ir_with(&s.b, FR_OP_AND, input(&s, FR_INT32, 1), 7);
        fr_value x = input(&s, numbers[i], 0);
        record(&s, fr__ir_add(&s.b, (fr_instruction){FR_OP_SHUFFLE, numbers[i], .in = {x, from}}));
    }
    compare(&s);
}

/* An array that is filled before a barrier, and read after it. */
static void hold_privately(sample *s, uint32_t group_size, uint64_t bytes)
{
    fr_ir_builder *b = &s->b;
    begin(s, group_size, 1, 1);
    fr_value array = buffer(s, FR_OP_PRIVATE_BUFFER, bytes);
    fr_value place = fr__ir_with(b, FR_OP_REM, offset(s, s->id, 8, 0), (int64_t)bytes);
    fr__ir_write(b, (fr_byte_address){array, place, .is_volatile = true}, s->id);
    fr__ir_barrier(b);
    record(s, fr__ir_read(b, (fr_byte_address){array, place, .is_volatile = true}, FR_INT64, 1));
}

TEST(the_largest_group_holds_as_much_as_the_device_allows)
{
    if (!have_device()) return;
    uint32_t group_size = device.can.max_custom_group_size;
    uint64_t most = device.can.group_stack_bytes / group_size / 16 * 16;
    sample s;
    hold_privately(&s, group_size, most ? most - 64 : 64);
    compare(&s);
    if (!most) return;

    fr_ir ir;
    hold_privately(&s, group_size, most + 16);
    fr_error *error = finish(&s, &ir) ? fr__check_kernel(&device.can, &ir) : NULL;
    CHECK(error && error->status == FR_ERROR_LIMIT && strstr(error->message, "private memory"));
    fr__error_release(error);
    fr__ir_free(&ir);
}
