/* Strided accesses whose elements are neighbours, such as x, y and z or the rows of a
 * transposition, move whole vectors, and shuffle them. */
#include "emit/host/plan.h"

/* Odd numbers of parts take shuffles by their square. */
enum { MOST_PARTS = 16, MOST_ODD_PARTS = 7 };

static bool is_only_written(const fr_host_plan *p, fr_value buffer)
{
    for (fr_value v = buffer; v < p->ir->count; v++)
        if (p->ir->code[v].op == FR_OP_LOAD && p->ir->code[v].in[0] == buffer) return false;
    return true;
}

static bool may_join(const fr_host_plan *p, fr_value v)
{
    const fr_instruction *at = &p->ir->code[v];
    return (at->op == FR_OP_LOAD || at->op == FR_OP_STORE) && !p->values[v].bundle &&
           p->values[at->in[1]].spread == FR_STEPS_IN_LANES &&
           (!at->in[2] || p->values[at->in[2]].is_bounds);
}

/* The access in the same segment that is `distance` elements on from `lead`, or 0. */
static fr_value find_neighbour(const fr_host_plan *p, fr_value lead, int distance)
{
    const fr_instruction *first = &p->ir->code[lead];
    fr_value segment = p->values[lead].segment;
    for (fr_value v = segment; v < p->ir->count && p->values[v].segment == segment; v++) {
        const fr_instruction *at = &p->ir->code[v];
        if (at->op == first->op && at->in[0] == first->in[0] && at->in[1] == first->in[1] &&
            at->displacement - first->displacement == distance && !at->in[2] == !first->in[2] &&
            may_join(p, v))
            return v;
    }
    return 0;
}

/* As many as fill the memory between the lanes, or else a square. */
static int parts_wanted(const fr_host_plan *p, fr_value lead)
{
    int64_t stride = p->values[p->ir->code[lead].in[1]].stride;
    bool is_small = stride > 0 && stride <= MOST_PARTS &&
                    stride / fr__pow2_factor(stride, MOST_PARTS) <= MOST_ODD_PARTS;
    return is_small ? (int)stride : p->width;
}

void fr__find_bundles(fr_host_plan *p)
{
    for (fr_value lead = 1; lead < p->ir->count; lead++) {
        const fr_instruction *at = &p->ir->code[lead];
        if (!may_join(p, lead)) continue;
        bool is_load = at->op == FR_OP_LOAD;
        if (is_load ? !fr__is_read_only(&p->scalars.uses, &p->ir->code[at->in[0]])
                    : !is_only_written(p, at->in[0]))
            continue;
        fr_value members[MOST_PARTS] = {lead};
        int parts = parts_wanted(p, lead), found = 1;
        while (found < parts && (members[found] = find_neighbour(p, lead, found)))
            found++;
        if (found < parts) continue;
        fr_value mover = lead;
        for (int i = 0; i < parts; i++) {
            p->values[members[i]].bundle = lead;
            p->values[members[i]].next_part = i + 1 < parts ? members[i + 1] : 0;
            if (is_load ? members[i] < mover : members[i] > mover) mover = members[i];
        }
        p->values[lead].parts = parts;
        p->values[mover].moves_bundle = true;
    }
}

/* Vectors are named by the bundle and a count. */
typedef struct {
    const fr_host_plan *p;
    fr_value lead;
    int count;
} shuffler;

static int start_vector(shuffler *s)
{
    fr__write_pattern(&s->p->vectors, "$T ", s->lead);
    FR_PUT(s->p, "t%u_%d = ", s->lead, s->count);
    return s->count++;
}

/* Lane i of the result is lane places[i] of x and y, side by side. */
static int shuffle(shuffler *s, int x, int y, const int *places)
{
    int result = start_vector(s);
    fr__write_pattern(&s->p->vectors, "SHUFFLE(vi$W, ", s->lead);
    FR_PUT(s->p, "t%u_%d, t%u_%d", s->lead, x, s->lead, y);
    for (int i = 0; i < s->p->width; i++)
        FR_PUT(s->p, ", %d", places[i]);
    FR_PUT(s->p, ");\n");
    return result;
}

/* Lane i of the result is lane i of vectors[sources[i]]. */
static int blend(shuffler *s, const int *vectors, int count, const int *sources)
{
    int result = vectors[0], places[FR_MAX_WIDTH] = {0};
    for (int k = 1; k < count; k++) {
        for (int i = 0; i < s->p->width; i++)
            places[i] = sources[i] == k ? s->p->width + i : i;
        result = shuffle(s, result, vectors[k], places);
    }
    return result;
}

/* With an odd count, a part's elements all lie in different lanes of the vectors in memory. */
static void unzip(shuffler *s, const int *mixed, int count, int *parts, int spacing)
{
    int width = s->p->width, places[FR_MAX_WIDTH] = {0}, sources[FR_MAX_WIDTH] = {0},
        half[MOST_PARTS / 2] = {0};
    for (int part = 0; count % 2 && part < count; part++) {
        for (int i = 0; i < width; i++) {
            places[i] = (i * count + part) % width;
            sources[places[i]] = (i * count + part) / width;
        }
        int blended = blend(s, mixed, count, sources);
        parts[part * spacing] = count == 1 ? blended : shuffle(s, blended, blended, places);
    }
    for (int side = 0; count % 2 == 0 && side < 2; side++) {
        for (int i = 0; i < width; i++)
            places[i] = 2 * i + side;
        for (int k = 0; k < count; k += 2)
            half[k / 2] = shuffle(s, mixed[k], mixed[k + 1], places);
        unzip(s, half, count / 2, parts + side * spacing, 2 * spacing);
    }
}

static void zip(shuffler *s, const int *parts, int spacing, int count, int *mixed)
{
    int width = s->p->width, places[FR_MAX_WIDTH] = {0}, sides[2][MOST_PARTS / 2] = {0};
    if (count % 2 == 0) {
        zip(s, parts, 2 * spacing, count / 2, sides[0]);
        zip(s, parts + spacing, 2 * spacing, count / 2, sides[1]);
        for (int k = 0; k < count; k++) {
            for (int i = 0; i < width; i++)
                places[i] = (k % 2 * width + i) / 2 + i % 2 * width;
            mixed[k] = shuffle(s, sides[0][k / 2], sides[1][k / 2], places);
        }
        return;
    }
    for (int part = 0; part < count; part++) {
        int x = parts[part * spacing];
        for (int i = 0; i < width; i++)
            places[(i * count + part) % width] = i;
        sides[0][part] = count == 1 ? x : shuffle(s, x, x, places);
    }
    for (int k = 0; k < count; k++) {
        for (int i = 0; i < width; i++)
            places[i] = (k * width + i) % count;
        mixed[k] = blend(s, sides[0], count, places);
    }
}

static void write_place(const shuffler *s, int k)
{
    fr_value index = s->p->ir->code[s->lead].in[1];
    fr__write_pattern(&s->p->vectors, "*($T *)(", s->lead);
    fr__write_lane_pointer(s->p, s->lead);
    if (fr__is_dense_bundle(s->p, s->lead))
        FR_PUT(s->p, " + %d * WIDTH)", k);
    else
        FR_PUT(s->p, " + %d * (i64)s%u)", k, index);
}

static void load_bundle(shuffler *s, int count)
{
    int mixed[MOST_PARTS] = {0}, parts[MOST_PARTS] = {0}, i = 0;
    for (int k = 0; k < count; k++) {
        mixed[k] = start_vector(s);
        write_place(s, k);
        FR_PUT(s->p, ";\n");
    }
    unzip(s, mixed, count, parts, 1);
    for (fr_value v = s->lead; v; v = s->p->values[v].next_part) {
        fr__write_pattern(&s->p->vectors, "$T ", v);
        FR_PUT(s->p, "part%u = t%u_%d;\n", v, s->lead, parts[i++]);
    }
}

static void store_bundle(shuffler *s, int count)
{
    int mixed[MOST_PARTS] = {0}, parts[MOST_PARTS] = {0}, i = 0;
    for (fr_value v = s->lead; v; v = s->p->values[v].next_part) {
        parts[i++] = start_vector(s);
        fr__write_pattern(&s->p->vectors, "$3;\n", v);
    }
    zip(s, parts, 1, count, mixed);
    for (int k = 0; k < count; k++) {
        write_place(s, k);
        FR_PUT(s->p, " = t%u_%d;\n", s->lead, mixed[k]);
    }
}

void fr__write_bundle(const fr_host_plan *p, fr_value lead)
{
    shuffler s = {p, lead, 0};
    (p->ir->code[lead].op == FR_OP_LOAD ? load_bundle : store_bundle)(&s, p->values[lead].parts);
}
