/* What the radix sort shares with its inner loops. */
#ifndef FR_BACKEND_CPU_SORT_RADIX_H
#define FR_BACKEND_CPU_SORT_RADIX_H

#include "backend/cpu/sort.h"

/* A row's elements, and the positions that they began at. A source without positions is in its
 * first order. A destination may lack either. */
typedef struct {
    void *elements;
    int64_t *positions;
} fr_sort_row;

/* The part of a row that one thread works on, and how its keys are made. */
typedef struct {
    fr_key_format format;
    uint64_t flip; /* format.all for a descending order, else 0. */
    fr_sort_row from, to;
    int64_t begin, end;
} fr_sort_span;

/* The `bits` bits of key - least from `shift` up. */
typedef struct {
    uint64_t least;
    int shift, bits;
} fr_digit;

enum { FR_LONGEST_RANKED_ROW = 64 };

/* The inner loops, compiled for each kind of key. */
typedef struct {
    /* Sorts a whole short row by counting, for each key, those that go before it. */
    void (*rank)(const fr_sort_span *span);
    fr_key_range (*measure)(const fr_sort_span *span);
    /* Adds one to `counts` at each element's digit. */
    void (*count)(const fr_sort_span *span, fr_digit digit, uint32_t *counts);
    /* Moves each element to the place that `next` has for its digit, and advances that. */
    void (*move)(const fr_sort_span *span, fr_digit digit, uint32_t *next);
    /* Sorts `to` by insertion, or gives up if its elements are not all near their places. */
    bool (*settle)(const fr_sort_span *span);
} fr_sort_loops;

const fr_sort_loops *fr__sort_loops(fr_dtype dtype);

#endif
