/* Terms: reading them from a signature, and the estimates that later decisions rest on. */
#include "graph/layout.h"
#include "schedule/scheduler.h"

#include <stdlib.h>

/* Shared inputs are counted once for each path, so costs need a ceiling. */
enum { MAX_COST = 1 << 16, MAX_LOADS = 16, MAX_RESULTS = 16 };

static int last_long_axis(const fr_term *term)
{
    int axis = term->rank - 1;
    while (axis >= 0 && term->shape[axis] == 1)
        axis--;
    return axis;
}

static int64_t elements_after(const fr_term *term, int axis)
{
    int64_t count = 1;
    for (int later = axis + 1; later < term->rank; later++)
        count *= term->shape[later];
    return count;
}

static int fast_axis_of_data(const fr_term *term)
{
    const int64_t *strides = term->attributes;
    int fast = FR_NONE;
    for (int axis = 0; axis < term->rank; axis++)
        if (strides[axis] && (fast == FR_NONE || llabs(strides[axis]) <= llabs(strides[fast])))
            fast = axis;
    return fast;
}

static int fast_axis_through(const fr_term *term, const fr_term *input)
{
    if (input->fast_axis == FR_NONE) return FR_NONE;
    for (int axis = 0; axis < term->rank; axis++) {
        bool is_same = axis == input->fast_axis + term->rank - input->rank;
        if (term->kind == FR_NODE_PERMUTE) is_same = term->attributes[axis] == input->fast_axis;
        if (term->kind == FR_NODE_WINDOW) is_same = axis == input->fast_axis;
        if (term->kind == FR_NODE_RESHAPE)
            is_same = elements_after(term, axis) == elements_after(input, input->fast_axis);
        if (is_same && term->shape[axis] > 1) return axis;
    }
    return last_long_axis(term);
}

bool fr__runs_along_memory(const fr_term *term)
{
    int fast = term->in[0]->fast_axis;
    if (fast == FR_NONE) return true;
    return term->kind == FR_NODE_SCAN ? fast == term->axis : fr__reduces_axis(term, fast);
}

/* For what its consumers read from memory, or from a team's result. */
static void describe_source(fr_term *term, int identity)
{
    term->source_size = term->size;
    term->fast_axis = last_long_axis(term);
    term->cost = FR_LOAD_COST;
    term->loads = 1;
    term->sources = (uint64_t)1 << (identity % 64);
}

static void describe_data(fr_term *term)
{
    describe_source(term, 63 - term->buffer % 64);
    term->fast_axis = fast_axis_of_data(term);
    for (int axis = 0; axis < term->rank; axis++)
        if (term->attributes[axis] == 0) term->source_size /= term->shape[axis];
}

/* For what is computed where it is needed. A smaller input is stored if it is costly. */
static void describe_computed(fr_term *term)
{
    const fr_term *chief = term->in[0];
    term->cost = fr__is_view(term->kind) ? 0 : fr__ops[term->op].cost;
    for (int i = 0; i < term->input_count; i++) {
        const fr_term *input = term->in[i];
        if (input->source_size > chief->source_size) chief = input;
        term->sources |= input->sources;
        bool is_one_for_one = term->kind != FR_NODE_CONCAT && term->kind != FR_NODE_GATHER &&
                              input->size == term->size;
        if (is_one_for_one)
            term->results_on_the_way +=
                input->results_on_the_way + (input->reason == FR_STORED_REQUESTED);
        bool is_loaded = input->reduction && input->reduction->is_reduced_again;
        if (is_one_for_one && input->reduction && !is_loaded &&
            (!term->reduction || term->reduction->is_sequential))
            term->reduction = input->reduction;
        if (input->size < term->size && term->kind != FR_NODE_CONCAT) continue;
        term->cost += is_loaded ? FR_LOAD_COST : input->cost;
        term->loads += is_loaded ? 1 : input->loads;
    }
    term->source_size = fr__lesser(chief->source_size, term->size);
    if (term->kind == FR_NODE_CONCAT)
        term->source_size = term->in[0]->source_size + term->in[1]->source_size;
    term->fast_axis = fast_axis_through(term, chief);
    if (fr__is_reduction(term)) {
        int64_t count = term->in[0]->size / term->size;
        term->cost *= fr__lesser(count, MAX_COST);
        if (!fr__is_expansion(term->in[0])) term->loads *= count;
    }
    term->cost = fr__lesser(term->cost, MAX_COST);
    term->loads = fr__lesser(term->loads, MAX_LOADS);
    term->results_on_the_way = (int)fr__lesser(term->results_on_the_way, MAX_RESULTS);
}

static void describe(fr_term *term)
{
    if (term->kind == FR_NODE_DATA) {
        describe_data(term);
    } else if (term->input_count == 0) {
        term->source_size = term->size;
        term->fast_axis = FR_NONE;
    } else if (term->reason > FR_STORED_REQUESTED) {
        describe_source(term, term->position);
    } else if (fr__is_cooperative(term)) {
        describe_source(term, term->position);
        term->sources |= term->in[0]->sources;
        term->loads = 0;
    } else {
        describe_computed(term);
    }
    if (!fr__is_reduction(term)) return;
    fr_term *earlier = term->in[0]->reduction;
    if (earlier && fr__is_cooperative(earlier) && fr__is_cooperative(term))
        earlier->is_reduced_again = true;
    term->reduction = term;
}

fr_term *fr__add_term(fr_scheduler *s, fr_term *term)
{
    s->terms = fr__with_room(s, s->terms, s->term_count, &s->term_capacity, sizeof(fr_term *));
    term->position = s->term_count;
    s->terms[s->term_count++] = term;
    term->size = elements_after(term, -1);
    term->check = term->last_reader = FR_NONE;
    term->first_reader = INT32_MAX;
    for (int i = 0; i < term->input_count; i++)
        term->in[i]->consumers++;
    describe(term);
    return term;
}

static void measure_spreads(fr_term *terms, uint32_t count)
{
    for (fr_term *term = terms + count; term-- > terms;) {
        if (term->kind != FR_NODE_MAP && !fr__is_view(term->kind)) continue;
        int64_t spread = fr__greater(term->spread, elements_after(term, -1));
        for (int i = 0; i < term->input_count; i++)
            term->in[i]->spread = fr__greater(term->in[i]->spread, spread);
    }
}

/* Lets a scan round its own totals to a half type, where nothing else sees them. Returns which
 * terms that leaves out. */
static const bool *narrow_scans(fr_scheduler *s, fr_term *terms, uint32_t count)
{
    int *readers = FR_SCRATCH(s, int, count);
    bool *is_dropped = FR_SCRATCH(s, bool, count);
    for (const fr_term *term = terms; term < terms + count; term++)
        for (int i = 0; i < term->input_count; i++)
            readers[term->in[i]->node]++;
    for (fr_term *term = terms; term < terms + count; term++) {
        const fr_term *scan = term->in[0];
        if (term->op != FR_OP_CAST || !fr__is_half(term->dtype) || scan->kind != FR_NODE_SCAN)
            continue;
        if (scan->dtype != FR_FLOAT32 || readers[scan->node] > 1 ||
            (scan->flags & (FR_SIGNED_HELD | FR_SIGNED_TARGET)))
            continue;
        is_dropped[scan->node] = true;
        term->kind = FR_NODE_SCAN;
        term->op = scan->op;
        term->axis = scan->axis;
        term->in[0] = scan->in[0];
    }
    return is_dropped;
}

void fr__read_signature(fr_scheduler *s)
{
    const fr_signature_head *head = s->plan->signature.bytes;
    const int64_t *at = (const int64_t *)(head + 1);
    fr_term *terms = FR_SCRATCH(s, fr_term, head->count);
    for (uint32_t node = 0; node < head->count; node++) {
        fr_signature_entry entry;
        memcpy(&entry, at, sizeof entry);
        at += sizeof entry / sizeof *at;
        fr_term *term = &terms[node];
        *term = (fr_term){
            entry.kind,
            entry.op,
            entry.dtype,
            entry.rank,
            entry.axis,
            entry.input_count,
            .shape = at,
            .attributes = at + entry.rank,
            .flags = entry.flags,
            .node = (int)node,
            .buffer = entry.kind == FR_NODE_DATA ? (int)entry.buffer : FR_NONE,
            .offset_class = entry.offset_class,
            .reason = entry.flags & FR_SIGNED_TARGET ? FR_STORED_REQUESTED : FR_NOT_STORED,
        };
        at += entry.rank + fr__signed_attribute_count(entry.kind, entry.rank);
        for (int i = 0; i < entry.input_count; i++)
            term->in[i] = &terms[entry.in[i]];
    }
    measure_spreads(terms, head->count);
    const bool *is_dropped = narrow_scans(s, terms, head->count);
    for (uint32_t node = 0; node < head->count; node++)
        if (!is_dropped[node]) fr__add_rewritten(s, &terms[node]);
}
