/* A radix sort from the lowest digit up, over only the bits that a row's keys differ in. Wide keys
 * are mostly told apart by their upper bits, so those are tried alone, with insertion for the rest.
 */
#include "backend/cpu/sort_radix.h"

#include "base/workers.h"

#include <string.h>

enum {
    NARROW_DIGIT = 8,
    WIDE_DIGIT = 11,
    SHORTEST_WIDE_ROW = 1 << 12, /* Below this, clearing and adding up the counts would dominate. */
    SPARE_BITS = 12, /* Beyond what tells a row's elements apart, for a float's exponent. */
    LINE = 64,
};

/* A thread's notes on its span of a row. */
typedef struct {
    _Alignas(LINE) uint32_t counts[1 << WIDE_DIGIT];
    fr_key_range range;
    bool has_settled;
} tally;

/* The workspace has a tally for each share, and spare rows for the passes to go back and forth
 * between. */
typedef struct {
    int64_t shares;
    size_t tallies_bytes, elements_bytes, bytes;
} layout;

static layout layout_of(const fr_routine *routine, int64_t shares)
{
    layout l = {.shares = shares};
    if (routine->n <= FR_LONGEST_RANKED_ROW) return l;

    size_t length = (size_t)fr__ceil_div(routine->n, LINE) * LINE;
    l.tallies_bytes = (size_t)l.shares * sizeof(tally);
    l.elements_bytes = length * fr__dtypes[routine->dtype].size;
    l.bytes = l.tallies_bytes + l.elements_bytes;
    if (routine->variant == FR_SORT_POSITIONS)
        l.bytes += l.elements_bytes + length * sizeof(int64_t);
    return l;
}

typedef enum { MEASURE, COUNT, MOVE, SETTLE } phase;

typedef struct {
    const fr_sort_loops *loops;
    fr_sort_span row;
    int64_t shares;
    tally *tallies;
    phase phase;
    fr_digit digit;
} row_sort;

/* The first place from here on where the last pass's digit changes. No element settles across it.
 */
static int64_t next_digit_start(const row_sort *r, int64_t place)
{
    const uint32_t *end = r->tallies[r->shares - 1].counts;
    while (*end < place)
        end++;
    return place ? *end : 0;
}

static void run_share(const row_sort *r, int64_t share)
{
    fr_sort_span span = r->row;
    span.begin = r->row.end * share / r->shares;
    span.end = r->row.end * (share + 1) / r->shares;
    tally *notes = &r->tallies[share];
    switch (r->phase) {
    case MEASURE: notes->range = r->loops->measure(&span); break;
    case COUNT:
        memset(notes->counts, 0, sizeof *notes->counts << r->digit.bits);
        r->loops->count(&span, r->digit, notes->counts);
        break;
    case MOVE: r->loops->move(&span, r->digit, notes->counts); break;
    case SETTLE:
        span.begin = next_digit_start(r, span.begin);
        span.end = next_digit_start(r, span.end);
        notes->has_settled = r->loops->settle(&span);
        break;
    }
}

static void run_claimed_shares(fr_parallel_job *job)
{
    for (int64_t share, end; fr__job_claim(job, &share, &end);)
        for (; share < end; share++)
            run_share(job->context, share);
}

static void run_phase(row_sort *r, phase which)
{
    r->phase = which;
    if (r->shares == 1)
        run_share(r, 0);
    else
        fr__job_run(&(fr_parallel_job){run_claimed_shares, r, .count = r->shares}, r->shares);
}

static fr_key_range measure_row(row_sort *r)
{
    run_phase(r, MEASURE);
    fr_key_range whole = r->tallies[0].range;
    for (int64_t share = 1; share < r->shares; share++) {
        fr_key_range part = r->tallies[share].range;
        if (whole.least > part.least) whole.least = part.least;
        if (whole.greatest < part.greatest) whole.greatest = part.greatest;
    }
    return whole;
}

/* Each count becomes the place where its elements start. */
static inline void add_up(tally *tallies, int64_t shares, int digits)
{
    uint32_t place = 0;
    for (int digit = 0; digit < digits; digit++) {
        for (int64_t share = 0; share < shares; share++) {
            uint32_t count = tallies[share].counts[digit];
            tallies[share].counts[digit] = place;
            place += count;
        }
    }
}

static int passes_for(const row_sort *r, int bits)
{
    return (int)fr__ceil_div(bits, r->row.end < SHORTEST_WIDE_ROW ? NARROW_DIGIT : WIDE_DIGIT);
}

/* Sorts by the bits from `low` up to `high` at least, going back and forth to end in turns[0]. */
static void sort_by_bits(row_sort *r, const fr_sort_row *turns, int low, int high)
{
    int passes = passes_for(r, high - low);
    r->digit.bits = (int)fr__ceil_div(high - low, passes);
    r->digit.shift = low;
    for (int left = passes - 1; left >= 0; left--) {
        r->row.to = turns[left % 2];
        run_phase(r, COUNT);
        /* The constant removes the inner loop, which short rows would spend most of their time on.
         */
        if (r->shares == 1)
            add_up(r->tallies, 1, 1 << r->digit.bits);
        else
            add_up(r->tallies, r->shares, 1 << r->digit.bits);
        run_phase(r, MOVE);
        r->row.from = r->row.to;
        r->digit.shift += r->digit.bits;
    }
}

static bool settle_row(row_sort *r)
{
    run_phase(r, SETTLE);
    bool has_settled = true;
    for (int64_t share = 0; share < r->shares; share++)
        has_settled &= r->tallies[share].has_settled;
    return has_settled;
}

static void sort_by_digits(const fr_sort_loops *loops, fr_sort_span row, const layout *l,
                           char *desk)
{
    char *spare = desk + l->tallies_bytes;
    fr_sort_row turns[2] = {row.to, {spare, NULL}};
    if (row.to.positions) {
        turns[0].elements = spare + l->elements_bytes;
        turns[1].positions = (int64_t *)(spare + 2 * l->elements_bytes);
    }
    row_sort r = {loops, row, l->shares, .tallies = (tally *)desk};
    fr_key_range range = measure_row(&r);
    r.digit.least = range.least;
    int bits = fr__bit_width(range.greatest - range.least);
    int upper_bits = fr__bit_width((uint64_t)row.end) + SPARE_BITS;
    if (passes_for(&r, upper_bits) + 1 < passes_for(&r, bits)) {
        sort_by_bits(&r, turns, bits - upper_bits, bits);
        if (settle_row(&r)) return;
        r.row = row;
    }
    sort_by_bits(&r, turns, 0, bits);
}

size_t fr__radix_sort_workspace(const fr_routine *routine, int64_t threads)
{
    return layout_of(routine, threads).bytes;
}

void fr__radix_sort(const fr_sort_rows *rows)
{
    const fr_routine *routine = rows->routine;
    const fr_sort_loops *loops = fr__sort_loops(routine->dtype);
    layout l = layout_of(routine, rows->threads);
    int64_t row_bytes = routine->n * fr__dtypes[routine->dtype].size;
    fr_sort_span span = {fr__key_format(routine->dtype), .end = routine->n};
    if (routine->options & FR_SORT_DESCENDING) span.flip = span.format.all;

    for (int64_t row = 0; row < rows->count; row++) {
        span.from.elements = (char *)rows->input + row * row_bytes;
        if (routine->variant == FR_SORT_POSITIONS)
            span.to.positions = (int64_t *)rows->result + row * routine->n;
        else
            span.to.elements = rows->result + row * row_bytes;
        if (routine->n <= FR_LONGEST_RANKED_ROW)
            loops->rank(&span);
        else
            sort_by_digits(loops, span, &l, rows->workspace);
    }
}
