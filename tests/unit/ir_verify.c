/* The verifier refuses each kind of damage to a valid kernel, and the printer shows kernels. */
#include "ir_refusals.h"
#include "ir_samples.h"

/* The values of `valid`. */
enum {
    IN = 1,
    OUT,
    COUNT,
    ITEM,
    ZERO,
    FOUR,
    INDEX,
    INSIDE,
    QUAD,
    X,
    SUM,
    LIMIT,
    BOUND,
    LOOP,
    OLD,
    NEW,
    SET_SUM,
    END,
    TOTAL,
    TEAM,
    STORE,
    SCRATCH,
    ATOMIC,
    SET_LIMIT,
    LENGTH
};

static const fr_instruction valid[LENGTH] = {
    [IN] = {FR_OP_BUFFER, FR_FLOAT32, 1, .bits = 0},
    [OUT] = {FR_OP_BUFFER, FR_FLOAT32, 1, .bits = 1},
    [COUNT] = {FR_OP_PARAMETER, FR_INT32, 1, .bits = 3},
    [ITEM] = {FR_OP_LOCAL_ID, FR_INT32, .lanes = 1},
    [ZERO] = {FR_OP_CONSTANT, FR_INT32, 1, .bits = 0},
    [FOUR] = {FR_OP_CONSTANT, FR_INT32, 1, .bits = 4},
    [INDEX] = {FR_OP_MUL, FR_INT32, 1, .in = {ITEM, FOUR}},
    [INSIDE] = {FR_OP_LT, FR_BOOL, 1, .in = {INDEX, COUNT}},
    [QUAD] = {FR_OP_LOAD, FR_FLOAT32, 4, .alignment = 4, .in = {IN, INDEX, INSIDE},
              .displacement = 8},
    [X] = {FR_OP_EXTRACT, FR_FLOAT32, 1, .in = {QUAD}, .bits = 3},
    [SUM] = {FR_OP_VARIABLE, FR_FLOAT32, 1, .in = {X}},
    [LIMIT] = {FR_OP_VARIABLE, FR_INT32, 1, .in = {COUNT}},
    [BOUND] = {FR_OP_GET, FR_INT32, 1, .in = {LIMIT}},
    [LOOP] = {FR_OP_LOOP, FR_INT32, 1, .in = {ZERO, BOUND, FOUR}},
    [OLD] = {FR_OP_GET, FR_FLOAT32, 1, .in = {SUM}},
    [NEW] = {FR_OP_ADD, FR_FLOAT32, 1, .in = {OLD, X}},
    [SET_SUM] = {FR_OP_SET, FR_FLOAT32, 1, .in = {SUM, NEW}},
    [END] = {FR_OP_END, .lanes = 1, .in = {LOOP}},
    [TOTAL] = {FR_OP_GET, FR_FLOAT32, 1, .in = {SUM}},
    [TEAM] = {FR_OP_TEAM_REDUCE, FR_FLOAT32, 1, FR_OP_ADD, .in = {TOTAL}, .team_size = 16,
              .team_stride = 4},
    [STORE] = {FR_OP_STORE, FR_FLOAT32, 1, .alignment = 1, .in = {OUT, ITEM, 0, TEAM}},
    [SCRATCH] = {FR_OP_LOCAL_BUFFER, FR_FLOAT32, 1, .bits = 64},
    [ATOMIC] = {FR_OP_ATOMIC, FR_FLOAT32, 1, FR_OP_ADD, .alignment = 1, .in = {OUT, ZERO, 0, X}},
    [SET_LIMIT] = {FR_OP_SET, FR_INT32, 1, .in = {LIMIT, FOUR}},
};

static fr_instruction code[LENGTH];
static fr_ir kernel;

static void reset(void)
{
    memcpy(code, valid, sizeof code);
    kernel = (fr_ir){code, LENGTH, .group_size = 64, .argument_count = 4};
}

TEST(accepts_valid_kernels)
{
    reset();
    CHECK_OK(fr__ir_verify(&kernel));
    kernel.count = 1;
    CHECK_OK(fr__ir_verify(&kernel));
}

TEST(refuses_bad_operands)
{
    REFUSES(code[NEW].op = FR_OP_COUNT, "no such operation");
    REFUSES(code[NEW].in[1] = NEW, "must come earlier");
    REFUSES(code[NEW].in[1] = UINT32_MAX, "must come earlier");
    REFUSES(code[NEW].in[1] = 0, "is missing");
    REFUSES(code[NEW].in[2] = X, "too many operands");
    REFUSES(code[NEW].in[1] = IN, "only the target of accesses");
    REFUSES(code[STORE].in[3] = IN, "only the target of accesses");
    REFUSES(code[NEW].in[1] = SUM, "only get and set");
    REFUSES(code[NEW].in[1] = QUAD, "wrong kind");
    REFUSES(code[ATOMIC].in[3] = STORE, "wrong kind");
}

TEST(refuses_bad_types)
{
    REFUSES(code[NEW].type = FR_FLOAT16, "not one of the IR's");
    REFUSES(code[NEW].type = 200, "not one of the IR's");
    REFUSES(code[NEW].in[1] = FOUR, "`v16 = add float32 v15 v6`: the types differ");
    REFUSES(code[NEW].op = FR_OP_XOR, "does not take this type");
    REFUSES(code[INDEX].op = FR_OP_MULHI, "does not take this type");
    REFUSES(code[INSIDE].type = FR_INT32, "result has the wrong type");
    REFUSES(code[FOUR].bits = 1ull << 32, "do not fit");
    REFUSES(code[ITEM].type = FR_INT64, "an id is int32");
    REFUSES(code[SET_SUM].in[1] = FOUR, "the types differ");
    REFUSES((code[TOTAL] = (fr_instruction){FR_OP_BITCAST, FR_FLOAT64, 1, .in = {X}}),
            "sizes differ");
    REFUSES((code[TOTAL] = (fr_instruction){FR_OP_FROM_HALF, FR_FLOAT32, 1, .in = {X}}),
            "turns uint16");
    REFUSES((code[TOTAL] = (fr_instruction){FR_OP_HALF_FMA, FR_FLOAT32, 1, .in = {X, X, X}}),
            "works on uint16");
    REFUSES((code[TOTAL] = (fr_instruction){FR_OP_SHUFFLE, FR_BOOL, 1, .in = {INSIDE, ZERO}}),
            "32- or 64-bit");
    REFUSES((code[TOTAL] = (fr_instruction){FR_OP_MATCH, FR_UINT32, 1, .in = {ITEM}}),
            "works on uint32");
    REFUSES((code[TOTAL] = (fr_instruction){FR_OP_POPCOUNT, FR_FLOAT32, 1, .in = {X}}),
            "works on uint32");
}

TEST(refuses_bad_accesses)
{
    REFUSES(code[IN].type = FR_INT32, "holds another type");
    REFUSES((code[TOTAL] =
                 (fr_instruction){FR_OP_AWAIT, FR_FLOAT32, 1, .alignment = 1, .in = {OUT, ZERO}}),
            "only a global uint64");
    REFUSES(code[STORE].in[1] = X, "an index must be");
    REFUSES(code[STORE].in[2] = ZERO, "a predicate must be bool");
    REFUSES(code[STORE].in[3] = QUAD, "value written has another type");
    REFUSES(code[STORE].alignment = 3, "power of two");
    REFUSES(code[QUAD].alignment = 2, "aligned to its size");
    REFUSES(code[QUAD].displacement = 2, "aligned to its size");
    REFUSES(code[QUAD].lanes = 3, "2 or 4 lanes");
    REFUSES(code[QUAD].type = FR_FLOAT64, "at most 16 bytes");
    REFUSES(code[X].bits = 4, "lane is out of range");
    REFUSES(code[ATOMIC].in[0] = SCRATCH, "for global memory");
    REFUSES(code[ATOMIC].combine = FR_OP_MAX, "no such atomic");
    REFUSES(code[SCRATCH].bits = 0, "length is out of range");
}

TEST(refuses_bad_loops)
{
    REFUSES(code[TEAM].in[0] = NEW, "loop that has ended");
    REFUSES(code[STORE].in[1] = LOOP, "loop that has ended");
    REFUSES(code[END] = code[ZERO], "never ends");
    REFUSES(code[END].in[0] = ZERO, "innermost open loop");
    REFUSES(code[LOOP].in[2] = ZERO, "step must be positive");
    REFUSES(code[FOUR].bits = UINT32_MAX, "step must be positive");
    REFUSES(code[LOOP].in[0] = INDEX, "same for a whole group");
    REFUSES(code[SET_LIMIT].in[1] = ITEM, "same for a whole group");
}

TEST(refuses_bad_teams)
{
    REFUSES(code[TEAM].team_size = 12, "powers of two");
    REFUSES(code[TEAM].team_size = 32, "larger than the group");
    REFUSES(code[TEAM].team_size = 8, "must span the group");
    REFUSES(code[TEAM].op = FR_OP_TEAM_SCAN, "stride must be 1");
    REFUSES(code[TEAM].combine = FR_OP_SUB, "cannot combine");
    REFUSES(code[TEAM].combine = FR_OP_AND, "does not take this type");
}

TEST(refuses_bad_arguments)
{
    REFUSES(code[COUNT].bits = 4, "number is out of range");
    REFUSES(code[COUNT].bits = 1, "named twice");
    REFUSES(code[COUNT].type = FR_BOOL, "cannot be bool");
    REFUSES(kernel.argument_count = FR_MAX_ARGUMENTS + 1, "too many arguments");
    REFUSES(kernel.group_size = 48, "power of two");
    REFUSES(kernel.count = 0, "no code");
}

TEST(prints_an_instruction_a_line)
{
    static const char *const wanted[] = {
        "kernel: groups of 64, 4 arguments\n  v1 = buffer float32 argument 0\n",
        "\n  v5 = constant int32 -2\n  v6 = constant int32 4\n",
        "\n  v9 = load float32x4 v1[v7 + 8] if v8 aligned 4\n",
        "\n  v14 = loop int32 v5 v13 v6\n    v15 = get float32 v11\n",
        "\n  v18 = end v14\n",
        "\n  v20 = team_reduce float32 v19 by add size 16 stride 4\n",
        "\n  v23 = atomic float32 add v2[v5] v10\n",
    };
    reset();
    code[ZERO].bits = fr__integer_bits(FR_INT32, -2);
    fr_text text = {0};
    fr__ir_print(&kernel, &text);
    for (size_t i = 0; i < FR_COUNT(wanted); i++)
        CHECK_THAT(strstr(fr__text_string(&text), wanted[i]), "no \"%s\" in\n%s", wanted[i],
                   fr__text_string(&text));
    fr__text_free(&text);
}
