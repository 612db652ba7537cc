/* The verifier refuses each kind of damage to a custom or native kernel, and the printer and the
 * builder handle them. */
#include "custom_samples.h"
#include "ir_refusals.h"

/* The values of `valid`. */
enum {
    ARRAY = 1,
    LENGTH,
    TILE,
    TABLE,
    ITEM,
    OFFSET,
    INSIDE,
    REFERENCE,
    REFERENT,
    LOOP,
    QUAD,
    X,
    LEAST,
    BRANCH,
    PAIR,
    SWAP,
    LEAVE,
    END_BRANCH,
    WRITE,
    BARRIER,
    END_LOOP,
    FENCE,
    COUNT
};

static const fr_instruction valid[COUNT] = {
    [ARRAY] = {FR_OP_BUFFER, FR_UINT8, 1, .label = 1, .bits = ARRAY_WORD},
    [LENGTH] = {FR_OP_PARAMETER, FR_INT64, 1, .bits = ARRAY_WORD + 1},
    [TILE] = {FR_OP_LOCAL_BUFFER, FR_UINT8, 1, .label = 2, .bits = 64},
    [TABLE] = {FR_OP_TABLE, FR_UINT8, 1, .label = 3, .table_bytes = 4, .table_start = 2},
    [ITEM] = {FR_OP_LOCAL_ID, FR_INT32, 1, .bits = 2},
    [OFFSET] = {FR_OP_CAST, FR_INT64, 1, .in = {ITEM}},
    [INSIDE] = {FR_OP_LT, FR_BOOL, 1, .in = {OFFSET, LENGTH}},
    [REFERENCE] = {FR_OP_REFERENCE, FR_INT32, 1, .in = {ARRAY}},
    [REFERENT] = {FR_OP_REFERENT, FR_UINT8, 1, .in = {REFERENCE}},
    [LOOP] = {FR_OP_REPEAT, .lanes = 1, .bits = 4},
    [QUAD] = {FR_OP_READ, FR_FLOAT32, 4, .alignment = 16, .in = {REFERENT, OFFSET, INSIDE},
              .site = 7},
    [X] = {FR_OP_EXTRACT, FR_FLOAT32, 1, .in = {QUAD}},
    [LEAST] = {FR_OP_CALL, FR_FLOAT32, 1, .in = {X, X}, .bits = FR_CALLEE_FMIN},
    [BRANCH] = {FR_OP_IF, .lanes = 1, .in = {INSIDE}},
    [PAIR] = {FR_OP_PACK, FR_INT32, 2, .in = {ITEM, ITEM}},
    [SWAP] = {FR_OP_MODIFY, FR_INT32, 1, FR_OP_EQ, .alignment = 4, .in = {TILE, OFFSET, 0, PAIR}},
    [LEAVE] = {FR_OP_LEAVE, .lanes = 1, .in = {LOOP}},
    [END_BRANCH] = {FR_OP_END, .lanes = 1, .in = {BRANCH}},
    [WRITE] = {FR_OP_WRITE, FR_FLOAT32, 1, .alignment = 4, .in = {TILE, OFFSET, 0, LEAST}},
    [BARRIER] = {FR_OP_BARRIER, .lanes = 1, .site = 8},
    [END_LOOP] = {FR_OP_END, .lanes = 1, .in = {LOOP}},
    [FENCE] = {FR_OP_FENCE, .lanes = 1},
};

static fr_instruction code[COUNT];
static fr_ir kernel;

static void reset(void)
{
    static char data[] = "f\0text";
    memcpy(code, valid, sizeof code);
    kernel = (fr_ir){code,
                     COUNT,
                     .group_size = 30,
                     .argument_count = SAMPLE_WORDS,
                     .form = FR_IR_CUSTOM,
                     .group_shape = {5, 3, 2}};
    kernel.data = (fr_text){.data = data, .length = sizeof data - 1};
}

static void make_native(void)
{
    kernel.form = FR_IR_NATIVE;
    kernel.count = TILE + 1;
    code[LENGTH] =
        (fr_instruction){FR_OP_PARAMETER, FR_UINT8, 1, .alignment = 16, .bits = NARROW_WORD};
}

TEST(accepts_valid_kernels)
{
    reset();
    CHECK_OK(fr__ir_verify(&kernel));
    make_native();
    CHECK_OK(fr__ir_verify(&kernel));
}

TEST(keeps_the_forms_apart)
{
    REFUSES((kernel.form = FR_IR_LOCKSTEP, kernel.group_size = 32),
            "`v4 = table uint8`: this form");
    REFUSES(code[QUAD].op = FR_OP_LOAD, "this form of kernel has no such");
    REFUSES(code[LOOP].op = FR_OP_LOOP, "this form of kernel has no such");
    REFUSES((make_native(), kernel.count++), "this form of kernel has no such");
    REFUSES((make_native(), kernel.data.length = 1), "has no name");
    REFUSES((make_native(), code[LENGTH].alignment = 17), "out of range");
    REFUSES(code[LENGTH].alignment = 8, "only a native kernel");
}

TEST(refuses_bad_launches)
{
    REFUSES(kernel.group_size = 32, "product of its shape");
    REFUSES(kernel.group_shape[1] = 0, "shape is out of range");
    REFUSES(kernel.group_shape[2] = 100, "shape is out of range");
    REFUSES(kernel.argument_count = 2, "fixed arguments");
    REFUSES(code[ITEM].bits = 3, "no such dimension");
    REFUSES(code[ARRAY].bits = WIDE_WORD, "has no length");
    REFUSES(code[LENGTH].type = FR_INT32, "length is an int64");
}

TEST(refuses_bad_regions)
{
    REFUSES(code[BRANCH].in[0] = ITEM, "must be bool");
    REFUSES(code[LEAVE].in[0] = BRANCH, "only a block or a repeat");
    REFUSES(code[LEAVE].in[0] = ITEM, "wrong kind");
    REFUSES(code[SWAP] = code[LEAVE], "comes last");
    REFUSES(code[FENCE] = code[LEAVE], "has ended");
    REFUSES(code[WRITE].in[3] = SWAP, "has ended");
    REFUSES(code[END_BRANCH].in[0] = LOOP, "innermost");
    REFUSES(code[END_LOOP] = code[FENCE], "never ends");
    REFUSES(code[LOOP].type = FR_INT32, "can have no type");
    REFUSES(code[BARRIER] = code[TILE], "outside all regions");
}

TEST(refuses_bad_accesses)
{
    REFUSES(code[TILE].type = FR_INT32, "holds uint8");
    REFUSES(code[TABLE].table_start = 3, "outside the kernel's data");
    REFUSES(code[REFERENT].in[0] = OFFSET, "a reference is int32");
    REFUSES(code[QUAD].in[1] = ITEM, "must be int64");
    REFUSES(code[QUAD].in[2] = ITEM, "must be bool");
    REFUSES(code[QUAD].alignment = 4, "the whole size");
    REFUSES(code[WRITE].in[0] = TABLE, "never written");
    REFUSES(code[WRITE].in[3] = QUAD, "another type");
    REFUSES(code[SWAP].in[3] = ITEM, "are packed");
    REFUSES((code[SWAP].in[3] = ITEM, code[SWAP].combine = FR_OP_MUL), "no such atomic");
    REFUSES(code[TILE].op = FR_OP_PRIVATE_BUFFER, "global or local");
    REFUSES(code[LEAST].bits = FR_CALLEE_COUNT, "no such function");
    REFUSES(code[LEAST].bits = FR_CALLEE_CBRT, "number of operands");
    REFUSES(code[LEAST].in[1] = ITEM, "types differ");
}

TEST(prints_custom_kernels)
{
    static const char *const wanted[] = {
        "custom kernel: groups of 5 x 3 x 2, 9 arguments\n",
        "\n  v4 = table uint8 length 4 from 2 label 3\n  v5 = local_id int32 dimension 2\n",
        "\n  v10 = repeat unroll 4\n    v11 = read float32x4 v9[v6] if v7 site 7\n",
        "\n    v13 = call float32 v12 v12 fmin\n",
        "\n      v16 = modify int32 eq v3[v6] v15\n      v17 = leave v10\n    v18 = end v14\n",
    };
    reset();
    fr_text text = {0};
    fr__ir_print(&kernel, &text);
    for (size_t i = 0; i < FR_COUNT(wanted); i++)
        CHECK_THAT(strstr(fr__text_string(&text), wanted[i]), "no \"%s\" in\n%s", wanted[i],
                   fr__text_string(&text));
    fr__text_free(&text);
}

TEST(shares_only_values_that_are_in_scope)
{
    fr_ir_builder b = sample_builder();
    fr_value x = fr__ir_word(&b, FR_INT32, NARROW_WORD), outer = fr__ir_with(&b, FR_OP_ADD, x, 1);
    fr_value loop = fr__ir_repeat(&b, 8), inner = fr__ir_with(&b, FR_OP_ADD, x, 2);
    CHECK(fr__ir_with(&b, FR_OP_ADD, x, 1) == outer && fr__ir_with(&b, FR_OP_ADD, x, 2) == inner);
    fr_value late = fr__ir_with(&b, FR_OP_ADD, x, 3);
    b.region = 0;
    CHECK(fr__ir_with(&b, FR_OP_ADD, x, 3) != late);
    b.region = loop;
    fr__ir_leave_if(&b, fr__ir_with(&b, FR_OP_LT, inner, 0), loop);
    fr__ir_end(&b);
    CHECK(fr__ir_with(&b, FR_OP_ADD, x, 2) != inner);
    fr_ir ir = finish_sample(&b);
    CHECK_OK(fr__custom_simplify(&ir));
    CHECK(count_of(&ir, FR_OP_REPEAT) == 1);
    for (fr_value value = 1; value < ir.count; value++)
        CHECK(ir.code[value].op != FR_OP_REPEAT || ir.code[value].bits == 8);
    fr__ir_free(&ir);
}
