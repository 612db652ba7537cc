/* Loads, stores and atomics. A lane whose predicate is false touches no memory. */
#include "backend/cpu/machine.h"
#include "backend/routine.h"

#include <stdatomic.h>

/* Groups may store equal values to one address. That is harmless, but ThreadSanitizer accepts it
 * only from atomic stores, which memcpy's are not. */
#if defined(__SANITIZE_THREAD__)
#define MAY_COPY_OUT false
#elif defined(__has_feature)
#define MAY_COPY_OUT (!__has_feature(thread_sanitizer))
#else
#define MAY_COPY_OUT true
#endif

/* Where each lane's element is. Addresses are integers, as those of idle lanes may be anywhere. */
typedef struct {
    uint64_t base; /* Lane i has base + (indices ? indices[i] : i * stride) elements. */
    int64_t stride;
    const void *indices;
    bool has_wide_indices;
    fr_lane_range active; /* Lanes outside it are idle. */
    const uint32_t *mask; /* If present, so are those where it is false. */
} places;

/* Uses the spare register 0. */
static inline __attribute__((always_inline)) places locate(const fr_machine *m,
                                                           const fr_cpu_step *step, size_t size)
{
    const fr_cell *index = &m->cells[step->in[1]], *predicate = &m->cells[step->in[2]];
    places p = {.base = m->cells[step->in[0]].bits + (uint64_t)step->displacement * size};
    p.mask = predicate->form == FR_LANES ? predicate->lanes : NULL;
    p.active = p.mask ? (fr_lane_range){0, m->lane_count} : fr__range_of(m, predicate);
    if (index->form == FR_LANES || p.mask) {
        p.indices = fr__lanes_of(m, index, step->operand_type, 0);
        p.has_wide_indices = step->operand_type == FR_INT64;
    } else {
        p.base += (uint64_t)fr__index_number(index->bits, step->operand_type) * size;
        p.stride = fr__stride_of(index);
    }
    return p;
}

static inline void *element(const places *p, uint64_t index, size_t size)
{
    return (void *)(uintptr_t)(p->base + index * size);
}

static inline uint64_t index_of(const places *p, size_t lane)
{
    if (!p->indices) return lane * (uint64_t)p->stride;
    return (uint64_t)(p->has_wide_indices ? ((const int64_t *)p->indices)[lane]
                                          : ((const int32_t *)p->indices)[lane]);
}

/* Runs `statement` for each active lane i in order, with `at` pointing to its element, and `idle`
 * for those that the mask excludes. The common cases get loops without tests. */
#define EACH_PLACE(p, T, statement, idle)                                              \
    do {                                                                               \
        if (!(p).indices) {                                                            \
            EACH_INDEX(p, T, i *(uint64_t)(p).stride, true, statement, idle)           \
        } else if ((p).mask) {                                                         \
            EACH_INDEX(p, T, index_of(&(p), i), (p).mask[i], statement, idle)          \
        } else if ((p).has_wide_indices) {                                             \
            EACH_INDEX(p, T, ((const int64_t *)(p).indices)[i], true, statement, idle) \
        } else {                                                                       \
            EACH_INDEX(p, T, ((const int32_t *)(p).indices)[i], true, statement, idle) \
        }                                                                              \
    } while (0)

#define EACH_INDEX(p, T, index, is_active, statement, idle)                          \
    _Pragma("GCC unroll 4") for (size_t i = (p).active.from; i < (p).active.to; i++) \
    {                                                                                \
        __typeof__(T) *at = element(&(p), (uint64_t)(index), sizeof *at);            \
        if (is_active)                                                               \
            (statement);                                                             \
        else                                                                         \
            (idle);                                                                  \
    }

#define MOVERS(n)                                                                          \
    static void gather##n(const places p, void *lanes)                                     \
    {                                                                                      \
        uint##n##_t *out = lanes;                                                          \
        EACH_PLACE(p, uint##n##_t, out[i] = *at, out[i] = 0);                              \
    }                                                                                      \
    static void scatter##n(const places p, const void *lanes)                              \
    {                                                                                      \
        const uint##n##_t *x = lanes;                                                      \
        EACH_PLACE(p, uint##n##_t, __atomic_store_n(at, x[i], __ATOMIC_RELAXED), (void)0); \
    }

MOVERS(8)
MOVERS(16)
MOVERS(32)
MOVERS(64)

/* By element size. */
static void (*const gathers[])(places, void *) = {
    [1] = gather8, [2] = gather16, [4] = gather32, [8] = gather64};
static void (*const scatters[])(places, const void *) = {
    [1] = scatter8, [2] = scatter16, [4] = scatter32, [8] = scatter64};

/* Guesses that the step's next access will move on as far as this one did. The last address is kept
 * in the `bits` of its cell, which lanes do not use. */
static inline void look_ahead(fr_machine *m, const fr_cpu_step *step, uint64_t start, size_t bytes)
{
    if (!m->is_long) return;
    uint64_t *last = &m->cells[step->out].bits, moved = start - *last;
    *last = start;
    if (moved) fr__expect_access(&m->lookahead, start + moved, bytes);
}

/* Most accesses are one run of memory from the first lane on. Gives its length, or else 0. */
static inline uint32_t find_run(const fr_machine *m, const fr_cpu_step *step, size_t size,
                                uint64_t *start)
{
    const fr_cell *index = &m->cells[step->in[1]], *predicate = &m->cells[step->in[2]];
    if (index->form != FR_AFFINE || index->stride != 1 || predicate->form == FR_LANES) return 0;
    fr_lane_range active = fr__range_of(m, predicate);
    uint64_t first = (uint64_t)fr__index_number(index->bits, step->operand_type);
    *start = m->cells[step->in[0]].bits + (first + (uint64_t)step->displacement) * size;
    return active.from ? 0 : active.to;
}

/* Lanes that are far apart mostly go on to their next elements. They take turns to fetch their next
 * line, so that each has by the time that it gets there. */
static void fetch_next_lines(const places *p, size_t size)
{
    if (p->stride < FR_CACHE_LINE) return;
    size_t turns = FR_CACHE_LINE >> __builtin_ctzll(size);
    for (size_t i = p->base % FR_CACHE_LINE >> __builtin_ctzll(size); i < p->active.to; i += turns)
        __builtin_prefetch(element(p, index_of(p, i) + turns, size), 0, 2);
}

static void zero_lanes(const fr_machine *m, char *out, size_t size, uint32_t from, uint32_t to)
{
    if (from < to) m->loops->fill(out + from * size, 0, (to - from) * size);
}

static inline void copy_in(fr_machine *m, const fr_cpu_step *step, places p, size_t size)
{
    uint32_t from = p.active.from, to = p.active.to;
    char *out = fr__new_lanes(m, &m->cells[step->out]);
    zero_lanes(m, out, size, 0, from);
    if (p.stride == 1) {
        memcpy(out + from * size, element(&p, from, size), (to - from) * size);
    } else if (!p.indices && p.stride == 0) {
        fr_cell only = {.bits = fr__read_bits(element(&p, 0, size), size), .form = FR_UNIFORM};
        fr__write_lanes(m, &only, step->type, p.active, out);
    } else {
        fetch_next_lines(&p, size);
        gathers[size](p, out);
    }
    zero_lanes(m, out, size, to, fr__needed_blocks(m, step) * FR_BLOCK);
}

static __attribute__((noinline)) const fr_cpu_step *load_any(fr_machine *m, const fr_cpu_step *step)
{
    size_t size = fr__dtypes[step->type].size;
    places p = locate(m, step, size);
    uint32_t count = p.active.to - p.active.from;
    fr_cell *out = &m->cells[step->out];
    bool idle_lanes_matter = count < m->lane_count && step->guard != step->in[2];
    if (count == 0)
        fr__set_uniform(out, 0);
    else if (!p.indices && p.stride == 0 && !idle_lanes_matter)
        fr__set_uniform(out, fr__read_bits(element(&p, 0, size), size));
    else
        copy_in(m, step, p, size);
    return step + 1;
}

const fr_cpu_step *fr__step_load(fr_machine *m, const fr_cpu_step *step)
{
    size_t size = fr__dtypes[step->type].size;
    uint64_t start;
    uint32_t count = find_run(m, step, size, &start);
    if (!count) return load_any(m, step);
    look_ahead(m, step, start, count * size);
    fr_cell *out = &m->cells[step->out];
    if (step->may_alias && count == fr__all_blocks(m).to) {
        *out = (fr_cell){.bits = start, .lanes = fr__pointer(start), .form = FR_LANES};
    } else {
        char *lanes = memcpy(fr__new_lanes(m, out), fr__pointer(start), count * size);
        zero_lanes(m, lanes, size, count, fr__needed_blocks(m, step) * FR_BLOCK);
    }
    return step + 1;
}

/* The active lanes of what `step` writes. Uses the spare register 1. */
static const char *written_lanes(const fr_machine *m, const fr_cpu_step *step, fr_lane_range active)
{
    const fr_cell *x = &m->cells[step->in[3]];
    if (x->form == FR_LANES) return x->lanes;
    fr__write_lanes(m, x, step->type, active, fr__register(m, 1));
    return fr__register(m, 1);
}

static __attribute__((noinline)) const fr_cpu_step *store_any(fr_machine *m,
                                                              const fr_cpu_step *step)
{
    size_t size = fr__dtypes[step->type].size;
    places p = locate(m, step, size);
    if (p.active.from == p.active.to) return step + 1;
    if (!p.indices && p.stride == 0) p.active.from = p.active.to - 1; /* The last lane wins. */
    fr__fetch_ahead(&m->lookahead);
    const char *x = written_lanes(m, step, p.active);
    size_t count = p.active.to - p.active.from;
    if (MAY_COPY_OUT && p.stride == 1 && count > 1)
        memcpy(element(&p, p.active.from, size), x + p.active.from * size, count * size);
    else
        scatters[size](p, x);
    return step + 1;
}

const fr_cpu_step *fr__step_store(fr_machine *m, const fr_cpu_step *step)
{
    size_t size = fr__dtypes[step->type].size;
    uint64_t start;
    uint32_t count = find_run(m, step, size, &start);
    if (!MAY_COPY_OUT || count < 2) return store_any(m, step);
    look_ahead(m, step, start, count * size);
    fr__fetch_ahead(&m->lookahead);
    memcpy(fr__pointer(start), written_lanes(m, step, (fr_lane_range){0, count}), count * size);
    return step + 1;
}

static void raise_to(void *target, int32_t x)
{
    atomic_int *at = target;
    int seen = atomic_load_explicit(at, memory_order_relaxed);
    while (seen < x && !atomic_compare_exchange_weak(at, &seen, x)) {
    }
}

/* A kernel that adds runs on one thread, so plain additions will do. */
static void add_to(void *at, const void *x, fr_dtype type)
{
    switch (type) {
    case FR_FLOAT32: *(float *)at += *(const float *)x; break;
    case FR_FLOAT64: *(double *)at += *(const double *)x; break;
    case FR_INT32:
    case FR_UINT32: *(uint32_t *)at += *(const uint32_t *)x; break;
    default: *(uint64_t *)at += *(const uint64_t *)x;
    }
}

const fr_cpu_step *fr__step_atomic(fr_machine *m, const fr_cpu_step *step)
{
    size_t size = fr__dtypes[step->type].size;
    const places p = locate(m, step, size);
    const char *x = written_lanes(m, step, p.active);
    for (size_t i = p.active.from; i < p.active.to; i++) {
        if (p.mask && !p.mask[i]) continue;
        void *at = element(&p, index_of(&p, i), size);
        if (step->op == FR_OP_ADD)
            add_to(at, x + i * size, step->type);
        else
            raise_to(at, ((const int32_t *)x)[i]);
    }
    return step + 1;
}
