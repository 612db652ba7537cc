/* Steps that touch memory. Only the active lanes whose predicate holds do. */
#include "backend/cpu/custom/state.h"

#define INLINE static inline __attribute__((always_inline))

#define EACH_LANE(lane, it, set)                                                          \
    for (uint32_t word = 0; word < (it)->word_count; word++)                              \
        for (uint32_t left = (set)->words[word], lane;                                    \
             left && (lane = word * FR_WORD_LANES + (uint32_t)__builtin_ctz(left), true); \
             left &= left - 1)

/* A lane's is first + lane * stride + offsets[lane]. They are numbers, since those of lanes that
 * touch nothing may lie anywhere. */
typedef struct {
    uint64_t first, stride;
    const uint64_t *offsets; /* NULL for zeros. */
} addresses;

static addresses addresses_of(const fr_machine *m, const fr_cpu_step *step)
{
    const fr_cell *offset = &m->cells[step->in[1]];
    uint64_t start = m->cells[step->in[0]].bits + step->part_offset;
    if (offset->form == FR_LANES) return (addresses){start, step->item_stride, offset->lanes};
    return (addresses){start + offset->bits, step->item_stride + (uint64_t)fr__stride_of(offset),
                       NULL};
}

INLINE void *address(addresses at, uint32_t lane)
{
    return (void *)(uintptr_t)(at.first + lane * at.stride + (at.offsets ? at.offsets[lane] : 0));
}

INLINE void copy(void *memory, char *lanes, size_t bytes, bool is_write)
{
    memcpy(is_write ? memory : lanes, is_write ? lanes : memory, bytes);
}

INLINE void copy_each(const fr_interpreter *it, const fr_lane_set *set, addresses at, char *lanes,
                      size_t size, bool is_write)
{
    EACH_LANE(lane, it, set) copy(address(at, lane), lanes + lane * size, size, is_write);
}

static bool are_adjacent(addresses at, fr_lane_range span, size_t size)
{
    if (!at.offsets) return at.stride == size;
    if (at.stride ||
        at.offsets[span.to - 1] - at.offsets[span.from] != (span.to - 1 - span.from) * size)
        return false;
    uint64_t differences = 0;
    for (size_t lane = span.from + 1; lane < span.to; lane++)
        differences |= at.offsets[lane] - at.offsets[lane - 1] - size;
    return !differences;
}

INLINE void transfer(const fr_interpreter *it, const fr_lane_set *set, addresses at, char *lanes,
                     size_t size, bool is_write)
{
    fr_lane_range span = fr__span_of(it, set);
    if (span.to - span.from == set->count && are_adjacent(at, span, size)) {
        copy(address(at, span.from), lanes + span.from * size, set->count * size, is_write);
        return;
    }
    switch (size) {
    case 1: copy_each(it, set, at, lanes, 1, is_write); break;
    case 2: copy_each(it, set, at, lanes, 2, is_write); break;
    case 4: copy_each(it, set, at, lanes, 4, is_write); break;
    default: copy_each(it, set, at, lanes, 8, is_write);
    }
}

/* A register for what the lanes of `set` will get. The other active ones get 0. */
static char *result_lanes(fr_interpreter *it, const fr_cpu_step *step, const fr_lane_set *set)
{
    fr_machine *m = &it->machine;
    char *lanes = fr__new_lanes(m, &m->cells[step->out]);
    if (set->count < m->lane_count) memset(lanes, 0, m->lane_count * fr__lane_size(step->type));
    return lanes;
}

const fr_cpu_step *fr__custom_step_read(fr_machine *m, const fr_cpu_step *step)
{
    fr_interpreter *it = fr__interpreter_of(m);
    fr_lane_set some;
    const fr_lane_set *set = fr__active_where(it, &m->cells[step->guard], &some);
    addresses at = addresses_of(m, step);
    size_t size = fr__lane_size(step->type);
    bool is_uniform = it->active.count == 1 || (set == &it->active && !at.offsets && !at.stride);
    if (set->count && !is_uniform) {
        transfer(it, set, at, result_lanes(it, step, set), size, false);
        return step + 1;
    }
    uint64_t bits = 0;
    if (set->count) memcpy(&bits, address(at, m->cells[FR_CELL_SPAN].range.from), size);
    fr__set_uniform(&m->cells[step->out], bits);
    return step + 1;
}

const fr_cpu_step *fr__custom_step_write(fr_machine *m, const fr_cpu_step *step)
{
    fr_interpreter *it = fr__interpreter_of(m);
    fr_lane_set some;
    const fr_lane_set *set = fr__active_where(it, &m->cells[step->guard], &some);
    if (!set->count) return step + 1;
    const void *lanes = fr__lanes_of(m, &m->cells[step->in[2]], step->type, 0);
    transfer(it, set, addresses_of(m, step), (char *)lanes, fr__lane_size(step->type), true);
    return step + 1;
}

static uint64_t add_floats(fr_dtype type, uint64_t x, uint64_t y)
{
    union {
        uint64_t bits;
        float narrow;
        double wide;
    } sum = {x}, term = {y};
    if (type == FR_FLOAT32)
        sum.narrow += term.narrow;
    else
        sum.wide += term.wide;
    return sum.bits;
}

static bool is_less(fr_dtype type, uint64_t x, uint64_t y)
{
    if (fr__is_kind(type, FR_KIND_UNSIGNED)) return x < y;
    return fr__index_number(x, type) < fr__index_number(y, type);
}

/* What replaces `old`, in its low bytes. */
static uint64_t combine(const fr_cpu_step *step, uint64_t old, uint64_t x, uint64_t expected)
{
    switch (step->op) {
    case FR_OP_ADD:
        return fr__is_kind(step->type, FR_KIND_FLOAT) ? add_floats(step->type, old, x) : old + x;
    case FR_OP_MIN: return is_less(step->type, x, old) ? x : old;
    case FR_OP_MAX: return is_less(step->type, old, x) ? x : old;
    case FR_OP_AND: return old & x;
    case FR_OP_OR: return old | x;
    case FR_OP_XOR: return old ^ x;
    case FR_OP_EQ: return old == expected ? x : old;
    default: return x;
    }
}

/* A group runs on one thread, so only global memory is contended. */
#define MODIFY_LANES(name, T)                                                                      \
    static void name(const fr_interpreter *it, const fr_cpu_step *step, const fr_lane_set *set,    \
                     T *olds, const T *xs, const T *expected, bool is_global)                      \
    {                                                                                              \
        addresses at = addresses_of(&it->machine, step);                                           \
        EACH_LANE(lane, it, set)                                                                   \
        {                                                                                          \
            T *place = address(at, lane), old = __atomic_load_n(place, __ATOMIC_RELAXED), next;    \
            do                                                                                     \
                next = (T)combine(step, old, xs[lane], expected[lane]);                            \
            while (is_global && !__atomic_compare_exchange_n(place, &old, next, true,              \
                                                             __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)); \
            if (!is_global) *place = next;                                                         \
            olds[lane] = old;                                                                      \
        }                                                                                          \
    }

MODIFY_LANES(modify_narrow, uint32_t)
MODIFY_LANES(modify_wide, uint64_t)

static const fr_cpu_step *modify(fr_machine *m, const fr_cpu_step *step, bool is_global)
{
    fr_interpreter *it = fr__interpreter_of(m);
    fr_lane_set some;
    const fr_lane_set *set = fr__active_where(it, &m->cells[step->guard], &some);
    if (!set->count) {
        fr__set_uniform(&m->cells[step->out], 0);
        return step + 1;
    }
    const void *xs = fr__lanes_of(m, &m->cells[step->in[2]], step->type, 0);
    const void *expected =
        step->in[3] ? fr__lanes_of(m, &m->cells[step->in[3]], step->type, 1) : xs;
    void *olds = result_lanes(it, step, set);
    if (fr__lane_size(step->type) == sizeof(uint32_t))
        modify_narrow(it, step, set, olds, xs, expected, is_global);
    else
        modify_wide(it, step, set, olds, xs, expected, is_global);
    return step + 1;
}

const fr_cpu_step *fr__custom_step_modify_local(fr_machine *m, const fr_cpu_step *step)
{
    return modify(m, step, false);
}

const fr_cpu_step *fr__custom_step_modify_global(fr_machine *m, const fr_cpu_step *step)
{
    return modify(m, step, true);
}

const fr_cpu_step *fr__custom_step_fence(fr_machine *m, const fr_cpu_step *step)
{
    (void)m;
    /* Unlike a bare fence, this is something that ThreadSanitizer follows. */
    static atomic_uint fences;
    fences++;
    return step + 1;
}
