/* The CPU's interpreter: its forms and registers, accesses, teams and refusals. */
#include "backend/cpu/program.h"
#include "cpu_kernel.h"
#include "ir_reference.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum { GROUPS = 3, MOST_LANES = 1024, MOST_VALUES = 4096, TABLE = 300, OUTPUTS = 6 };

/* Random kernels of index arithmetic, predicates, loads, variables and loops. */
typedef struct {
    fr_ir_builder b;
    uint64_t random;
    uint32_t group_size;
    fr_value table, variables[2];
    fr_value values[MOST_VALUES];
    size_t count;
} generator;

static size_t below(generator *g, size_t limit)
{
    return next_random(&g->random) % limit;
}

static fr_value some_constant(generator *g, fr_dtype type)
{
    static const int64_t edges[] = {INT32_MAX, INT32_MIN, UINT32_MAX,
                                    INT64_MAX, INT64_MIN, 1 << 22};
    uint64_t x = below(g, 3) ? below(g, 9) - 2 : below(g, 2 * g->group_size);
    if (below(g, 10) == 0) x = (uint64_t)edges[below(g, FR_COUNT(edges))] - x;
    return fr__ir_integer(&g->b, type, (int64_t)x);
}

static fr_value some_value(generator *g, fr_dtype type)
{
    fr_value x = 0;
    for (int tries = 0; tries < 8 && fr__ir_type(&g->b, x) != type; tries++)
        x = g->values[below(g, g->count)];
    return fr__ir_cast(&g->b, type, x);
}

static fr_value some_load(generator *g, fr_dtype type)
{
    fr_ir_builder *b = &g->b;
    fr_value index = some_value(g, type == FR_INT64 ? type : FR_INT32);
    fr_value zero = fr__ir_integer(b, fr__ir_type(b, index), 0);
    fr_value inside = fr__ir_both(b, fr__ir_binary(b, FR_OP_LE, zero, index),
                                  fr__ir_with(b, FR_OP_LT, index, TABLE));
    if (below(g, 2)) inside = fr__ir_both(b, inside, some_value(g, FR_BOOL));
    return fr__ir_load(b, (fr_address){.buffer = g->table, .index = index, .predicate = inside});
}

/* Work on x that is used only in the first few lanes, and y elsewhere. */
static fr_value guarded_value(generator *g, fr_value x, fr_value y)
{
    fr_ir_builder *b = &g->b;
    fr_dtype type = fr__ir_type(b, x);
    fr_value item = item_index(b, g->group_size);
    fr_value is_used = fr__ir_with(b, FR_OP_LT, item, (int64_t)below(g, GROUPS * g->group_size));
    x = fr__ir_binary(b, FR_OP_XOR, fr__ir_cast(b, type, some_load(g, type)), x);
    return fr__ir_select(b, is_used, x, y);
}

static fr_value some_instruction(generator *g)
{
    static const fr_dtype types[] = {FR_INT32, FR_INT32, FR_INT64, FR_UINT32};
    static const fr_op numeric[] = {
        FR_OP_ADD, FR_OP_ADD, FR_OP_SUB, FR_OP_MUL, FR_OP_MUL, FR_OP_DIV, FR_OP_REM, FR_OP_SHL,
        FR_OP_SHR, FR_OP_AND, FR_OP_MIN, FR_OP_LT,  FR_OP_LT,  FR_OP_LE,  FR_OP_EQ,  FR_OP_NE};
    fr_ir_builder *b = &g->b;
    fr_dtype type = types[below(g, FR_COUNT(types))];
    fr_value p = some_value(g, FR_BOOL), q = some_value(g, FR_BOOL), x = some_value(g, type);
    fr_value y = below(g, 3) ? some_constant(g, type) : some_value(g, type);
    fr_op op = numeric[below(g, FR_COUNT(numeric))];
    switch (below(g, 16)) {
    case 0: return fr__ir_select(b, p, x, y);
    case 1: return fr__ir_select(b, p, q, some_value(g, FR_BOOL));
    case 2: return fr__ir_binary(b, below(g, 2) ? FR_OP_AND : FR_OP_OR, p, q);
    case 3: return fr__ir_unary(b, FR_OP_NOT, p);
    case 4: return fr__ir_unary(b, FR_OP_NEG, x);
    case 5: return some_load(g, type);
    case 6: return fr__ir_get(b, g->variables[below(g, 2)]);
    case 7: return fr__ir_bitcast(b, type == FR_INT64 ? FR_UINT64 : FR_UINT32, x);
    case 8:
    case 9: return fr__ir_binary(b, op, y, x);
    case 10: return guarded_value(g, x, y);
    default: return fr__ir_binary(b, op, x, y);
    }
}

static void add_region(generator *g, int depth)
{
    fr_ir_builder *b = &g->b;
    for (size_t left = 4 + below(g, 16); left > 0; left--) {
        fr_value x = some_instruction(g);
        g->values[g->count++] = x;
        if (below(g, 6) == 0) fr__ir_set(b, g->variables[below(g, 2)], fr__ir_cast(b, FR_INT64, x));
        if (depth == 2 || below(g, 12)) continue;
        size_t outside = g->count;
        fr_value end = fr__ir_integer(b, FR_INT32, (int64_t)below(g, 6) - 1);
        fr_value step = fr__ir_integer(b, FR_INT32, 1 + (int64_t)below(g, 2));
        g->values[g->count++] = fr__ir_loop(b, fr__ir_integer(b, FR_INT32, -1), end, step);
        add_region(g, depth + 1);
        fr__ir_end(b);
        g->count = outside;
    }
}

static fr_ir random_kernel(uint64_t seed)
{
    static generator g;
    g = (generator){.random = seed, .group_size = 1u << seed % 8};
    fr_ir_builder *b = &g.b;
    g.table = fr__ir_buffer(b, FR_INT16, false);
    fr_value out = fr__ir_buffer(b, FR_INT64, true), item = item_index(b, g.group_size);
    g.values[g.count++] = item;
    g.values[g.count++] = fr__ir_id(b, FR_OP_LOCAL_ID);
    for (size_t i = 0; i < FR_COUNT(g.variables); i++)
        g.variables[i] = fr__ir_variable(b, some_value(&g, FR_INT64));
    add_region(&g, 0);
    for (size_t i = 0; i < OUTPUTS; i++) {
        fr_value x = i < 2 ? fr__ir_get(b, g.variables[i]) : g.values[g.count + 1 - i];
        fr_address at = address_in(out, item);
        at.displacement = (int64_t)(i * GROUPS * g.group_size);
        if (i % 3 == 2) at.predicate = some_value(&g, FR_BOOL);
        fr__ir_store(b, at, fr__ir_cast(b, FR_INT64, x));
    }
    return finish(b, g.group_size);
}

/* One work-item, on its own. */
static void run_item(const fr_ir *ir, uint32_t group, uint32_t lane, void *const *buffers)
{
    static uint64_t values[MOST_VALUES];
    for (fr_value v = 1; v < ir->count; v++) {
        const fr_instruction *at = &ir->code[v];
        uint64_t x = values[at->in[0]], y = values[at->in[1]], z = values[at->in[2]];
        fr_dtype first_type = ir->code[at->in[0]].type;
        size_t index = (size_t)y + (size_t)at->displacement;
        switch (at->op) {
        case FR_OP_CONSTANT:
        case FR_OP_BUFFER: values[v] = at->bits; break;
        case FR_OP_GROUP_ID: values[v] = group; break;
        case FR_OP_LOCAL_ID: values[v] = lane; break;
        case FR_OP_CAST: values[v] = reference_cast(at->type, first_type, x); break;
        case FR_OP_BITCAST:
        case FR_OP_VARIABLE:
        case FR_OP_GET: values[v] = x; break;
        case FR_OP_SET: values[at->in[0]] = y; break;
        case FR_OP_LOAD: values[v] = z ? get_element(buffers[x], at->type, index) : 0; break;
        case FR_OP_STORE:
            if (!at->in[2] || z) set_element(buffers[x], at->type, index, values[at->in[3]]);
            break;
        case FR_OP_LOOP:
            values[v] = x;
            for (fr_value loop = v; (int32_t)x >= (int32_t)y; v++)
                if (ir->code[v].op == FR_OP_END && ir->code[v].in[0] == loop) break;
            break;
        case FR_OP_END: {
            const fr_instruction *loop = &ir->code[at->in[0]];
            values[at->in[0]] = (uint32_t)(x + values[loop->in[2]]);
            if ((int32_t)values[at->in[0]] < (int32_t)values[loop->in[1]]) v = at->in[0];
            break;
        }
        default: values[v] = reference_arithmetic(at->op, first_type, x, y, z);
        }
    }
}

TEST(random_kernels_match_items_run_one_by_one)
{
    static int64_t got[OUTPUTS * GROUPS * 128], wanted[FR_COUNT(got)];
    int16_t table[TABLE];
    for (int i = 0; i < TABLE; i++)
        table[i] = (int16_t)(i * 37 % 101 - 10);
    for (uint64_t seed = 0; seed < 4000; seed++) {
        fr_ir ir = random_kernel(seed);
        REQUIRE(ir.count <= MOST_VALUES);
        memset(wanted, 0x55, sizeof wanted);
        for (uint32_t item = 0; item < GROUPS * ir.group_size; item++)
            run_item(&ir, item / ir.group_size, item % ir.group_size, (void *[]){table, wanted});
        bool passed = true;
        for (int level = 0; level < level_count() && passed; level++) {
            memset(got, 0x55, sizeof got);
            run_kernel(&ir, level, GROUPS, ARGUMENTS(POINTER(table), POINTER(got)));
            passed = CHECK_THAT(memcmp(got, wanted, sizeof got) == 0, "seed %" PRIu64 ", level %d",
                                seed, level);
        }
        fr__ir_free(&ir);
        if (!passed) return;
    }
}

/* out[start + i * stride] = ~in[start + i * stride], for i from `from` up to `to`. */
static fr_ir strided_kernel(fr_dtype type, uint32_t group_size)
{
    fr_ir_builder b = {0};
    fr_value in = fr__ir_buffer(&b, type, false), out = fr__ir_buffer(&b, type, true);
    fr_value start = fr__ir_parameter(&b, FR_INT64), stride = fr__ir_parameter(&b, FR_INT64);
    fr_value from = fr__ir_parameter(&b, FR_INT64), to = fr__ir_parameter(&b, FR_INT64);
    fr_value i = fr__ir_cast(&b, FR_INT64, item_index(&b, group_size));
    fr_address at = address_in(
        in, fr__ir_binary(&b, FR_OP_ADD, start, fr__ir_binary(&b, FR_OP_MUL, i, stride)));
    at.predicate =
        fr__ir_both(&b, fr__ir_binary(&b, FR_OP_LE, from, i), fr__ir_binary(&b, FR_OP_LT, i, to));
    fr_value x = fr__ir_unary(&b, FR_OP_NOT, fr__ir_load(&b, at));
    at.buffer = out;
    fr__ir_store(&b, at, x);
    return finish(&b, group_size);
}

/* The active lanes lie against one end of a page, and what is beyond it faults. */
static void check_strided(const fr_ir *ir, fr_dtype type, char *in, char *out, size_t page)
{
    static const int64_t strides[] = {1, 0, -1, 2, 3, -2, 4, 5};
    int64_t length = (int64_t)page / fr__dtypes[type].size;
    for (size_t c = 0; c < 16 * FR_COUNT(strides); c++) {
        int64_t stride = strides[c / 16], from = c & 1 ? 5 : 0, count = c & 2 ? 64 : c & 4 ? 37 : 1;
        int64_t span = (count - 1) * llabs(stride), lowest = c & 8 ? length - 1 - span : 0;
        int64_t start = (stride < 0 ? lowest + span : lowest) - from * stride;
        for (int level = 0; level < level_count(); level++) {
            memset(out, 0, page);
            run_kernel(ir, level, 128 / ir->group_size,
                       ARGUMENTS(POINTER(in), POINTER(out), (uint64_t)start, (uint64_t)stride,
                                 (uint64_t)from, (uint64_t)(from + count)));
            for (int64_t i = 0; i < length; i++) {
                bool is_hit =
                    i >= lowest && i <= lowest + span && (!stride || (i - lowest) % stride == 0);
                uint64_t flipped =
                    reference_arithmetic(FR_OP_NOT, type, get_element(in, type, i), 0, 0);
                REQUIRE(get_element(out, type, i) == (is_hit ? flipped : 0));
            }
        }
    }
}

TEST(idle_lanes_touch_no_memory)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *pages = mmap(NULL, 5 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    REQUIRE(pages != MAP_FAILED);
    char *in = pages + page, *out = pages + 3 * page;
    REQUIRE(mprotect(in, page, PROT_READ | PROT_WRITE) == 0);
    REQUIRE(mprotect(out, page, PROT_READ | PROT_WRITE) == 0);
    for (size_t i = 0; i < page; i++)
        in[i] = (char)(i % 127);
    for (fr_dtype type = FR_UINT8; type <= FR_UINT64; type++) {
        for (uint32_t group_size = 1; group_size <= 64; group_size *= 4) {
            fr_ir ir = strided_kernel(type, group_size);
            check_strided(&ir, type, in, out, page);
            fr__ir_free(&ir);
        }
    }
    munmap(pages, 5 * page);
}

TEST(a_loaded_value_outlives_a_store_to_its_place)
{
    int32_t data[64];
    for (int i = 0; i < 64; i++)
        data[i] = i;
    fr_ir_builder b = {0};
    fr_address low = address_in(fr__ir_buffer(&b, FR_INT32, true), item_index(&b, 32)), high = low;
    high.displacement = 32;
    fr_value x = fr__ir_load(&b, low);
    fr__ir_store(&b, low, fr__ir_load(&b, high));
    fr__ir_store(&b, high, x);
    fr_ir ir = finish(&b, 32);
    run_kernel(&ir, level_count() - 1, 1, ARGUMENTS(POINTER(data)));
    fr__ir_free(&ir);
    for (int i = 0; i < 64; i++)
        REQUIRE(data[i] == (i ^ 32));
}

TEST(loops_run_up_to_the_limit_of_their_type)
{
    for (fr_dtype type = FR_INT32; type <= FR_INT64; type++) {
        int64_t most = type == FR_INT32 ? INT32_MAX : INT64_MAX, last = 0;
        fr_ir_builder b = {0};
        fr_value zero = fr__ir_integer(&b, type, 0);
        fr_value counter =
            fr__ir_loop(&b, fr__ir_integer(&b, type, -most), fr__ir_integer(&b, type, most),
                        fr__ir_integer(&b, type, most - 1));
        store_output(&b, zero, counter);
        fr__ir_end(&b);
        fr_ir ir = finish(&b, 1);
        run_kernel(&ir, 0, 1, ARGUMENTS(POINTER(&last)));
        fr__ir_free(&ir);
        CHECK(last == most - 2);
    }
}

typedef struct {
    fr_op op, combine;
    fr_dtype type;
    uint32_t group_size, size, stride;
} team;

/* Values that combine exactly, in any order. */
static uint64_t team_input(team t, size_t i)
{
    uint64_t state = i, random = next_random(&state);
    if (t.type == FR_BOOL) return (random % t.size == 0) == (t.combine == FR_OP_OR);
    if (!is_float_type(t.type)) return fr__integer_bits(t.type, (int64_t)(random | 1));
    if (t.combine != FR_OP_MUL) return fr__float_bits(t.type, (double)(random % 2001) - 1000);
    return fr__float_bits(t.type, random % 32 ? -1 : random % 64 ? 2 : 0.5);
}

static void check_team(team t)
{
    static uint64_t in[MOST_LANES], out[MOST_LANES], wanted[MOST_LANES], totals[MOST_LANES];
    for (size_t i = 0; i < t.group_size; i++) {
        set_element(in, t.type, i, team_input(t, i));
        size_t leader = i - i / t.stride % t.size * t.stride;
        if (i == leader) totals[leader] = fr__identity_bits(t.combine, t.type);
        wanted[i] = totals[leader];
        totals[leader] =
            reference_arithmetic(t.combine, t.type, totals[leader], team_input(t, i), 0);
    }
    for (size_t i = 0; i < t.group_size && t.op == FR_OP_TEAM_REDUCE; i++)
        wanted[i] = totals[i - i / t.stride % t.size * t.stride];

    fr_ir_builder b = {0};
    fr_value item = item_index(&b, t.group_size), x = load_input(&b, t.type, item);
    store_output(&b, item, fr__ir_team(&b, t.op, t.combine, x, t.size, t.stride));
    fr_ir ir = finish(&b, t.group_size);
    for (int level = 0; level < level_count(); level++) {
        run_kernel(&ir, level, 1, ARGUMENTS(POINTER(in), POINTER(out)));
        size_t i = 0;
        while (i < t.group_size && get_element(out, t.type, i) == wanted[i])
            i++;
        CHECK_THAT(i == t.group_size, "%s by %s of %s: lane %zu of %u, teams of %u, %u apart",
                   fr__ops[t.op].name, fr__ops[t.combine].name, fr__dtypes[t.type].name, i,
                   t.group_size, t.size, t.stride);
    }
    fr__ir_free(&ir);
}

TEST(teams_of_every_shape_reduce_and_scan)
{
    static const fr_op combines[] = {FR_OP_ADD, FR_OP_MUL, FR_OP_MIN,
                                     FR_OP_MAX, FR_OP_AND, FR_OP_OR};
    for (size_t c = 0; c < FR_COUNT(combines) * FR_COUNT(ir_types); c++) {
        fr_op combine = combines[c % FR_COUNT(combines)];
        fr_dtype type = ir_types[c / FR_COUNT(combines)];
        if (!fr__is_kind(type, fr__ops[combine].kinds)) continue;
        for (uint32_t lanes = 1; lanes <= MOST_LANES; lanes *= 2) {
            for (uint32_t size = 1; size <= lanes; size *= 2) {
                check_team((team){FR_OP_TEAM_REDUCE, combine, type, lanes, size, 1});
                check_team((team){FR_OP_TEAM_REDUCE, combine, type, lanes, size, lanes / size});
                if (combine == FR_OP_ADD || combine == FR_OP_MUL)
                    check_team((team){FR_OP_TEAM_SCAN, combine, type, lanes, size, 1});
            }
        }
    }
}

TEST(inexact_sums_have_the_same_bits_on_every_level)
{
    static float in[MOST_LANES], first[MOST_LANES], out[MOST_LANES];
    for (int i = 0; i < MOST_LANES; i++)
        in[i] = sinf((float)i) * 1000;
    for (uint32_t size = 4; size <= MOST_LANES; size *= 4) {
        fr_ir_builder b = {0};
        fr_value item = item_index(&b, MOST_LANES), x = load_input(&b, FR_FLOAT32, item);
        x = fr__ir_team(&b, FR_OP_TEAM_SCAN, FR_OP_ADD, x, size, 1);
        store_output(&b, item, fr__ir_team(&b, FR_OP_TEAM_REDUCE, FR_OP_ADD, x, size, 1));
        fr_ir ir = finish(&b, MOST_LANES);
        run_kernel(&ir, 0, 1, ARGUMENTS(POINTER(in), POINTER(first)));
        for (int level = 0; level < level_count(); level++) {
            run_kernel(&ir, level, 1, ARGUMENTS(POINTER(in), POINTER(out)));
            for (int i = 0; i < MOST_LANES; i++)
                CHECK(out[i] == first[i] && out[i] != 0);
        }
        fr__ir_free(&ir);
    }
}

TEST(a_long_chain_needs_few_registers)
{
    enum { LINKS = 10000 };
    static int32_t in[MOST_LANES] = {7}, out[MOST_LANES];
    fr_ir_builder b = {0};
    fr_value item = item_index(&b, MOST_LANES), x = load_input(&b, FR_INT32, item);
    for (int i = 1; i <= LINKS; i++)
        x = fr__ir_with(&b, FR_OP_ADD, x, i);
    store_output(&b, item, x);
    fr_ir ir = finish(&b, MOST_LANES);
    fr_program *program = load_kernel(&ir, 0);
    CHECK(ir.count > 2 * LINKS && program && program->register_count <= 8);
    fr__cpu_backend.unload(fr__cpu_context(0), program);
    run_kernel(&ir, level_count() - 1, 1, ARGUMENTS(POINTER(in), POINTER(out)));
    fr__ir_free(&ir);
    CHECK(out[0] == 7 + LINKS * (LINKS + 1) / 2 && out[MOST_LANES - 1] == out[0] - 7);
}

static void check_refusal(fr_ir_builder *b, uint32_t group_size, const char *cause)
{
    fr_ir ir;
    void *kernel;
    REQUIRE(succeeds(fr__ir_finish(b, group_size, &ir)));
    fr_error *error = fr__cpu_backend.load(fr__cpu_context(0), &ir, NULL, &kernel);
    CHECK(error && error->status == FR_ERROR_UNSUPPORTED && strstr(error->message, cause));
    fr__error_release(error);
    fr__ir_free(&ir);
}

TEST(what_only_gpus_do_is_refused)
{
    fr_ir_builder b = {0};
    fr__ir_barrier(&b);
    check_refusal(&b, 64, "barrier");
    fr_value lane = fr__ir_id(&b, FR_OP_LOCAL_ID);
    fr_instruction shuffle = {.op = FR_OP_SHUFFLE, .type = FR_INT32, .in = {lane, lane}};
    store_output(&b, lane, fr__ir_add(&b, shuffle));
    check_refusal(&b, 64, "shuffle");
    check_refusal(&b, 2048, "2048");
}
