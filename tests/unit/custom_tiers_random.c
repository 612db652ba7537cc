/* The CPU's two tiers agree on custom kernels with random indices and control flow. They have no
 * races, and each item folds all that it computes into a digest. */
#include "custom_random.h"
#include "custom_tiers.h"

enum { OUT_WORD = SAMPLE_WORDS, WORDS = OUT_WORD + 2 };
enum { MOST_ITEMS = 128, PRIVATE_BYTES = 32, MOST_TURNS = 5, OUTPUT_ROWS = 8, OUTPUT_BYTES = 16 };

typedef struct {
    sample_writer w;
    fr_value item, digest;
    /* Barriers stand anywhere, and accesses stay inside; or the reverse. Which mishap is reported
     * is not fixed if there are both. */
    bool diverges;
} writer;

static void digest(writer *k, fr_value x)
{
    fr_ir_builder *b = &k->w.b;
    fr_value sum = fr__ir_with(b, FR_OP_MUL, fr__ir_get(b, k->digest), 31);
    fr__ir_set(b, k->digest, fr__ir_binary(b, FR_OP_ADD, sum, fr__ir_cast(b, FR_UINT32, x)));
}

/* Like the indices of real kernels, these are mostly sums of ids. */
static fr_value random_index(writer *k, const sample_scope *s)
{
    fr_ir_builder *b = &k->w.b;
    fr_dtype type =
        ONE_OF(&k->w.seed, fr_dtype, FR_INT32, FR_INT32, FR_UINT32, FR_INT64, FR_UINT64);
    fr_value x =
        below(&k->w.seed, 3) ? fr__ir_cast(b, type, k->item) : random_operand(&k->w, s, type);
    for (uint32_t steps = below(&k->w.seed, 4); steps > 0; steps--)
        x = below(&k->w.seed, 8)
                ? fr__ir_binary(b, random_binary_op(&k->w.seed), x, random_operand(&k->w, s, type))
                : fr__ir_select(b, random_condition(&k->w, s), x, random_operand(&k->w, s, type));
    return x;
}

static void add_access(writer *k, sample_scope *s)
{
    sample_writer *w = &k->w;
    fr_ir_builder *b = &w->b;
    uint32_t label = ONE_OF(&w->seed, uint32_t, ARRAY_LABEL, TABLE_LABEL, PRIVATE_LABEL, 0);
    fr_dtype type = random_type(&w->seed);
    int lanes = below(&w->seed, 4) ? 1 : fr__dtypes[type].size == 8 ? 2 : 2 << below(&w->seed, 2);
    int64_t size = (int64_t)lanes * fr__dtypes[type].size;
    int64_t count = (label == PRIVATE_LABEL ? PRIVATE_BYTES : SAMPLE_BYTES) / size;
    fr_value index = random_index(k, s);
    if (k->diverges || below(&w->seed, 6)) index = fr__ir_with(b, FR_OP_AND, index, count - 1);
    int64_t row = below(&w->seed, OUTPUT_ROWS - 1) + 1;
    fr_byte_address at = label
                             ? place(b, w->buffers[label], 0, index, size)
                             : place(b, global_buffer(b, OUT_WORD), row * MOST_ITEMS * OUTPUT_BYTES,
                                     k->item, row % 2 ? OUTPUT_BYTES : 1 << row / 2);
    if (!label && row % 2 == 0) {
        type = row == 2 ? FR_UINT8 : FR_INT32;
        lanes = row == 4 ? 1 : 2;
    }
    at.site = label ? b->count : 0;
    if (!below(&w->seed, 5)) at.predicate = random_condition(w, s);
    if (!label || (label == PRIVATE_LABEL && below(&w->seed, 2))) {
        fr_value parts[4];
        for (int i = 0; i < lanes; i++)
            parts[i] = random_value(w, s, type);
        fr__ir_write(b, at, lanes == 1 ? parts[0] : fr__ir_pack(b, parts, lanes));
        return;
    }
    fr_value x = fr__ir_read(b, at, type, lanes);
    for (int i = 0; i < lanes; i++)
        digest(k,
               s->values[below(&w->seed, SCOPE_SIZE)] = lanes == 1 ? x : fr__ir_extract(b, x, i));
}

static void add_statements(writer *k, sample_scope s);

static void add_loop(writer *k, sample_scope s)
{
    fr_ir_builder *b = &k->w.b;
    fr_value turns = fr__ir_variable(b, int32_constant(b, 0));
    fr_value counter = add_random_variable(&k->w, &s), loop = fr__ir_repeat(b, 0);
    s.values[below(&k->w.seed, SCOPE_SIZE)] = fr__ir_get(b, turns);
    fr__ir_set(b, turns, fr__ir_with(b, FR_OP_ADD, fr__ir_get(b, turns), 1));
    fr__ir_leave_if(b, fr__ir_with(b, FR_OP_EQ, fr__ir_get(b, turns), MOST_TURNS), loop);
    s.exits[s.exit_count++] = loop;
    s.exits[s.exit_count++] = fr__ir_open(b, FR_OP_BLOCK, 0);
    add_statements(k, s);
    fr__ir_end(b);
    fr__ir_set(b, counter, fr__ir_with(b, FR_OP_ADD, fr__ir_get(b, counter), 3));
    fr__ir_end(b);
}

static void add_branch(writer *k, sample_scope s)
{
    fr_ir_builder *b = &k->w.b;
    bool has_else = below(&k->w.seed, 2);
    if (has_else) s.exits[s.exit_count++] = fr__ir_open(b, FR_OP_BLOCK, 0);
    fr__ir_open(b, FR_OP_IF, random_condition(&k->w, &s));
    add_statements(k, s);
    if (has_else || (s.exit_count && below(&k->w.seed, 2)))
        fr__ir_leave(b, s.exits[has_else ? s.exit_count - 1 : below(&k->w.seed, s.exit_count)]);
    fr__ir_end(b);
    if (!has_else) return;
    add_statements(k, s);
    fr__ir_end(b);
}

static void add_statements(writer *k, sample_scope s)
{
    sample_writer *w = &k->w;
    for (uint32_t left = s.depth++ ? 1 + below(&w->seed, 4) : 12; left > 0; left--) {
        uint32_t choice = below(&w->seed, s.depth < MAX_SAMPLE_DEPTH ? 12 : 9);
        if (choice == 0 || !s.variable_count) {
            add_random_variable(w, &s);
        } else if (choice == 1) {
            fr_value x = random_index(k, &s);
            digest(k, s.values[below(&w->seed, SCOPE_SIZE)] = x);
        } else if (choice < 4) {
            fr_value variable = s.variables[below(&w->seed, s.variable_count)];
            fr__ir_set(&w->b, variable, random_value(w, &s, fr__ir_type(&w->b, variable)));
        } else if (choice < 7) {
            add_access(k, &s);
        } else if (choice == 7) {
            digest(k, random_condition(w, &s));
        } else if (choice == 8) {
            if (k->diverges || s.depth == 1)
                fr__ir_add(&w->b, (fr_instruction){FR_OP_BARRIER, .site = w->b.count});
        } else {
            (choice == 9 ? add_loop : add_branch)(k, s);
        }
    }
    for (uint32_t i = 0; s.depth == 1 && i < s.variable_count; i++)
        digest(k, fr__ir_get(&w->b, s.variables[i]));
}

static fr_ir random_kernel(uint64_t seed)
{
    static const uint32_t shapes[][3] = {{64, 1, 1}, {16, 4, 1}, {37, 3, 1}, {1, 32, 2},
                                         {4, 3, 5},  {1, 1, 1},  {2, 1, 9}};
    const uint32_t *shape = shapes[seed % FR_COUNT(shapes)];
    writer k = {{{.is_custom = true, .argument_count = WORDS}, .seed = seed << 32},
                .diverges = seed % 2};
    fr_ir_builder *b = &k.w.b;
    k.w.buffers[ARRAY_LABEL] = sample_buffer(b, ARRAY_LABEL, 0);
    k.w.buffers[TABLE_LABEL] = sample_buffer(b, TABLE_LABEL, SAMPLE_BYTES);
    k.w.buffers[PRIVATE_LABEL] = sample_buffer(b, PRIVATE_LABEL, PRIVATE_BYTES);
    k.item = fr__ir_flat_local_id(b, shape);
    k.digest = fr__ir_variable(b, fr__ir_integer(b, FR_UINT32, 0));
    for (int i = 0; i < PRIVATE_BYTES / 4; i++)
        fr__ir_write(b, place(b, k.w.buffers[PRIVATE_LABEL], 0, int32_constant(b, i), 4),
                     fr__ir_with(b, FR_OP_MUL, k.item, i));
    sample_scope s = {.values = {k.item}};
    for (int i = 1; i < SCOPE_SIZE; i++)
        s.values[i] = i % 2   ? fr__ir_local_id(b, shape, i % 3)
                      : i % 4 ? fr__ir_word(b, FR_INT32, NARROW_WORD)
                              : fr__ir_word(b, FR_INT64, WIDE_WORD);
    add_statements(&k, s);
    fr__ir_write(b, place(b, global_buffer(b, OUT_WORD), 0, k.item, 4), fr__ir_get(b, k.digest));
    fr_ir ir = finish_sample(b);
    memcpy(ir.group_shape, shape, sizeof ir.group_shape);
    ir.group_size = shape[0] * shape[1] * shape[2];
    if (seed % 3) works(fr__custom_simplify(&ir));
    works(fr__custom_check_accesses(&ir, seed % 4 == 0));
    return ir;
}

static bool agree_on_random_inputs(void *kernel, uint64_t *seed)
{
    _Alignas(16) uint8_t input[SAMPLE_BYTES];
    _Alignas(16) uint8_t outputs[TIERS][OUTPUT_ROWS * MOST_ITEMS * OUTPUT_BYTES] = {0};
    for (int i = 0; i < SAMPLE_BYTES; i++)
        input[i] = i % 4 ? 0 : (uint8_t)random_number(seed);
    uint64_t words[WORDS] = {[ARRAY_WORD] = word_for(input), sizeof input};
    words[NARROW_WORD] = (uint64_t)random_number(seed);
    words[WIDE_WORD] = (uint64_t)random_number(seed);
    fr_report reports[TIERS];
    for (int tier = 0; tier < TIERS; tier++) {
        words[OUT_WORD] = word_for(outputs[tier]);
        reports[tier] = launch_on(tier, kernel, 1, words);
    }
    return reports_agree(reports) && (reports[0].mishap == FR_MISHAP_DIVERGENT ||
                                      !memcmp(outputs[0], outputs[1], sizeof *outputs));
}

TEST(random_kernels_agree)
{
    if (!has_compiler()) return;
    for (uint64_t seed = 0; seed < (is_full() ? 150 : 7); seed++) {
        fr_ir ir = random_kernel(seed);
        int level = best_level() - (int)(seed / 3 % (uint64_t)(best_level() + 1));
        uint64_t loaded = fr__count_tiers().loaded, inputs = seed << 32;
        void *kernel = load_at_level(&ir, level);
        bool agree = true;
        for (int run = 0; agree && run < 200; run++)
            agree = agree_on_random_inputs(kernel, &inputs);
        CHECK_THAT(agree, "the tiers differ on seed %" PRIu64 " at level %d", seed, level);
        unload_compiled(kernel, loaded);
        fr__ir_free(&ir);
    }
}
