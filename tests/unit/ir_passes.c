/* fr__ir_prepare_for_gpu keeps a kernel's meaning, and gives it the shape that it promises. */
#include "base/fault.h"
#include "emit/emit.h"
#include "ir_samples.h"

#include <time.h>

static int count_ops(const fr_ir *ir, fr_op op, int lanes)
{
    int count = 0;
    for (fr_value value = 1; value < ir->count; value++)
        count += ir->code[value].op == op && ir->code[value].lanes == lanes;
    return count;
}

static uint64_t local_bytes(const fr_ir *ir)
{
    uint64_t bytes = 0;
    for (const fr_instruction *at = ir->code; at < ir->code + ir->count; at++)
        if (at->op == FR_OP_LOCAL_BUFFER) bytes += at->bits * fr__dtypes[at->type].size;
    return bytes;
}

/* Compares one group's digests before and after preparation. `trips` are any earlier arguments. */
static bool keeps_digests(const fr_ir *ir, uint32_t subgroup_size, const uint64_t trips[2])
{
    static uint64_t digests[2][1024];
    fr_ir prepared;
    if (!CHECK_OK(fr__ir_prepare_for_gpu(ir, subgroup_size, &prepared))) return false;
    CHECK(count_ops(&prepared, FR_OP_TEAM_REDUCE, 1) + count_ops(&prepared, FR_OP_TEAM_SCAN, 1) ==
          0);
    CHECK(local_bytes(&prepared) <= 16 * ir->group_size);
    memset(digests, 0, sizeof digests);
    for (int i = 0; i < 2; i++) {
        test_argument arguments[3] = {{.bits = trips[0]}, {.bits = trips[1]}};
        arguments[ir->argument_count - 1] = (test_argument){digests[i], .bytes = sizeof digests[i]};
        const char *fault = evaluate(i ? &prepared : ir, subgroup_size, 1, arguments);
        CHECK_THAT(!fault, "%s, with subgroups of %u", fault, subgroup_size);
    }
    fr__ir_free(&prepared);
    return digests[0][0] != 0 && memcmp(digests[0], digests[1], sizeof digests[0]) == 0;
}

static void check_teams(uint32_t group_size, uint32_t subgroup_size, const fr_instruction *teams,
                        int count)
{
    fr_ir_builder b = {0};
    fr_value digest = start_digest(&b, group_size);
    for (int i = 0; i < count; i++)
        digest_team(&b, digest, teams[i]);
    fr_ir ir;
    REQUIRE(CHECK_OK(finish_digest(&b, digest, group_size, &ir)));
    CHECK_THAT(keeps_digests(&ir, subgroup_size, (uint64_t[2]){0}),
               "%s of %s, teams of %u in groups of %u, subgroups of %u",
               fr__ops[teams->combine].name, fr_dtype_name(teams->type), teams->team_size,
               group_size, subgroup_size);
    fr__ir_free(&ir);
}

static void check_layouts(uint32_t group_size, uint32_t subgroup_size, fr_op combine, fr_dtype type,
                          uint32_t size)
{
    fr_instruction teams[] = {
        team_of(FR_OP_TEAM_REDUCE, combine, type, size, 1),
        team_of(FR_OP_TEAM_REDUCE, combine, type, size, group_size / size),
        team_of(FR_OP_TEAM_SCAN, combine, type, size, 1),
    };
    check_teams(group_size, subgroup_size, teams,
                combine == FR_OP_ADD || combine == FR_OP_MUL ? 3 : 2);
}

TEST(teams_of_every_shape)
{
    static const uint32_t subgroup_sizes[] = {0, 4, 32, 64};
    for (size_t i = 0; i < FR_COUNT(subgroup_sizes); i++)
        for (uint32_t group_size = 1; group_size <= 1024; group_size *= 2)
            for (uint32_t size = 1; size <= group_size; size *= 2)
                check_layouts(group_size, subgroup_sizes[i], FR_OP_ADD, FR_UINT32, size);
}

TEST(teams_of_every_type)
{
    static const fr_op combines[] = {FR_OP_ADD, FR_OP_MUL, FR_OP_MIN,
                                     FR_OP_MAX, FR_OP_AND, FR_OP_OR};
    for (size_t t = 0; t < FR_COUNT(ir_types); t++) {
        for (size_t c = 0; c < FR_COUNT(combines); c++) {
            if (!fr__is_kind(ir_types[t], fr__ops[combines[c]].kinds)) continue;
            check_layouts(128, 0, combines[c], ir_types[t], 64);
            check_layouts(128, 32, combines[c], ir_types[t], 64);
        }
    }
}

TEST(teams_share_scratch_across_loops)
{
    for (int bodies = 0; bodies < 9; bodies++) {
        fr_ir ir;
        REQUIRE(CHECK_OK(teams_in_loops(64, bodies / 3, bodies % 3, &ir)));
        for (uint64_t trips = 0; trips < 9; trips++) {
            CHECK(keeps_digests(&ir, 0, (uint64_t[]){trips / 3, trips % 3}));
            CHECK(keeps_digests(&ir, 32, (uint64_t[]){trips / 3, trips % 3}));
        }
        fr__ir_free(&ir);
    }
}

/* The checks above rest on this. */
TEST(the_evaluator_notices_each_missing_barrier)
{
    fr_ir ir, prepared;
    REQUIRE(CHECK_OK(teams_in_loops(64, 1, 1, &ir)));
    REQUIRE(CHECK_OK(fr__ir_prepare_for_gpu(&ir, 32, &prepared)));
    uint64_t digests[64];
    test_argument arguments[] = {{.bits = 2}, {.bits = 2}, {digests, .bytes = sizeof digests}};
    int noticed = 0;
    for (fr_instruction *at = prepared.code; at < prepared.code + prepared.count; at++) {
        fr_instruction barrier = *at;
        if (barrier.op != FR_OP_BARRIER || at[1].op == FR_OP_END) continue;
        *at = (fr_instruction){FR_OP_LOCAL_ID, FR_INT32, .lanes = 1};
        noticed += evaluate(&prepared, 32, 1, arguments) != NULL;
        *at = barrier;
    }
    CHECK_THAT(noticed == 4, "%d of the four teams' barriers were missed", noticed);
    fr__ir_free(&ir);
    fr__ir_free(&prepared);
}

static int barriers_for(uint32_t group_size, uint32_t team_size, uint32_t subgroup_size)
{
    fr_ir_builder b = {0};
    fr_value digest = start_digest(&b, group_size);
    digest_team(&b, digest, team_of(FR_OP_TEAM_REDUCE, FR_OP_ADD, FR_FLOAT32, team_size, 1));
    fr_ir ir, prepared = {0};
    if (CHECK_OK(finish_digest(&b, digest, group_size, &ir)))
        CHECK_OK(fr__ir_prepare_for_gpu(&ir, subgroup_size, &prepared));
    int count = count_ops(&prepared, FR_OP_BARRIER, 1);
    fr__ir_free(&ir);
    fr__ir_free(&prepared);
    return count;
}

TEST(teams_take_few_barriers)
{
    CHECK(barriers_for(256, 32, 32) == 0);
    CHECK(barriers_for(1024, 1024, 32) == 1);
    CHECK(barriers_for(256, 16, 0) == 1);
    CHECK(barriers_for(256, 256, 0) == 2);
}

/* out[4 * id + d] = sqrt(in[4 * id + d]), one element after another, for `count` from `first`. */
static bool prepare_roots(fr_dtype type, uint32_t alignment, int first, int count, fr_ir *prepared)
{
    fr_ir_builder b = {0};
    fr_value in = fr__ir_buffer(&b, type, false), out = fr__ir_buffer(&b, type, true);
    fr_value index = fr__ir_with(&b, FR_OP_MUL, global_id(&b, 64), 4);
    fr_value predicate = fr__ir_binary(&b, FR_OP_LT, index, fr__ir_parameter(&b, FR_INT32));
    for (int d = first; d < first + count; d++) {
        fr_value x = fr__ir_load(&b, (fr_address){in, index, predicate, d, alignment});
        fr__ir_store(&b, (fr_address){out, index, predicate, d, alignment},
                     fr__ir_unary(&b, FR_OP_SQRT, x));
    }
    fr_ir ir;
    bool ok =
        CHECK_OK(fr__ir_finish(&b, 64, &ir)) && CHECK_OK(fr__ir_prepare_for_gpu(&ir, 32, prepared));
    fr__ir_free(&ir);
    return ok;
}

TEST(whole_aligned_runs_become_vectors)
{
    static const struct {
        fr_dtype type;
        uint32_t alignment;
        int first, count, singles, pairs, quads;
    } cases[] = {
        {FR_FLOAT32, 4, 0, 8, 0, 0, 2}, {FR_FLOAT32, 4, -4, 4, 0, 0, 1},
        {FR_FLOAT32, 4, 1, 8, 2, 1, 1}, {FR_FLOAT32, 4, 0, 3, 1, 1, 0},
        {FR_FLOAT32, 2, 0, 4, 0, 2, 0}, {FR_FLOAT32, 1, 0, 4, 4, 0, 0},
        {FR_FLOAT64, 4, 0, 4, 0, 2, 0},
    };
    for (size_t i = 0; i < FR_COUNT(cases); i++) {
        fr_ir ir;
        REQUIRE(
            prepare_roots(cases[i].type, cases[i].alignment, cases[i].first, cases[i].count, &ir));
        for (fr_op op = FR_OP_LOAD; op <= FR_OP_STORE; op++)
            CHECK_THAT(count_ops(&ir, op, 1) == cases[i].singles &&
                           count_ops(&ir, op, 2) == cases[i].pairs &&
                           count_ops(&ir, op, 4) == cases[i].quads,
                       "case %zu, %s", i, fr__ops[op].name);
        fr__ir_free(&ir);
    }
}

TEST(loads_go_first_within_the_register_budget)
{
    fr_ir ir;
    REQUIRE(prepare_roots(FR_FLOAT32, 4, 0, 160, &ir));
    int batches[4] = {0}, batch = 0;
    for (fr_value value = 1; value < ir.count && batch < 4; value++) {
        if (ir.code[value].op == FR_OP_LOAD) batches[batch]++;
        if (ir.code[value].op == FR_OP_SQRT && batches[batch]) batch++;
    }
    CHECK(batches[0] == 16 && batches[1] == 16 && batches[2] == 8 && batches[3] == 0);
    fr__ir_free(&ir);
}

static int occurrences(const char *begin, const char *end, const char *words)
{
    int count = 0;
    for (const char *at = begin; (at = strstr(at, words)) && at < end; at++)
        count++;
    return count;
}

/* The loads stand behind a barrier, and one has an address that another buffer gives. */
TEST(only_settled_buffers_are_read_before_the_kernel_ahead_has_ended)
{
    for (uint64_t settled = 0; settled < 2; settled++) {
        fr_ir_builder b = {0};
        fr_value weights = fr__ir_buffer(&b, FR_INT32, false);
        fr_value in = fr__ir_buffer(&b, FR_INT32, false), out = fr__ir_buffer(&b, FR_INT32, true);
        fr_value i = fr__ir_id(&b, FR_OP_LOCAL_ID);
        fr_value x = fr__ir_load(&b, (fr_address){.buffer = in, .index = i});
        x = fr__ir_load(&b, (fr_address){.buffer = weights, .index = x});
        fr__ir_barrier(&b);
        for (int row = 0; row < 40; row++) {
            fr_address at = {.buffer = weights, .index = i, .displacement = 64 * (int64_t)row};
            x = fr__ir_binary(&b, FR_OP_XOR, x, fr__ir_load(&b, at));
        }
        fr__ir_store(&b, (fr_address){.buffer = out, .index = i}, x);
        fr_ir ir, prepared;
        REQUIRE(CHECK_OK(fr__ir_finish(&b, 64, &ir)));
        ir.settled = settled;
        REQUIRE(CHECK_OK(fr__ir_prepare_for_gpu(&ir, 32, &prepared)));
        fr_text source = {0};
        fr__emit(&fr__cuda_c, &prepared, &source);
        const char *wait = strstr(fr__text_string(&source), "griddepcontrol.wait");
        REQUIRE(wait);
        CHECK(occurrences(source.data, wait, "[") == (settled ? 32 : 0));
        CHECK(occurrences(source.data, wait, " v1[") == (settled ? 32 : 0));
        fr__text_free(&source);
        fr__ir_free(&prepared);
        fr__ir_free(&ir);
    }
}

TEST(prefetching_kernels_keep_their_order_and_promise_nothing_about_aliasing)
{
    for (int prefetches = 0; prefetches < 2; prefetches++) {
        fr_ir_builder b = {0};
        fr_value in = fr__ir_buffer(&b, FR_FLOAT32, false),
                 out = fr__ir_buffer(&b, FR_FLOAT32, true);
        if (prefetches) fr__ir_mark_prefetched(&b, in);
        fr_value item = global_id(&b, 64);
        fr__ir_store(&b, (fr_address){out, .index = item}, fr__ir_constant(&b, FR_FLOAT32, 0));
        fr_value x = fr__ir_load(&b, (fr_address){in, .index = item});
        fr__ir_store(&b, (fr_address){out, item, .displacement = 64}, x);
        fr_ir ir, prepared;
        REQUIRE(CHECK_OK(fr__ir_finish(&b, 64, &ir)));
        REQUIRE(CHECK_OK(fr__ir_prepare_for_gpu(&ir, 32, &prepared)));
        const fr_instruction *first = prepared.code;
        while (first->op != FR_OP_LOAD && first->op != FR_OP_STORE)
            first++;
        CHECK(first->op == (prefetches ? FR_OP_STORE : FR_OP_LOAD));
        fr_text source = {0};
        fr__emit(&fr__cuda_c, &prepared, &source);
        CHECK((strstr(fr__text_string(&source), "restrict") == NULL) == prefetches);
        fr__text_free(&source);
        fr__ir_free(&prepared);
        fr__ir_free(&ir);
    }
}

TEST(long_kernels_take_linear_time)
{
    clock_t start = clock();
    fr_ir ir;
    REQUIRE(prepare_roots(FR_FLOAT32, 1, 0, 40000, &ir));
    CHECK(ir.count > 120000);
    CHECK((double)(clock() - start) / CLOCKS_PER_SEC < 10);
    fr__ir_free(&ir);
}

enum { SLICE = 16, ITEMS = 4 };

typedef struct {
    fr_ir_builder b;
    uint64_t state;
    fr_value buffers[3], indices[3], predicates[2], sum;
} random_kernel;

static uint32_t pick(random_kernel *k, uint32_t choices)
{
    return (uint32_t)(next_random(&k->state) % choices);
}

/* Each item keeps to its own slice of each buffer, which its indices reach in overlapping ways. */
static fr_address random_address(random_kernel *k)
{
    return (fr_address){k->buffers[pick(k, 3)], k->indices[pick(k, 3)], k->predicates[pick(k, 2)],
                        pick(k, 8), 4};
}

static void add_random_access(random_kernel *k, fr_address at, uint32_t kind)
{
    fr_ir_builder *b = &k->b;
    fr_value sum = fr__ir_with(b, FR_OP_MUL, fr__ir_get(b, k->sum), 31);
    if (kind < 4 || at.buffer == k->buffers[0])
        sum = fr__ir_binary(b, FR_OP_ADD, sum, fr__ir_load(b, at));
    else if (kind == 4 && at.buffer == k->buffers[1])
        fr__ir_atomic(b, FR_OP_ADD, at, sum);
    else
        fr__ir_store(b, at, sum);
    fr__ir_set(b, k->sum, fr__ir_with(b, FR_OP_ADD, sum, 1));
}

/* Runs of accesses, forwards or backwards, with other accesses, barriers and loops in their midst.
 */
static void add_random_runs(random_kernel *k, int runs)
{
    for (int run = 0; run < runs; run++) {
        fr_address at = random_address(k);
        uint32_t kind = pick(k, 10), order = pick(k, 4), first = 4 * pick(k, 2);
        for (uint32_t i = 0; i < 4; i++) {
            at.displacement = first + (i ^ order);
            add_random_access(k, at, kind);
            uint32_t event = pick(k, 24);
            fr_address near = at;
            near.displacement = pick(k, 8);
            near.predicate = k->predicates[pick(k, 2)];
            if (event < 4) add_random_access(k, event < 2 ? near : random_address(k), pick(k, 10));
            if (event == 4) fr__ir_barrier(&k->b);
            if (event != 5 || runs == 1) continue;
            fr__ir_loop(&k->b, int32_constant(&k->b, 0), int32_constant(&k->b, pick(k, 3)),
                        int32_constant(&k->b, 1));
            add_random_access(k, near, pick(k, 10));
            add_random_runs(k, 1);
            fr__ir_end(&k->b);
        }
    }
}

static fr_error *build_random_kernel(uint64_t seed, fr_ir *ir)
{
    random_kernel k = {.state = seed << 32};
    fr_ir_builder *b = &k.b;
    k.buffers[0] = fr__ir_buffer(b, FR_UINT32, false);
    k.buffers[1] = fr__ir_buffer(b, FR_UINT32, true);
    k.buffers[2] = fr__ir_local_buffer(b, FR_UINT32, SLICE * ITEMS);
    fr_value item = fr__ir_id(b, FR_OP_LOCAL_ID), slice = fr__ir_with(b, FR_OP_MUL, item, SLICE);
    fr_value loaded = fr__ir_load(b, (fr_address){k.buffers[0], .index = item});
    fr_value offset = fr__ir_cast(b, FR_INT32, fr__ir_with(b, FR_OP_AND, loaded, 4));
    k.indices[0] = slice;
    k.indices[1] = fr__ir_with(b, FR_OP_ADD, slice, 4);
    k.indices[2] = fr__ir_binary(b, FR_OP_ADD, slice, offset);
    k.predicates[1] = fr__ir_with(b, FR_OP_LT, item, ITEMS / 2);
    k.sum = fr__ir_variable(b, loaded);
    for (int d = 0; d < SLICE; d++)
        fr__ir_store(b, (fr_address){k.buffers[2], slice, .displacement = d}, loaded);
    add_random_runs(&k, 8);
    fr__ir_store(b, (fr_address){k.buffers[1], slice, .displacement = SLICE - 1},
                 fr__ir_get(b, k.sum));
    return fr__ir_finish(b, ITEMS, ir);
}

TEST(random_accesses_keep_their_meaning)
{
    int vector_loads = 0, vector_stores = 0;
    for (uint64_t seed = 0; seed < 1000; seed++) {
        fr_ir ir[2];
        REQUIRE(CHECK_OK(build_random_kernel(seed, &ir[0])));
        ir[0].settled = seed % 2;
        REQUIRE(CHECK_OK(fr__ir_prepare_for_gpu(&ir[0], 0, &ir[1])));
        vector_loads += count_ops(&ir[1], FR_OP_LOAD, 4);
        vector_stores += count_ops(&ir[1], FR_OP_STORE, 4);
        uint32_t in[SLICE * ITEMS], out[2][SLICE * ITEMS] = {0};
        uint64_t state = seed;
        for (size_t i = 0; i < FR_COUNT(in); i++)
            in[i] = (uint32_t)next_random(&state);
        for (int i = 0; i < 2; i++) {
            test_argument arguments[] = {{in, .bytes = sizeof in},
                                         {out[i], .bytes = sizeof out[i]}};
            const char *fault = evaluate(&ir[i], 0, 1, arguments);
            CHECK_THAT(!fault, "seed %d: %s", (int)seed, fault);
            fr__ir_free(&ir[i]);
        }
        CHECK_THAT(memcmp(out[0], out[1], sizeof out[0]) == 0, "seed %d differs", (int)seed);
    }
    CHECK(vector_loads > 1000 && vector_stores > 500);
}

TEST(preparing_and_emitting_survive_every_failed_allocation)
{
    fr_ir ir;
    REQUIRE(CHECK_OK(teams_in_loops(256, 2, 1, &ir)));
    bool fired = true;
    for (uint64_t attempt = 0; fired; attempt++) {
        fr_ir prepared;
        fr_text source = {0};
        fr__fault_arm(FR_FAULT_HOST_MEMORY, attempt / 2 + 1, attempt % 2);
        fr_error *error = fr__ir_prepare_for_gpu(&ir, 32, &prepared);
        if (!error) fr__emit(&fr__cuda_c, &prepared, &source);
        fired = fr__fault_disarm();
        CHECK(fired == (error || source.failed));
        CHECK(!error || (error->status == FR_ERROR_NO_MEMORY && !prepared.code));
        fr__error_release(error);
        fr__ir_free(&prepared);
        fr__text_free(&source);
    }
    fr__ir_free(&ir);
}
