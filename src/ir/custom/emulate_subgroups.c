/* SHUFFLE through local memory. That takes barriers, which the whole group must reach, while
 * subgroups are free to branch apart.
 *
 * So the whole group goes through every region that has a shuffle in it: the spine. An item that
 * should not be there is idle until the END of some region, and meanwhile has no effects. Regions
 * without shuffles keep their branches, and idle items skip them. Where a group is known to be
 * together, nothing changes. The kernel's own barriers can be made part of the spine in the same
 * way. */
#include "ir/custom/uniformity.h"

typedef struct {
    fr_value parent;
    bool is_spine;
    bool is_awaited; /* Some items may be idle until its END. */
} region_facts;

typedef struct {
    fr_custom_rewrite *rewrite;
    fr_ir_builder *b;
    const bool *diverges;
    bool gathers_at_barriers;
    region_facts *regions;
    fr_value item;       /* Its flat number. */
    fr_value exchange;   /* A buffer with a slot for each item, */
    int64_t slot_bytes;  /* which holds the widest value. */
    fr_value idle_until; /* A variable: an old region, or 0 for an item that is active. */
    fr_value votes;      /* A buffer that counts every vote so far, */
    fr_value votes_seen; /* and a variable with what it held after the last round. */
} emulator;

/* Returns the size of the widest value that is shuffled. */
static int64_t find_spine(const emulator *e)
{
    const fr_ir *ir = e->rewrite->old;
    region_facts *regions = e->regions;
    int64_t widest = 0;
    fr_value region = 0;
    for (fr_value v = 1; v < ir->count; v++) {
        const fr_instruction *at = &ir->code[v];
        if (fr__opens_region(at->op)) {
            regions[v].parent = region;
            region = v;
        } else if (at->op == FR_OP_END) {
            region = regions[region].parent;
            regions[region].is_spine |= regions[at->in[0]].is_spine;
        } else if (at->op == FR_OP_SHUFFLE) {
            regions[region].is_spine = true;
            widest = fr__greater(widest, fr__dtypes[at->type].size);
        } else if (at->op == FR_OP_BARRIER) {
            regions[region].is_spine |= e->gathers_at_barriers && e->diverges[v];
        }
    }
    return widest;
}

static fr_value is_active(emulator *e)
{
    return fr__ir_with(e->b, FR_OP_EQ, fr__ir_get(e->b, e->idle_until), 0);
}

static void set_if(emulator *e, fr_value condition, fr_value variable, fr_value x)
{
    fr__ir_set(e->b, variable, fr__ir_select(e->b, condition, x, fr__ir_get(e->b, variable)));
}

static void idle_if(emulator *e, fr_value condition, fr_value region)
{
    e->regions[region].is_awaited = true;
    set_if(e, condition, e->idle_until, fr__ir_integer(e->b, FR_INT32, region));
}

static fr_byte_address slot_of(emulator *e, fr_value item)
{
    fr_value offset = fr__ir_with(e->b, FR_OP_MUL, item, e->slot_bytes);
    return (fr_byte_address){e->exchange, .offset = fr__ir_cast(e->b, FR_INT64, offset)};
}

static fr_value shuffle(emulator *e, fr_value x, fr_value position)
{
    fr_ir_builder *b = e->b;
    uint32_t group_size = e->rewrite->old->group_size;
    fr_value source =
        fr__ir_binary(b, FR_OP_OR, fr__ir_with(b, FR_OP_AND, e->item, -FR_SUBGROUP_SIZE),
                      fr__ir_with(b, FR_OP_AND, position, FR_SUBGROUP_SIZE - 1));
    if (group_size % FR_SUBGROUP_SIZE) source = fr__ir_with(b, FR_OP_MIN, source, group_size - 1);
    fr__ir_write(b, slot_of(e, e->item), x);
    fr__ir_barrier(b);
    fr_value result = fr__ir_read(b, slot_of(e, source), fr__ir_type(b, x), 1);
    fr__ir_barrier(b);
    return result;
}

static fr_byte_address ballot_box(emulator *e, fr_value predicate)
{
    return (fr_byte_address){e->votes, fr__ir_integer(e->b, FR_INT64, 0), .predicate = predicate};
}

static void prepare_votes(emulator *e)
{
    fr_value zero = fr__ir_integer(e->b, FR_UINT32, 0);
    e->votes = fr__ir_local_buffer(e->b, FR_UINT8, sizeof(uint32_t));
    e->votes_seen = fr__ir_variable(e->b, zero);
    fr__ir_write(e->b, ballot_box(e, fr__ir_with(e->b, FR_OP_EQ, e->item, 0)), zero);
    fr__ir_barrier(e->b);
}

static fr_value are_all_idle(emulator *e)
{
    fr_ir_builder *b = e->b;
    fr__ir_modify(b, FR_OP_ADD, ballot_box(e, is_active(e)), fr__ir_integer(b, FR_UINT32, 1));
    fr__ir_barrier(b);
    fr_value before = fr__ir_get(b, e->votes_seen);
    fr_value now = fr__ir_read(b, ballot_box(e, 0), FR_UINT32, 1);
    fr__ir_set(b, e->votes_seen, now);
    fr__ir_barrier(b);
    return fr__ir_binary(b, FR_OP_EQ, now, before);
}

static bool needs_votes(const emulator *e, fr_value v)
{
    return e->rewrite->old->code[v].op == FR_OP_REPEAT && e->regions[v].is_spine &&
           e->diverges[v + 1];
}

/* Such a branch of the spine is no longer a region: all run what it holds. */
static bool is_dissolved(const emulator *e, fr_value region)
{
    return e->rewrite->old->code[region].op == FR_OP_IF && e->diverges[region + 1];
}

static void open_spine(emulator *e, fr_value v)
{
    if (is_dissolved(e, v)) {
        fr_value fails = fr__ir_unary(e->b, FR_OP_NOT, fr__custom_operands(e->rewrite, v).in[0]);
        idle_if(e, fr__ir_both(e->b, is_active(e), fails), v);
        return;
    }
    fr__custom_copy(e->rewrite, v);
    if (needs_votes(e, v)) fr__ir_leave_if(e->b, are_all_idle(e), e->rewrite->renamed[v]);
}

static void end_spine(emulator *e, fr_value region)
{
    if (!is_dissolved(e, region)) fr__ir_end(e->b);
    if (!e->regions[region].is_awaited) return;
    fr_value is_due = fr__ir_with(e->b, FR_OP_EQ, fr__ir_get(e->b, e->idle_until), region);
    set_if(e, is_due, e->idle_until, fr__ir_integer(e->b, FR_INT32, 0));
}

/* Copies a region that has no shuffle, and returns its END. */
static fr_value copy_branch(emulator *e, fr_value region)
{
    const fr_instruction *code = e->rewrite->old->code;
    if (e->diverges[region]) fr__ir_open(e->b, FR_OP_IF, is_active(e));
    fr_value way_out = fr__ir_open(e->b, FR_OP_BLOCK, 0), v = region;
    for (; code[v].op != FR_OP_END || code[v].in[0] != region; v++) {
        if (code[v].op == FR_OP_LEAVE && code[v].in[0] < region && e->diverges[v]) {
            idle_if(e, 0, code[v].in[0]);
            fr__ir_leave(e->b, way_out);
        } else {
            fr__custom_copy(e->rewrite, v);
        }
    }
    fr__ir_end(e->b);
    fr__ir_end(e->b);
    if (e->diverges[region]) fr__ir_end(e->b);
    return v;
}

/* Idle items compute too, which is harmless. Unless they gather there, they stay away from the
 * kernel's own barriers, so one that only part of the group reaches is still seen to be that. */
static void copy_for_active(emulator *e, fr_value v)
{
    fr_instruction at = fr__custom_operands(e->rewrite, v);
    if (fr__is_byte_access(at.op)) {
        at.in[2] = fr__ir_both(e->b, is_active(e), at.in[2]);
        e->rewrite->renamed[v] = fr__ir_add(e->b, at);
    } else if (at.op == FR_OP_SET) {
        set_if(e, is_active(e), at.in[0], at.in[1]);
    } else if (at.op == FR_OP_LEAVE) {
        idle_if(e, is_active(e), e->rewrite->old->code[v].in[0]);
    } else if (at.op == FR_OP_BARRIER && !e->gathers_at_barriers) {
        fr__ir_open(e->b, FR_OP_IF, is_active(e));
        fr__custom_copy(e->rewrite, v);
        fr__ir_end(e->b);
    } else {
        fr__custom_copy(e->rewrite, v);
    }
}

static void emulate(fr_custom_rewrite *rewrite)
{
    const fr_ir *old = rewrite->old;
    emulator e = {rewrite, &rewrite->builder, fr__find_divergence(old, &rewrite->arena),
                  *(const bool *)rewrite->context,
                  .regions = FR_NEW(&rewrite->arena, region_facts, old->count)};
    if (rewrite->arena.failed) return;
    e.slot_bytes = find_spine(&e);
    e.item = fr__ir_flat_local_id(e.b, old->group_shape);
    if (e.slot_bytes)
        e.exchange = fr__ir_local_buffer(e.b, FR_UINT8, (uint32_t)e.slot_bytes * old->group_size);
    e.idle_until = fr__ir_variable(e.b, fr__ir_integer(e.b, FR_INT32, 0));
    for (fr_value v = 1; v < old->count && !e.votes; v++)
        if (needs_votes(&e, v)) prepare_votes(&e);

    for (fr_value v = 1; v < old->count; v++) {
        fr_instruction at = fr__custom_operands(rewrite, v);
        if (at.op == FR_OP_SHUFFLE)
            rewrite->renamed[v] = shuffle(&e, at.in[0], at.in[1]);
        else if (e.regions[v].is_spine)
            open_spine(&e, v);
        else if (fr__opens_region(at.op))
            v = copy_branch(&e, v);
        else if (at.op == FR_OP_END)
            end_spine(&e, old->code[v].in[0]);
        else if (e.diverges[v])
            copy_for_active(&e, v);
        else
            fr__custom_copy(rewrite, v);
    }
}

fr_error *fr__custom_emulate_subgroups(fr_ir *ir, bool gathers_at_barriers)
{
    fr_arena arena = {0};
    const bool *diverges = gathers_at_barriers ? fr__find_divergence(ir, &arena) : NULL;
    bool is_needed = false, has_failed = arena.failed;
    for (fr_value v = 1; v < ir->count; v++)
        is_needed |= ir->code[v].op == FR_OP_SHUFFLE ||
                     (ir->code[v].op == FR_OP_BARRIER && diverges && diverges[v]);
    fr__arena_free(&arena);
    if (has_failed) return fr__no_memory();
    return is_needed ? fr__custom_rewrite(ir, "emulate_subgroups", emulate, &gathers_at_barriers)
                     : NULL;
}
