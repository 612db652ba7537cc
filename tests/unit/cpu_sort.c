/* The CPU's sorts at every SIMD level, against qsort, bit for bit. */
#include "backend/cpu/quicksort.h"
#include "cpu_kernel.h"
#include "ir_reference.h"

#include <float.h>
#include <stdlib.h>

__attribute__((constructor)) static void choose_thread_count(void)
{
    setenv("FERRULE_THREADS", "3", 1);
}

typedef enum { ANY_BITS, SPECIAL, FEW, EQUAL, RISING, FALLING, CLUSTERED, PATTERN_COUNT } pattern;

static uint64_t element_of(pattern p, fr_dtype type, int64_t i, uint64_t *state)
{
    fr_key_format f = fr__key_format(type);
    uint64_t top = f.all / 2 + 1, random = next_random(state);
    uint64_t specials[] = {0, top, f.all, top - 1, f.infinity, top | f.infinity, f.infinity + 1, 1};
    switch (p) {
    case SPECIAL: return random % 3 ? specials[random >> 61] : random >> 8;
    case FEW: return random % 5 - 2;
    case EQUAL: return 7;
    case RISING: return (uint64_t)(i == 290 ? 0 : i);
    case FALLING: return (uint64_t)(1000000 - i);
    case CLUSTERED: return (random % 3 - 1) * (top / 2) + (random >> 54);
    default: return random;
    }
}

typedef struct {
    long double value; /* Holds any key exactly, or else the test is skipped. */
    int64_t position;
} entry;

static int direction;

static int compare_entries(const void *left, const void *right)
{
    const entry *a = left, *b = right;
    int order = isnan(a->value) || isnan(b->value) ? !isnan(b->value) - !isnan(a->value)
                                                   : (a->value > b->value) - (a->value < b->value);
    return order ? order * direction : (a->position > b->position) - (a->position < b->position);
}

static long double value_of(fr_dtype type, uint64_t bits)
{
    if (is_float_type(type)) return float_value(type, bits);
    if (type == FR_INT32) return (int32_t)bits;
    return type == FR_INT64 ? (long double)(int64_t)bits : (long double)bits;
}

static entry *reference_order(const fr_routine *routine, const void *input)
{
    entry *entries = malloc((size_t)(routine->batch * routine->n) * sizeof *entries);
    direction = routine->options & FR_SORT_DESCENDING ? -1 : 1;
    for (int64_t i = 0; i < routine->batch * routine->n; i++)
        entries[i] = (entry){value_of(routine->dtype, get_element(input, routine->dtype, i)), i};
    for (int64_t row = 0; row < routine->batch; row++)
        qsort(entries + row * routine->n, (size_t)routine->n, sizeof *entries, compare_entries);
    return entries;
}

/* Every block has exactly its size, so that a sanitizer sees any stray access. */
static bool sorts_as(const entry *wanted, const fr_routine *routine, const void *input, int level)
{
    int64_t count = routine->batch * routine->n;
    fr_dtype type = routine->variant == FR_SORT_POSITIONS ? FR_INT64 : routine->dtype;
    void *result = malloc((size_t)count * fr__dtypes[type].size);
    void *workspace = aligned_alloc(64, fr__cpu_sort_workspace(routine, (fr_simd)level));
    fr_routine_memory memory = {
        {POINTER(input)}, .result = POINTER(result), .workspace = POINTER(workspace)};
    fr__cpu_sort_run(routine, &memory, (fr_simd)level);
    bool is_right = true;
    for (int64_t i = 0; i < count; i++)
        is_right &=
            get_element(result, type, i) == (routine->variant == FR_SORT_POSITIONS
                                                 ? (uint64_t)(wanted[i].position % routine->n)
                                                 : get_element(input, type, wanted[i].position));
    free(result);
    free(workspace);
    return is_right;
}

static void check_sorts(fr_dtype type, int64_t rows, int64_t length, pattern p, bool descending)
{
    fr_routine routine = {FR_FAMILY_SORT, type, 0,     descending ? FR_SORT_DESCENDING : 0,
                          rows,           1,    length};
    void *input = malloc((size_t)(rows * length) * fr__dtypes[type].size);
    uint64_t state = (uint64_t)length;
    for (int64_t i = 0; i < rows * length; i++)
        set_element(input, type, i, element_of(p, type, i, &state));
    entry *wanted = reference_order(&routine, input);
    for (int level = 0; level < level_count(); level++)
        for (routine.variant = 0; routine.variant <= FR_SORT_POSITIONS; routine.variant++)
            CHECK_THAT(sorts_as(wanted, &routine, input, level),
                       "%s, %d by %d, pattern %d, descending %d, variant %d, level %d",
                       fr__dtypes[type].name, (int)rows, (int)length, p, descending,
                       routine.variant, level);
    free(wanted);
    free(input);
}

static const fr_dtype types[] = {FR_FLOAT32, FR_FLOAT64, FR_INT32, FR_UINT64, FR_UINT32, FR_INT64};

static bool has_reference(void)
{
    if (LDBL_MANT_DIG < 64) test_skip("long double is too short to be the reference");
    return LDBL_MANT_DIG >= 64;
}

TEST(rows_of_every_short_length_are_sorted)
{
    if (!has_reference()) return;
    for (int length = 1; length <= 300; length++)
        for (int i = 0; i < (int)FR_COUNT(types); i++)
            check_sorts(types[i], 2, length, (pattern)((length + i) % PATTERN_COUNT),
                        length / 8 % 2);
}

TEST(threads_share_a_long_row_of_any_pattern)
{
    if (!has_reference()) return;
    for (pattern p = 0; p < PATTERN_COUNT; p++) {
        check_sorts(FR_FLOAT32, 1, 50021, p, p % 2);
        check_sorts(types[1 + p % 5], 1, 50021, p, !(p % 2));
    }
    check_sorts(FR_FLOAT64, 2, 50021, SPECIAL, false);
    check_sorts(FR_INT64, 1, 600011, FALLING, false); /* The most buckets. */
}

TEST(threads_take_whole_rows)
{
    if (!has_reference()) return;
    check_sorts(FR_FLOAT32, 3001, 9, SPECIAL, true);
    check_sorts(FR_FLOAT64, 31, 1000, CLUSTERED, false);
}

#ifdef __x86_64__
static int64_t words_split;

static int64_t least_word(const void *words, int64_t count)
{
    int32_t least = INT32_MAX;
    for (int64_t i = 0; i < count; i++)
        least = (int32_t)fr__lesser(least, ((const int32_t *)words)[i]);
    return least;
}

static int64_t counted_split(void *to, const void *from, int64_t count, int64_t pivot)
{
    words_split += count;
    return fr__avx2_word_loops[0].split(to, from, count, pivot);
}

TEST(the_worst_pivots_cost_only_a_bounded_number_of_passes)
{
    enum { COUNT = 20000 };
    static int32_t words[COUNT], spare[COUNT];
    if (level_count() <= FR_SIMD_AVX2) {
        test_skip("needs AVX2");
        return;
    }
    fr_word_loops loops = fr__avx2_word_loops[0];
    loops.sample_median = least_word;
    loops.split = counted_split;
    for (int i = 0; i < COUNT; i++)
        words[i] = i * 7919 % COUNT;
    fr__quicksort(&loops, words, spare, COUNT, 1);
    CHECK(words_split <= (int64_t)COUNT * (30 + 32));
    for (int i = 0; i < COUNT; i++)
        REQUIRE(words[i] == i);
}
#endif
