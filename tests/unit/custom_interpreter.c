/* The CPU's interpreter for custom kernels, on IR that is hard to come by from source. */
#include "backend/cpu/custom/interpreter.h"
#include "base/fault.h"
#include "base/memory.h"
#include "cpu_kernel.h"
#include "ir/custom.h"

enum { OUT = FR_FIXED_WORDS, WORDS = OUT + 2 };

static fr_ir_builder new_builder(void)
{
    return (fr_ir_builder){.is_custom = true, .argument_count = WORDS};
}

static fr_ir finish_custom(fr_ir_builder *b, const uint32_t shape[3])
{
    fr_ir ir;
    succeeds(fr__ir_finish(b, shape[0] * shape[1] * shape[2], &ir));
    ir.form = FR_IR_CUSTOM;
    memcpy(ir.group_shape, shape, sizeof ir.group_shape);
    succeeds(fr__ir_verify(&ir));
    return ir;
}

static fr_value flat_id(fr_ir_builder *b, const uint32_t shape[3])
{
    fr_value group = fr__ir_id(b, FR_OP_GROUP_ID);
    return fr__ir_binary(b, FR_OP_ADD,
                         fr__ir_with(b, FR_OP_MUL, group, shape[0] * shape[1] * shape[2]),
                         fr__ir_flat_local_id(b, shape));
}

static fr_byte_address element(fr_ir_builder *b, fr_value buffer, fr_value index)
{
    return (fr_byte_address){
        buffer, .offset = fr__ir_with(b, FR_OP_MUL, fr__ir_cast(b, FR_INT64, index), 4)};
}

static fr_byte_address output(fr_ir_builder *b, fr_value index)
{
    return element(b, fr__ir_add(b, (fr_instruction){FR_OP_BUFFER, FR_UINT8, .bits = OUT}), index);
}

/* Runs and frees a kernel, on this thread alone. Returns the memory that it took. */
static size_t interpret(fr_ir ir, uint32_t groups, void *out)
{
    fr_decoded *decoded;
    size_t bytes = 0;
    if (succeeds(fr__custom_decode(&ir, fr__cpu_context(fr__simd_level()), &decoded))) {
        uint64_t words[WORDS] = {[OUT] = POINTER(out)};
        bytes = fr__interpreter_bytes(decoded);
        char *memory = fr__alloc_aligned(bytes);
        fr__interpret_groups(fr__interpreter_start(decoded, words, NULL, memory), 0, groups);
        fr__free(memory);
        fr__free(decoded);
    }
    fr__ir_free(&ir);
    return bytes;
}

TEST(a_long_kernel_reuses_its_registers)
{
    enum { TURNS = 1 << 15 };
    const uint32_t shape[3] = {32, 16, 2};
    fr_ir_builder b = new_builder();
    fr_value id = flat_id(&b, shape), x = id;
    for (int i = 0; i < TURNS; i++)
        x = fr__ir_binary(&b, FR_OP_XOR, fr__ir_with(&b, FR_OP_MUL, x, 5), id);
    fr__ir_write(&b, output(&b, id), x);
    uint32_t out[1024] = {0};
    CHECK(interpret(finish_custom(&b, shape), 1, out) < 256 << 10);
    for (uint32_t item = 0; item < 1024; item += 93) {
        uint32_t expected = item;
        for (int i = 0; i < TURNS; i++)
            expected = expected * 5 ^ item;
        CHECK(out[item] == expected);
    }
}

TEST(regions_nest_to_any_depth)
{
    enum { DEPTH = 20000, ITEMS = 70, SPACING = 300 };
    const uint32_t shape[3] = {ITEMS, 1, 1};
    fr_ir_builder b = new_builder();
    fr_value id = flat_id(&b, shape), limit = fr__ir_with(&b, FR_OP_MUL, id, SPACING);
    fr_value reached = fr__ir_variable(&b, fr__ir_integer(&b, FR_INT32, 0));
    for (int depth = 1; depth <= DEPTH; depth++) {
        fr_value here = fr__ir_integer(&b, FR_INT32, depth);
        fr__ir_open(&b, FR_OP_IF, fr__ir_binary(&b, FR_OP_LE, here, limit));
        fr__ir_set(&b, reached, here);
    }
    for (int depth = 1; depth <= DEPTH; depth++)
        fr__ir_end(&b);
    fr__ir_write(&b, output(&b, id), fr__ir_get(&b, reached));
    int32_t out[ITEMS] = {0};
    interpret(finish_custom(&b, shape), 1, out);
    for (int item = 0; item < ITEMS; item++)
        CHECK(out[item] == fr__lesser(item * SPACING, DEPTH));
}

/* Each item adds its number to its output, by way of the end of a private buffer. */
static fr_ir through_private_memory(const uint32_t shape[3], uint32_t elements)
{
    fr_ir_builder b = new_builder();
    fr_value id = flat_id(&b, shape);
    fr_value own =
        fr__ir_add(&b, (fr_instruction){FR_OP_PRIVATE_BUFFER, FR_UINT8, .bits = 4 * elements});
    fr_byte_address last = element(&b, own, fr__ir_integer(&b, FR_INT32, elements - 1));
    fr__ir_write(&b, last, id);
    fr__ir_modify(&b, FR_OP_ADD, output(&b, id), fr__ir_read(&b, last, FR_INT32, 1));
    return finish_custom(&b, shape);
}

TEST(small_groups_are_joined_and_heavy_ones_split)
{
    static const struct {
        uint32_t shape[3], groups, elements;
    } cases[] = {{{1, 1, 1}, 700, 1}, {{3, 2, 2}, 50, 3}, {{7, 11, 13}, 2, 1 << 16}};
    for (size_t i = 0; i < FR_COUNT(cases); i++) {
        int32_t out[2100] = {0};
        fr_ir ir = through_private_memory(cases[i].shape, cases[i].elements);
        int32_t items = (int32_t)(ir.group_size * cases[i].groups);
        CHECK(interpret(ir, cases[i].groups, out) < 16 << 20);
        for (int32_t item = 0; item < 2100; item++)
            CHECK(out[item] == (item < items ? item : 0));
    }
}

TEST(running_out_of_memory_is_an_error)
{
    fr_ir ir = through_private_memory((uint32_t[]){2, 1, 1}, 8 << 20);
    void *context = fr__cpu_context(fr__simd_level());
    bool fired = true;
    for (uint64_t nth = 1; fired; nth++) {
        int32_t out[2] = {0};
        void *kernel = NULL;
        fr__fault_arm(FR_FAULT_HOST_MEMORY, nth, true);
        fr_error *error = fr__cpu_backend.load(context, &ir, NULL, &kernel);
        if (!error)
            error =
                fr__cpu_backend.launch(context, kernel, 1, (uint64_t[WORDS]){[OUT] = POINTER(out)});
        fired = fr__fault_disarm();
        CHECK(error ? fired && error->status == FR_ERROR_NO_MEMORY : out[1] == 1);
        fr__error_release(error);
        if (kernel) fr__cpu_backend.unload(context, kernel);
    }
    fr__ir_free(&ir);
}

TEST(atomics_hold_across_threads)
{
    enum { GROUPS = 4000, ITEMS = 64 };
    const uint32_t shape[3] = {ITEMS, 1, 1};
    fr_ir_builder b = new_builder();
    fr_value id = flat_id(&b, shape);
    fr_value operands[] = {fr__ir_integer(&b, FR_INT32, 1), fr__ir_unary(&b, FR_OP_NEG, id),
                           fr__ir_constant(&b, FR_FLOAT32, fr__float_bits(FR_FLOAT32, 0.5))};
    for (int i = 0; i < 3; i++)
        fr__ir_modify(&b, i == 1 ? FR_OP_MIN : FR_OP_ADD,
                      output(&b, fr__ir_integer(&b, FR_INT32, i)), operands[i]);
    fr_ir ir = finish_custom(&b, shape);
    struct {
        int32_t count, least;
        float sum;
    } out = {0};
    run_kernel(&ir, level_count() - 1, GROUPS, (uint64_t[WORDS]){[OUT] = POINTER(&out)});
    CHECK(out.count == GROUPS * ITEMS && out.least == 1 - GROUPS * ITEMS);
    CHECK(out.sum == 0.5f * GROUPS * ITEMS);
    fr__ir_free(&ir);
}

typedef enum { SPINS, REPLACES, PROBES, IGNORES, WRITES, SWAP_LOOP_COUNT } swap_loop;

/* A spin lock, or a loop that differs from one in a single respect. */
static fr_ir loop_of_swaps(swap_loop kind)
{
    fr_ir_builder b = new_builder();
    fr_value zero = fr__ir_integer(&b, FR_INT32, 0), last = fr__ir_variable(&b, zero);
    fr_value loop = fr__ir_repeat(&b, 0), seen = fr__ir_get(&b, last);
    fr_value swap[] = {kind == REPLACES ? seen : zero, fr__ir_integer(&b, FR_INT32, 1)};
    fr_value old = fr__ir_modify(&b, FR_OP_EQ, output(&b, kind == PROBES ? seen : zero),
                                 fr__ir_pack(&b, swap, 2));
    if (kind == IGNORES) old = seen;
    if (kind == WRITES) fr__ir_write(&b, output(&b, swap[1]), old);
    fr__ir_set(&b, last, old);
    fr__ir_leave_if(&b, fr__ir_binary(&b, FR_OP_EQ, old, swap[0]), loop);
    fr__ir_end(&b);
    return finish_custom(&b, (uint32_t[]){64, 1, 1});
}

TEST(only_a_spin_lock_makes_items_run_one_at_a_time)
{
    for (swap_loop kind = SPINS; kind < SWAP_LOOP_COUNT; kind++) {
        fr_ir ir = loop_of_swaps(kind);
        fr_decoded *decoded;
        if (succeeds(fr__custom_decode(&ir, fr__cpu_context(fr__simd_level()), &decoded)))
            CHECK_THAT(fr__takes_locks(decoded) == (kind == SPINS), "loop %d", (int)kind);
        fr__free(decoded);
        fr__ir_free(&ir);
    }
}

/* A loop with a shuffle, whose length is the group's number or the subgroup's. */
static fr_ir shuffle_in_a_loop(bool differs_by_subgroup)
{
    const uint32_t shape[3] = {64, 1, 1};
    fr_ir_builder b = new_builder();
    fr_value id = flat_id(&b, shape);
    fr_value turns = differs_by_subgroup ? fr__ir_with(&b, FR_OP_DIV, id, FR_SUBGROUP_SIZE)
                                         : fr__ir_id(&b, FR_OP_GROUP_ID);
    fr_value left = fr__ir_variable(&b, turns), x = fr__ir_variable(&b, id);
    fr_value loop = fr__ir_repeat(&b, 0);
    fr__ir_leave_if(&b, fr__ir_with(&b, FR_OP_EQ, fr__ir_get(&b, left), 0), loop);
    fr_value next = fr__ir_with(&b, FR_OP_AND, fr__ir_with(&b, FR_OP_ADD, id, 1), 31);
    fr__ir_set(
        &b, x,
        fr__ir_add(&b, (fr_instruction){FR_OP_SHUFFLE, FR_INT32, .in = {fr__ir_get(&b, x), next}}));
    fr__ir_set(&b, left, fr__ir_with(&b, FR_OP_SUB, fr__ir_get(&b, left), 1));
    fr__ir_end(&b);
    fr__ir_write(&b, output(&b, id), fr__ir_get(&b, x));
    return finish_custom(&b, shape);
}

TEST(emulated_subgroups_vote_only_on_loops_that_may_differ)
{
    for (int differs = 0; differs < 2; differs++) {
        fr_ir ir = shuffle_in_a_loop(differs);
        REQUIRE(succeeds(fr__custom_emulate_subgroups(&ir, false)));
        int votes = 0, out[3 * 64] = {0};
        for (fr_value v = 1; v < ir.count; v++)
            votes += ir.code[v].op == FR_OP_MODIFY;
        CHECK(votes == differs);
        interpret(ir, 3, out);
        for (int id = 0; id < 3 * 64; id++)
            CHECK(out[id] == id / 32 * 32 + (id + id / (differs ? 32 : 64)) % 32);
    }
}
