/* How wide gangs are, and where things lie in the scratch memory: rooms, local buffers, where each
 * gang stopped, and the gangs' records. */
#include "emit/host_custom/plan.h"

/* Of what a compiler may have to keep on the stack. */
enum { MAX_LIVE_BYTES = 48 << 10 };
enum { LINE_BYTES = 64 };

static const uint64_t max_scratch_bytes = (uint64_t)1 << 30;

/* The size of the widest type that the instruction needs whole vectors of. What only goes into a
 * report is left to take two registers, lest every checked kernel have half the lanes. */
static int64_t widest_type(const fr_gang_plan *p, fr_value v)
{
    const fr_instruction *at = &p->code[v];
    int64_t size = fr__dtypes[at->type].size;
    if (!fr__is_varying(p, v) || p->values[v].purposes == FR_FOR_REPORTS || fr__compares_ends(p, v))
        return 0;
    if (fr__is_byte_access(at->op)) return fr__moves_vectors(p, v) ? size : 0;
    return fr__greater(size, fr__dtypes[p->code[at->in[0]].type].size);
}

/* A vector of the widest type fills one register, since compilers split longer ones badly. */
static void choose_width(fr_gang_plan *p)
{
    fr_isa isa = p->host.isa;
    int64_t register_bytes = isa == FR_ISA_AVX512 ? 64 : isa == FR_ISA_AVX2 ? 32 : 16, widest = 4;
    for (fr_value v = 1; v < p->count; v++)
        widest = fr__greater(widest, widest_type(p, v));
    p->host.mask_size = (int)widest;
    p->host.width =
        (int)fr__lesser(register_bytes / widest, p->is_scalar ? 1 : fr__ceil_pow2(p->row_items));
    p->row_gangs = (uint32_t)fr__ceil_div(p->row_items, p->host.width);
    p->gangs = p->host.ir->group_size / p->row_items * p->row_gangs;
}

/* A scalar, a stride, an evenness and a bool's bits take a word each. */
static uint64_t bytes_of(const fr_gang_plan *p, fr_value v)
{
    const fr_instruction *at = &p->code[v];
    if (fr__steps(p, v)) return 3 * sizeof(uint64_t);
    if (fr__is_shared(p, v) || at->type == FR_BOOL) return at->lanes * sizeof(uint64_t);
    return (uint64_t)at->lanes * fr__dtypes[at->type].size * (uint64_t)p->host.width;
}

static bool fits_the_stack(const fr_gang_plan *p, uint64_t *freed_at)
{
    uint64_t live = 0;
    for (fr_value v = 1; v < p->count && live <= MAX_LIVE_BYTES; v++) {
        if (p->values[v].is_used && p->code[v].op != FR_OP_CONSTANT) {
            live += bytes_of(p, v);
            freed_at[p->values[v].last_use] += bytes_of(p, v);
        }
        live -= freed_at[v];
    }
    return live <= MAX_LIVE_BYTES;
}

/* What may have to be computed again keeps its operands alive. */
static void find_kept(fr_gang_plan *p, fr_value barrier)
{
    fr_value_set live = p->values[barrier].live;
    for (fr_value v = barrier; v > 0; v--) {
        if (!fr__set_has(live, v) || p->values[v].variation == FR_FIXED) continue;
        p->values[v].is_kept = true;
        if (p->values[v].variation != FR_MOSTLY_STEPPING) continue;
        for (size_t i = 0; i < FR_COUNT(p->code[v].in); i++)
            fr__set_add(live, p->code[v].in[i]);
    }
}

static uint64_t reserve(uint64_t *used, uint64_t bytes)
{
    uint64_t alignment = (uint64_t)fr__lesser(fr__ceil_pow2((int64_t)bytes), LINE_BYTES);
    uint64_t place = (*used + alignment - 1) & -alignment;
    *used = place + bytes;
    return place;
}

static uint64_t padded_bytes(const fr_instruction *buffer)
{
    return (buffer->bits + FR_MAX_ACCESS_BYTES - 1) & -(uint64_t)FR_MAX_ACCESS_BYTES;
}

/* Without barriers, all gangs share one record. */
static void place_values(fr_gang_plan *p)
{
    uint64_t used = FR_ROOMS * FR_BLOCK_BYTES, width = (uint64_t)p->host.width;
    for (fr_value v = 1; v < p->count; v++) {
        const fr_instruction *at = &p->code[v];
        fr_gang_facts *facts = &p->values[v], *buffer = &p->values[at->in[0]];
        if (fr__is_byte_access(at->op))
            buffer->granule = (uint8_t)fr__greater(buffer->granule, fr__dtypes[at->type].size);
        if (at->op == FR_OP_LOCAL_BUFFER)
            facts->place = (uint32_t)reserve(&used, padded_bytes(at));
        else if (at->op == FR_OP_PRIVATE_BUFFER)
            facts->place = (uint32_t)reserve(&p->record_bytes, padded_bytes(at) * width);
        else if (facts->is_kept)
            facts->place = (uint32_t)reserve(&p->record_bytes, bytes_of(p, v));
    }
    p->record_bytes = (p->record_bytes + LINE_BYTES - 1) & -(uint64_t)LINE_BYTES;
    p->stops_at = reserve(&used, p->gangs * (p->moment_words + 1) * sizeof(uint64_t));
    p->records_at = reserve(&used, p->record_bytes * (p->barriers ? p->gangs : 1));
    p->scratch_bytes = used;
}

fr_error *fr__lay_out_gangs(fr_gang_plan *p)
{
    choose_width(p);
    uint64_t *freed_at = FR_NEW(&p->arena, uint64_t, p->count);
    if (!freed_at) return fr__no_memory();
    if (!fits_the_stack(p, freed_at))
        return fr__error(FR_ERROR_UNSUPPORTED, "it has too many values at once");
    for (fr_value v = 1; v < p->count; v++)
        if (p->code[v].op == FR_OP_BARRIER) find_kept(p, v);
    place_values(p);
    if (p->scratch_bytes > max_scratch_bytes)
        return fr__error(FR_ERROR_UNSUPPORTED, "it needs too much memory");
    return NULL;
}
