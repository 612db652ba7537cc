/* Sorts rows by making words of them for the quicksort, which is not stable. Equal elements differ
 * only if they are zeros or NaN, and those are copied in their order afterwards. Positions ride in
 * the words' low bits; where that crowds out a key's own, words that tie are sorted again. */
#include "backend/cpu/quicksort.h"
#include "base/workers.h"

#include <string.h>

enum { CHUNK = 1 << 12 };

typedef struct row_sort {
    const fr_word_loops *element_loops, *word_loops;
    fr_word_code code;
    int64_t length, threads;
    const char *elements;
    char *words, *workspace;

    void (*pass)(struct row_sort *r, int64_t first, int64_t count);
    atomic_bool is_lossy;
    _Atomic uint64_t least, greatest;
} row_sort;

typedef void pass(row_sort *r, int64_t first, int64_t count);

static void pass_over_claimed_chunks(fr_parallel_job *job)
{
    row_sort *r = job->context;
    for (int64_t chunk, end; fr__job_claim(job, &chunk, &end);)
        r->pass(r, chunk * CHUNK, fr__lesser(end * CHUNK, r->length) - chunk * CHUNK);
}

/* Over `count` elements, which are one row if threads share it. */
static inline void run_pass(row_sort *r, pass *each, int64_t count)
{
    if (r->threads == 1) {
        each(r, 0, count);
        return;
    }
    r->pass = each;
    fr__job_run(
        &(fr_parallel_job){pass_over_claimed_chunks, r, .count = fr__ceil_div(count, CHUNK)},
        r->threads);
}

static const char *element_at(const row_sort *r, int64_t i)
{
    return r->elements + i * r->element_loops->size;
}

static void encode(row_sort *r, int64_t first, int64_t count)
{
    char *words = r->words + first * r->word_loops->size;
    if (r->word_loops->encode(&r->code, words, element_at(r, first), count)) r->is_lossy = true;
}

static void decode(row_sort *r, int64_t first, int64_t count)
{
    r->word_loops->decode(&r->code, r->words + first * r->word_loops->size, count);
}

/* Copies a row's elements whose magnitudes are from `least` to `greatest`, and which all tie, over
 * their run in the sorted row. */
#define DEFINE_RESTORE(n)                                                                         \
    static int64_t count_below##n(const row_sort *r, const uint##n##_t *sorted, uint##n##_t key,  \
                                  bool counts_ties)                                               \
    {                                                                                             \
        int64_t below = 0;                                                                        \
        for (int64_t left = r->length; left > 0; left /= 2) {                                     \
            uint##n##_t middle = fr__key##n(&r->code, sorted[below + (left - 1) / 2]);            \
            if (middle < key || (counts_ties && middle == key)) below += (left + 1) / 2;          \
        }                                                                                         \
        return below;                                                                             \
    }                                                                                             \
    static void restore##n(const row_sort *r, int64_t row, uint64_t least, uint64_t greatest)     \
    {                                                                                             \
        const uint##n##_t *from = (const uint##n##_t *)r->elements + row * r->length;             \
        uint##n##_t *to = (uint##n##_t *)r->words + row * r->length;                              \
        uint##n##_t key = fr__key##n(&r->code, (uint##n##_t)least);                               \
        int64_t next = count_below##n(r, to, key, false), end = count_below##n(r, to, key, true); \
        for (int64_t i = 0, length = r->length; i < length && next < end; i++) {                  \
            to[next] = from[i];                                                                   \
            next += (from[i] & UINT##n##_MAX / 2) - least <= greatest - least;                    \
        }                                                                                         \
    }
DEFINE_RESTORE(32)
DEFINE_RESTORE(64)

static void sort_elements(row_sort *r, int64_t rows)
{
    int64_t size = r->word_loops->size;
    atomic_init(&r->is_lossy, false);
    run_pass(r, encode, rows * r->length);
    for (int64_t row = 0; row < rows; row++)
        fr__quicksort(r->word_loops, r->words + row * r->length * size, r->workspace, r->length,
                      r->threads);
    run_pass(r, decode, rows * r->length);
    for (int64_t row = 0; r->is_lossy && row < rows; row++) {
        (size == 4 ? restore32 : restore64)(r, row, 0, 0);
        (size == 4 ? restore32 : restore64)(r, row, r->code.format.infinity + 1,
                                            r->code.format.all / 2);
    }
}

static void measure(row_sort *r, int64_t first, int64_t count)
{
    fr_key_range range = r->element_loops->measure(&r->code, element_at(r, first), count);
    uint64_t least = r->least, greatest = r->greatest;
    while (range.least < least && !atomic_compare_exchange_weak(&r->least, &least, range.least)) {
    }
    while (range.greatest > greatest &&
           !atomic_compare_exchange_weak(&r->greatest, &greatest, range.greatest)) {
    }
}

static void tag(row_sort *r, int64_t first, int64_t count)
{
    r->element_loops->tag(&r->code, (uint64_t *)r->words + first, element_at(r, first), count,
                          first);
}

static uint64_t position_mask(const row_sort *r)
{
    return ((uint64_t)1 << r->code.position_bits) - 1;
}

static void keep_positions(row_sort *r, int64_t first, int64_t count)
{
    uint64_t *words = (uint64_t *)r->words + first, mask = position_mask(r);
    for (int64_t i = 0; i < count; i++)
        words[i] &= mask;
}

/* What was shifted out is no wider than a position, so it fits. */
static void sort_ties_again(const row_sort *r)
{
    uint64_t *words = (uint64_t *)r->words, mask = position_mask(r);
    for (int64_t first = 0, end; first < r->length; first = end) {
        for (end = first + 1; end < r->length && (words[end] ^ words[first]) <= mask;)
            end++;
        if (end - first == 1) continue;
        for (int64_t i = first; i < end; i++) {
            int64_t position = (int64_t)(words[i] & mask);
            uint64_t key = fr__key64(&r->code, ((const uint64_t *)r->elements)[position]);
            words[i] = fr__tagged_word(&r->code, (key - r->code.least) & mask, position);
        }
        fr__quicksort(r->word_loops, words + first, r->workspace, end - first, r->threads);
    }
}

static void sort_positions(row_sort *r)
{
    if (r->element_loops->measure) {
        atomic_init(&r->least, UINT64_MAX);
        atomic_init(&r->greatest, 0);
        run_pass(r, measure, r->length);
        int bits = fr__bit_width(r->greatest - r->least) + r->code.position_bits;
        r->code.least = r->least;
        r->code.shift = bits > 64 ? bits - 64 : 0;
    }
    run_pass(r, tag, r->length);
    fr__quicksort(r->word_loops, r->words, r->workspace, r->length, r->threads);
    if (r->code.shift) sort_ties_again(r);
    run_pass(r, keep_positions, r->length);
}

static int64_t word_size(const fr_routine *routine)
{
    return routine->variant == FR_SORT_POSITIONS ? 8 : fr__dtypes[routine->dtype].size;
}

size_t fr__vector_sort_workspace(const fr_routine *routine, int64_t threads)
{
    return fr__quicksort_workspace(routine->n * word_size(routine), threads);
}

void fr__vector_sort(const fr_sort_rows *rows, fr_simd level)
{
    static const fr_word_loops *const by_level[] = {
        NULL,
#ifdef __x86_64__
        fr__avx2_word_loops,
        fr__avx512_word_loops,
#endif
    };
    const fr_routine *routine = rows->routine;
    row_sort r = {
        .element_loops = &by_level[level][fr__dtypes[routine->dtype].size == 8],
        .word_loops = &by_level[level][word_size(routine) == 8],
        .code = {fr__key_format(routine->dtype),
                 .position_bits = fr__bit_width((uint64_t)routine->n - 1)},
        .length = routine->n,
        .threads = rows->threads,
        .workspace = rows->workspace,
    };
    if (routine->options & FR_SORT_DESCENDING) r.code.flip = r.code.format.all;
    bool wants_positions = routine->variant == FR_SORT_POSITIONS;
    int64_t at_once = wants_positions ? 1 : fr__ceil_div(CHUNK, r.length);
    for (int64_t row = 0; row < rows->count; row += at_once) {
        r.elements = rows->input + row * r.length * r.element_loops->size;
        r.words = rows->result + row * r.length * r.word_loops->size;
        if (wants_positions)
            sort_positions(&r);
        else
            sort_elements(&r, fr__lesser(at_once, rows->count - row));
    }
}
