/* What a group does together: barriers, fences and copies. Flags and scopes are not looked at; each
 * of these orders all memory. */
#include "lang/builtins/compose.h"

static void barrier(fr_ir_builder *b, fr_builtin_call *call)
{
    uint32_t site = fr__add_site(call->g, (fr_site){call->expr->place, .op = FR_OP_BARRIER});
    fr__ir_add(b, (fr_instruction){FR_OP_BARRIER, .site = site});
    call->g->cooperates = true;
}

static void fence(fr_ir_builder *b, fr_builtin_call *call)
{
    (void)call;
    add_fence(b);
}

static void do_nothing(fr_ir_builder *b, fr_builtin_call *call)
{
    (void)b;
    (void)call;
}

/* A copy takes a vector of 3 as one of 4. */
static fr_operand with_padding(fr_translation *t, fr_operand pointer)
{
    if (pointer.type->target->lanes != 3) return pointer;
    fr_type *padded = FR_ALLOT(t, fr_type, 1);
    *padded = *pointer.type->target;
    padded->lanes = 4;
    pointer.type = fr__pointer_to(t, padded);
    return pointer;
}

/* Only global memory has a stride, which may be 0 for none. */
static fr_operand element_at(fr_ir_builder *b, fr_operand pointer, fr_value index, fr_value stride)
{
    const fr_type *element = pointer.type->target;
    if (stride && element->space == FR_SPACE_GLOBAL) index = times(b, index, stride);
    index = fr__ir_cast(b, FR_INT64, index);
    pointer.offset =
        plus(b, pointer.offset, fr__ir_with(b, FR_OP_MUL, index, fr__size_of(element)));
    return pointer;
}

/* The items take the elements in turn, at once. So waiting for any event is a barrier. */
static void copy(fr_ir_builder *b, fr_builtin_call *call)
{
    fr_codegen *g = call->g;
    fr_place place = call->expr->place;
    fr_operand to = with_padding(g->t, call->in[0]), from = with_padding(g->t, call->in[1]);
    fr_value count = call->in[2].lanes[0];
    fr_value stride = call->expr->argument_count == 5 ? call->in[3].lanes[0] : 0;

    fr_value first = fr__ir_cast(b, FR_UINT64, fr__ir_flat_local_id(b, g->request->group));
    fr_value next = fr__ir_variable(b, first), loop = fr__ir_open(b, FR_OP_REPEAT, 0);
    fr_value index = fr__ir_get(b, next);
    fr__ir_leave_if(b, is_at_most(b, count, index), loop);
    fr_operand element = fr__load_through(g, element_at(b, from, index, stride), place);
    fr__store_through(g, element_at(b, to, index, stride), element, place);
    fr__ir_set(b, next, fr__ir_with(b, FR_OP_ADD, index, group_items(g)));
    fr__ir_end(b);

    call->result.lanes[0] = fr__ir_integer(b, call->result.type->dtype, 1);
    g->cooperates = true;
}

const fr_builtin_row fr__group_builtins[] = {
    {"barrier", "v:u", .whole = barrier},
    {"work_group_barrier", "v:u|i", .whole = barrier},
    {"mem_fence", "v:u", .whole = fence},
    {"read_mem_fence", "v:u", .whole = fence},
    {"write_mem_fence", "v:u", .whole = fence},
    {"atomic_work_item_fence", "v:uii", .whole = fence},
    {"async_work_group_copy", "e:DCze", FR_FOR_NUMBERS, .whole = copy},
    {"async_work_group_strided_copy", "e:DCzze", FR_FOR_NUMBERS, .whole = copy},
    {"wait_group_events", "v:ip", .whole = barrier},
    {"prefetch", "v:pz", .whole = do_nothing},
    {.name = ""},
};
