/* Each split moves a segment to the other of two arrays, which takes no unpredictable branch, and
 * networks finish short segments. A segment knows bounds on its words, and each split narrows them.
 * So equal words end the splitting, and when pivots keep failing, halving the bounds is sure to. */
#include "backend/cpu/quicksort.h"

#include "base/workers.h"

#include <string.h>

enum {
    CHUNK_BYTES = 8 << 10,
    SHORTEST_SHARED = 1 << 14, /* In words. Several chunks. */
    SEGMENTS_PER_THREAD = 6,
    MOST_SEGMENTS = 256,
};

typedef struct {
    int32_t begin, count;
    int64_t least, greatest;
    int32_t side;     /* The array that it is in. */
    int32_t patience; /* Splits left before the sample is no longer trusted. */
} segment;

typedef struct {
    const fr_word_loops *loops;
    char *sides[2]; /* The first takes the result. */
} sorter;

static char *start_of(const sorter *s, const segment *g, int side)
{
    return s->sides[side] + g->begin * s->loops->size;
}

static int64_t pivot_of(const sorter *s, const segment *g)
{
    if (g->patience <= 0)
        return g->least + (int64_t)(((uint64_t)g->greatest - (uint64_t)g->least) / 2);
    int64_t median = s->loops->sample_median(start_of(s, g, g->side), g->count);
    return fr__lesser(median, g->greatest - 1);
}

/* Once `g` has been split, makes it the shorter part and returns the longer. */
static inline segment divide(segment *g, int64_t pivot, int32_t lows)
{
    segment low = {g->begin, lows, g->least, pivot, !g->side, g->patience - 1};
    segment high = {g->begin + lows, g->count - lows, pivot + 1,
                    g->greatest,     low.side,        low.patience};
    *g = low.count < high.count ? low : high;
    return low.count < high.count ? high : low;
}

static void sort_segment(const sorter *s, segment g)
{
    segment waiting[32]; /* Each is at most half of the one before and its sibling. */
    for (int depth = 0;; g = waiting[--depth]) {
        while (g.count > s->loops->longest_network && g.least < g.greatest) {
            int64_t pivot = pivot_of(s, &g);
            int64_t lows =
                s->loops->split(start_of(s, &g, !g.side), start_of(s, &g, g.side), g.count, pivot);
            waiting[depth++] = divide(&g, pivot, (int32_t)lows);
        }
        if (g.count > 0 && g.least < g.greatest)
            s->loops->network(start_of(s, &g, 0), start_of(s, &g, g.side), g.count);
        else if (g.side)
            memcpy(start_of(s, &g, 0), start_of(s, &g, 1), (size_t)(g.count * s->loops->size));
        if (depth == 0) return;
    }
}

typedef struct {
    const sorter *sorter;
    const segment *segment;
    int64_t pivot;
    _Alignas(64) _Atomic uint64_t placed; /* Lows in the lower half, and highs in the upper. */
} shared_split;

/* The order that chunks arrive in does not show, since equal words are alike. */
static void split_claimed_chunks(fr_parallel_job *job)
{
    shared_split *shared = job->context;
    const segment *g = shared->segment;
    const fr_word_loops *loops = shared->sorter->loops;
    const char *from = start_of(shared->sorter, g, g->side);
    char *to = start_of(shared->sorter, g, !g->side);
    _Alignas(64) char parted[CHUNK_BYTES];
    for (int64_t chunk, end, size = loops->size; fr__job_claim(job, &chunk, &end);) {
        for (; chunk < end; chunk++) {
            int64_t first = g->count * chunk / job->count;
            int64_t count = g->count * (chunk + 1) / job->count - first;
            int64_t lows = loops->split(parted, from + first * size, count, shared->pivot);
            int64_t highs = count - lows;
            uint64_t placed = atomic_fetch_add(&shared->placed, (uint64_t)(highs << 32 | lows));
            memcpy(to + (int64_t)(placed & UINT32_MAX) * size, parted, (size_t)(lows * size));
            memcpy(to + (g->count - (int64_t)(placed >> 32) - highs) * size, parted + lows * size,
                   (size_t)(highs * size));
        }
    }
}

static segment split_together(const sorter *s, segment *g, int64_t threads)
{
    shared_split shared = {s, g, .pivot = pivot_of(s, g)};
    int64_t chunks = fr__ceil_div(g->count * s->loops->size, CHUNK_BYTES);
    fr__job_run(&(fr_parallel_job){split_claimed_chunks, &shared, .count = chunks}, threads);
    return divide(g, shared.pivot, (int32_t)(shared.placed & UINT32_MAX));
}

/* The longest is last. */
typedef struct {
    const sorter *sorter;
    segment segments[MOST_SEGMENTS];
    int count;
    atomic_int taken;
} segment_list;

static void insert(segment_list *list, segment g)
{
    int at = list->count++;
    for (; at > 0 && list->segments[at - 1].count > g.count; at--)
        list->segments[at] = list->segments[at - 1];
    list->segments[at] = g;
}

/* Taking the longest first lets the threads finish together. */
static void sort_listed_segments(fr_parallel_job *job)
{
    segment_list *list = job->context;
    for (int taken; (taken = ++list->taken) <= list->count;)
        sort_segment(list->sorter, list->segments[list->count - taken]);
}

static void sort_together(const sorter *s, segment whole, int64_t threads)
{
    segment_list list = {s, {whole}, .count = 1};
    int64_t short_enough =
        fr__greater(whole.count / threads / SEGMENTS_PER_THREAD, SHORTEST_SHARED);
    for (int at = 0; at >= 0 && list.count < MOST_SEGMENTS; at--) {
        segment g = list.segments[at];
        if (g.count <= short_enough || g.least == g.greatest) continue;
        list.count--;
        memmove(&list.segments[at], &list.segments[at + 1], (size_t)(list.count - at) * sizeof g);
        insert(&list, split_together(s, &g, threads));
        insert(&list, g);
        at = list.count;
    }
    fr__job_run(&(fr_parallel_job){sort_listed_segments, &list, .count = list.count}, threads);
}

void fr__quicksort(const fr_word_loops *loops, void *words, void *spare, int64_t count,
                   int64_t threads)
{
    if (count <= loops->longest_network) {
        loops->network(words, words, count);
        return;
    }
    if (loops->is_ordered(words, count)) return;
    sorter s = {loops, {words, spare}};
    int64_t greatest = loops->size == sizeof(int32_t) ? INT32_MAX : INT64_MAX;
    segment whole = {0, (int32_t)count, -greatest - 1, greatest,
                     .patience = 2 * fr__bit_width((uint64_t)count)};
    if (threads > 1)
        sort_together(&s, whole, threads);
    else
        sort_segment(&s, whole);
}
