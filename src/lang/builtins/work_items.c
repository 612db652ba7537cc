/* Where an item is in its launch. */
#include "lang/builtins/compose.h"

enum { DIMENSIONS = 3 };

typedef enum {
    GLOBAL_ID,
    LOCAL_ID,
    GROUP_ID,
    GLOBAL_OFFSET,
    /* Beyond the third dimension these are 1, and those above are 0. */
    GLOBAL_SIZE,
    LOCAL_SIZE,
    GROUP_COUNT,
} quantity;

/* In the narrowest type that holds it, which is the same for each dimension. */
static fr_value along(fr_codegen *g, quantity which, int dimension)
{
    switch (which) {
    case GLOBAL_ID: return fr__global_id(g, dimension);
    case LOCAL_ID: return fr__ir_local_id(g->b, g->request->group, dimension);
    case GROUP_ID: return fr__group_id(g, dimension);
    case GLOBAL_SIZE: return fr__global_size(g, dimension);
    case LOCAL_SIZE: return fr__ir_integer(g->b, FR_INT32, g->request->group[dimension]);
    case GROUP_COUNT: return fr__group_count(g, dimension);
    default: return fr__ir_integer(g->b, FR_INT32, 0);
    }
}

static fr_value by_dimension(fr_ir_builder *b, fr_lane *in)
{
    fr_codegen *g = in->call->g;
    quantity which = in->call->row->variant;
    int64_t known;
    if (fr__integer_value(in->call->expr->arguments[0], &known) && known >= 0 && known < DIMENSIONS)
        return along(g, which, (int)known);

    fr_value value = fr__ir_integer(b, fr__ir_type(b, along(g, which, 0)), which >= GLOBAL_SIZE);
    for (int dimension = 0; dimension < DIMENSIONS; dimension++) {
        fr_value is_asked = fr__ir_with(b, FR_OP_EQ, in->x, dimension);
        value = fr__ir_select(b, is_asked, along(g, which, dimension), value);
    }
    return value;
}

static void work_dim(fr_ir_builder *b, fr_builtin_call *call)
{
    call->result.lanes[0] = fr__ir_integer(b, FR_UINT32, call->g->request->dimensions);
}

static void local_linear_id(fr_ir_builder *b, fr_builtin_call *call)
{
    fr_value id = fr__ir_flat_local_id(b, call->g->request->group);
    call->result.lanes[0] = fr__ir_cast(b, FR_UINT64, id);
}

static void global_linear_id(fr_ir_builder *b, fr_builtin_call *call)
{
    int dimension = call->g->request->dimensions - 1;
    fr_value id = fr__global_id(call->g, dimension);
    while (dimension-- > 0) {
        id = times(b, id, fr__global_size(call->g, dimension));
        id = plus(b, id, fr__global_id(call->g, dimension));
    }
    call->result.lanes[0] = fr__ir_cast(b, FR_UINT64, id);
}

const fr_builtin_row fr__work_item_builtins[] = {
    {"get_global_id", "z:u", .variant = GLOBAL_ID, .lane = by_dimension},
    {"get_local_id", "z:u", .variant = LOCAL_ID, .lane = by_dimension},
    {"get_group_id", "z:u", .variant = GROUP_ID, .lane = by_dimension},
    {"get_global_offset", "z:u", .variant = GLOBAL_OFFSET, .lane = by_dimension},
    {"get_global_size", "z:u", .variant = GLOBAL_SIZE, .lane = by_dimension},
    {"get_local_size", "z:u", .variant = LOCAL_SIZE, .lane = by_dimension},
    {"get_enqueued_local_size", "z:u", .variant = LOCAL_SIZE, .lane = by_dimension},
    {"get_num_groups", "z:u", .variant = GROUP_COUNT, .lane = by_dimension},
    {"get_work_dim", "u:", .whole = work_dim},
    {"get_local_linear_id", "z:", .whole = local_linear_id},
    {"get_global_linear_id", "z:", .whole = global_linear_id},
    {.name = ""},
};
