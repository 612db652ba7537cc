/* Each split moves a segment to the other of two arrays, which takes no unpredictable branch, and
 * networks finish short segments. A segment knows bounds on its words, and each split narrows them.
 * So equal words end the splitting, and when pivots keep failing, halving the bounds is sure to.
 *
 * Words that are too many for a cache, or for one thread, are first dealt into buckets. Each chunk
 * is split by all the buckets' pivots while it is in the cache, and each bucket gathers its pieces.
 */
#include "backend/cpu/quicksort.h"

#include "base/workers.h"

#include <string.h>

enum {
    CHUNK_BYTES = 128 << 10, /* At most. Buckets aim at the same. */
    UNDEALT_BYTES = 2 << 20, /* The most that one thread sorts without buckets. */
    MOST_BUCKETS = 128,
    BUCKETS_PER_THREAD = 4,
    SAMPLES_PER_BUCKET = 16,
    LINE = 64,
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

/* Makes `g` the shorter part, and returns the longer. */
static inline segment split(const sorter *s, segment *g)
{
    int64_t pivot = pivot_of(s, g);
    int32_t lows = (int32_t)s->loops->split(start_of(s, g, !g->side), start_of(s, g, g->side),
                                            g->count, pivot);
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
        while (g.count > s->loops->longest_network && g.least < g.greatest)
            waiting[depth++] = split(s, &g);
        if (g.count > 0 && g.least < g.greatest)
            s->loops->network(start_of(s, &g, 0), start_of(s, &g, g.side), g.count);
        else if (g.side)
            memcpy(start_of(s, &g, 0), start_of(s, &g, 1), (size_t)(g.count * s->loops->size));
        if (depth == 0) return;
    }
}

static segment unsorted(const fr_word_loops *loops, int64_t count)
{
    int64_t greatest = loops->size == sizeof(int32_t) ? INT32_MAX : INT64_MAX;
    return (segment){0, (int32_t)count, -greatest - 1, greatest,
                     .patience = 2 * fr__bit_width((uint64_t)count)};
}

/* The number of buckets is 2 to an odd power, so that the pieces end on the second side. */
typedef struct {
    sorter sorter;
    int64_t count, chunks, bucket_count;
    int32_t *cuts; /* For each chunk, where each piece begins, and where the last ends. */
    segment buckets[MOST_BUCKETS];
} deal;

static int32_t *cuts_of(const deal *d, int64_t chunk)
{
    return d->cuts + chunk * (d->bucket_count + 1);
}

/* Bounds the buckets by a sample, which is sorted in the spare words. A word that fills a whole
 * bucket's share of it gets that bucket to itself, where it needs no sorting. */
static void choose_pivots(deal *d)
{
    const fr_word_loops *loops = d->sorter.loops;
    int64_t samples = d->bucket_count * SAMPLES_PER_BUCKET, gap = d->count / samples;
    char *sample = d->sorter.sides[1];
    for (int64_t i = 0; i < samples; i++) {
        int64_t at = i * gap + fr__scattered_below(gap, i);
        memcpy(sample + i * loops->size, d->sorter.sides[0] + at * loops->size,
               (size_t)loops->size);
    }
    sort_segment(&(sorter){loops, {sample, sample + samples * loops->size}},
                 unsorted(loops, samples));

    segment rest = unsorted(loops, d->count / d->bucket_count);
    for (int64_t i = 1; i < d->bucket_count; i++) {
        int64_t pivot = fr__word_at(sample, i * SAMPLES_PER_BUCKET - 1, loops->size);
        int64_t next = fr__word_at(sample, (i + 1) * SAMPLES_PER_BUCKET - 1, loops->size);
        if (pivot == next && pivot > rest.least) pivot--;
        d->buckets[i - 1] = rest;
        d->buckets[i - 1].greatest = fr__lesser(pivot, rest.greatest - 1);
        rest.least = d->buckets[i - 1].greatest + 1;
    }
    d->buckets[d->bucket_count - 1] = rest;
}

static void split_chunk(const deal *d, int64_t chunk)
{
    const sorter *s = &d->sorter;
    int32_t *cuts = cuts_of(d, chunk);
    cuts[0] = (int32_t)(d->count * chunk / d->chunks);
    cuts[d->bucket_count] = (int32_t)(d->count * (chunk + 1) / d->chunks);
    for (int64_t span = d->bucket_count, side = 0; span > 1; span /= 2, side = !side) {
        for (int64_t first = 0; first < d->bucket_count; first += span) {
            int64_t middle = first + span / 2, at = cuts[first] * s->loops->size;
            int64_t lows =
                s->loops->split(s->sides[!side] + at, s->sides[side] + at,
                                cuts[first + span] - cuts[first], d->buckets[middle - 1].greatest);
            cuts[middle] = cuts[first] + (int32_t)lows;
        }
    }
}

static void place_buckets(deal *d)
{
    int32_t begins[MOST_BUCKETS + 1] = {0};
    for (int64_t chunk = 0; chunk < d->chunks; chunk++) {
        const int32_t *cuts = cuts_of(d, chunk);
        for (int64_t i = 0; i <= d->bucket_count; i++)
            begins[i] += cuts[i] - cuts[0];
    }
    for (int64_t i = 0; i < d->bucket_count; i++) {
        d->buckets[i].begin = begins[i];
        d->buckets[i].count = begins[i + 1] - begins[i];
    }
}

static void gather_bucket(const deal *d, int64_t bucket)
{
    int64_t size = d->sorter.loops->size;
    char *to = start_of(&d->sorter, &d->buckets[bucket], 0);
    for (int64_t chunk = 0; chunk < d->chunks; chunk++) {
        const int32_t *cut = cuts_of(d, chunk) + bucket;
        size_t bytes = (size_t)((cut[1] - cut[0]) * size);
        memcpy(to, d->sorter.sides[1] + cut[0] * size, bytes);
        to += bytes;
    }
}

static void sort_bucket(const deal *d, int64_t bucket)
{
    sort_segment(&d->sorter, d->buckets[bucket]);
}

typedef struct {
    const deal *deal;
    void (*each)(const deal *d, int64_t item);
} phase;

static void run_claimed(fr_parallel_job *job)
{
    const phase *p = job->context;
    for (int64_t item, end; fr__job_claim(job, &item, &end);)
        for (; item < end; item++)
            p->each(p->deal, item);
}

static void run_phase(phase p, int64_t count, int64_t threads)
{
    fr__job_run(&(fr_parallel_job){run_claimed, &p, .count = count}, threads);
}

static int64_t whole_lines(int64_t bytes)
{
    return fr__ceil_div(bytes, LINE) * LINE;
}

size_t fr__quicksort_workspace(int64_t bytes, int64_t threads)
{
    int64_t cuts = (fr__ceil_div(bytes, CHUNK_BYTES) + threads) * (MOST_BUCKETS + 1);
    return (size_t)(whole_lines(bytes) + whole_lines(cuts * (int64_t)sizeof(int32_t)));
}

static void sort_in_buckets(sorter s, int64_t count, int64_t threads)
{
    int64_t bytes = count * s.loops->size;
    deal d = {s, count, fr__ceil_div(bytes, CHUNK_BYTES * threads) * threads, .bucket_count = 8,
              .cuts = (int32_t *)(s.sides[1] + whole_lines(bytes))};
    while (d.bucket_count <
           fr__lesser(fr__greater(d.chunks, threads * BUCKETS_PER_THREAD), MOST_BUCKETS))
        d.bucket_count *= 4;
    choose_pivots(&d);
    run_phase((phase){&d, split_chunk}, d.chunks, threads);
    place_buckets(&d);
    run_phase((phase){&d, gather_bucket}, d.bucket_count, threads);
    run_phase((phase){&d, sort_bucket}, d.bucket_count, threads);
}

void fr__quicksort(const fr_word_loops *loops, void *words, void *workspace, int64_t count,
                   int64_t threads)
{
    if (count <= loops->longest_network) {
        loops->network(words, words, count);
        return;
    }
    if (loops->is_ordered(words, count)) return;
    sorter s = {loops, {words, workspace}};
    threads = fr__lesser(threads, count / FR_SHORTEST_SORT_SHARE);
    if (threads > 1 || count * loops->size > UNDEALT_BYTES)
        sort_in_buckets(s, count, fr__greater(threads, 1));
    else
        sort_segment(&s, unsorted(loops, count));
}
