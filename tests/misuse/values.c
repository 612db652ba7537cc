/* Numbers, lists, text and option structs. */
#include "misuse/arguments.h"
#include "misuse/campaign.h"

#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <string.h>

enum { LONGEST_LIST = 3 * FR_MAX_RANK };

static int64_t near_power_of_two(int64_t least, int64_t most)
{
    return ((int64_t)1 << draw(least, most)) + draw(-1, 1);
}

int64_t wild_integer(void)
{
    static const int64_t edges[] = {0,         1,          -1,         31,        32,
                                    33,        INT32_MAX,  INT32_MIN,  1LL << 31, UINT32_MAX,
                                    1LL << 32, 1LL << 56,  -INT64_MAX, INT64_MAX, INT64_MAX - 1,
                                    INT64_MIN, 3037000500, 1LL << 62};
    if (one_in(2)) return PICK(edges);
    return near_power_of_two(2, 62) * (one_in(4) ? -1 : 1);
}

int64_t draw_integer(call *c, int64_t low, int64_t high)
{
    int64_t value = is_wild(c) ? wild_integer() : draw(low, high);
    note(c, "%" PRId64, value);
    return value;
}

double draw_real(call *c, double low, double high)
{
    static const double edges[] = {0,       -0.0,  NAN,    INFINITY, DBL_MAX, DBL_TRUE_MIN,
                                   FLT_MAX, 65520, 0x1p63, 0x1p64,   1e-300,  1e300};
    double value = low + (high - low) * (double)draw(0, 8) / 8;
    if (is_wild(c)) value = one_in(4) ? (double)wild_integer() : PICK(edges) * (BOOL ? 1 : -1);
    note(c, "%g", value);
    return value;
}

int draw_enum(call *c, int first, int last)
{
    const int outsiders[] = {-1, last + 1, last + 256, 256 + first, INT_MAX, INT_MIN};
    int value = is_wild(c) ? PICK(outsiders) : (int)draw(first, last);
    note(c, "#%d", value);
    if (value < first || value > last) flaw(c, "no value of its enum");
    return value;
}

void *or_null(call *c, void *items, size_t count)
{
    if (!is_wild(c) || BOOL) return items;
    if (count) flaw(c, "NULL");
    return NULL;
}

fr_ints integers(call *c, int64_t count, int64_t low, int64_t high)
{
    int64_t *items = borrowed(c, (size_t)count * sizeof *items);
    for (int64_t i = 0; i < count; i++)
        items[i] = draw(low, high);
    return (fr_ints){items, count};
}

/* Only for lists that were made here. */
static int64_t *items_of(fr_ints list)
{
    return (int64_t *)list.items;
}

static int64_t *any_item(fr_ints list)
{
    return &items_of(list)[draw(0, list.count - 1)];
}

fr_ints tame_shape(call *c)
{
    static const int64_t ranks[] = {0, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 6};
    if (one_in(40)) {
        fr_ints thin = integers(c, draw(FR_MAX_RANK - 2, FR_MAX_RANK), 1, 1);
        *any_item(thin) = 2;
        *any_item(thin) = 3;
        return thin;
    }
    fr_ints shape = integers(c, PICK(ranks), 1, USUAL_EXTENT);
    int64_t *last = items_of(shape) + shape.count;
    if (shape.count >= 2 && BOOL) last[-2] = last[-1];
    if (shape.count && one_in(12)) *any_item(shape) = 0;
    if (shape.count && shape.count < 3 && one_in(8)) *any_item(shape) = draw(5, 300);
    return shape;
}

fr_ints vast_shape(call *c)
{
    fr_ints shape = integers(c, one_in(16) ? FR_MAX_RANK : draw(1, 4), 1, 3);
    if (shape.count == FR_MAX_RANK) return shape;
    if (one_in(4)) {
        int64_t *last = items_of(shape) + shape.count - 1;
        *last = near_power_of_two(7, 28);
        if (shape.count > 1) last[-1] = *last;
    } else {
        *any_item(shape) = near_power_of_two(13, one_in(3) ? 33 : 56);
    }
    if (one_in(4)) *any_item(shape) = BOOL ? 0 : near_power_of_two(1, 20);
    if (one_in(8)) return (fr_ints){borrowed_copy(c, &(int64_t){(int64_t)1 << 56}, 8), 1};
    return shape;
}

fr_ints related_shape(call *c)
{
    const fr_array_info *x = &subject(c)->info;
    int64_t added = draw(0, 2);
    fr_ints shape = integers(c, x->rank + added, 1, one_in(3) ? 3 : 1);
    bool reverses = one_in(3);
    for (int64_t axis = 0; axis < x->rank; axis++)
        items_of(shape)[added + axis] = x->shape[reverses ? x->rank - 1 - axis : axis];
    if (one_in(4)) shape = integers(c, draw(1, 2), 1, 2), *any_item(shape) = -1;
    return shape;
}

fr_ints distinct_axes(call *c, int64_t count)
{
    int64_t rank = RANK, order[FR_MAX_RANK] = {0};
    for (int64_t i = 0; i < rank; i++) {
        int64_t other = draw(0, i);
        order[i] = order[other];
        order[other] = i;
    }
    fr_ints axes = integers(c, count, 0, 0);
    for (int64_t i = 0; i < count && i < rank; i++)
        items_of(axes)[i] = order[i] - (one_in(3) ? rank : 0);
    return axes;
}

void note_list(call *c, fr_ints list)
{
    note(c, "[%" PRId64 ":", list.count);
    for (int64_t i = 0; list.items && i < list.count && i < 8; i++)
        note(c, "%" PRId64, list.items[i]);
    note(c, "]");
}

static fr_ints wild_list(call *c, fr_ints list)
{
    static const int64_t counts[] = {1, FR_MAX_RANK, FR_MAX_RANK + 1, 1LL << 32, INT64_MAX};
    static const int64_t negative_counts[] = {-2, INT32_MIN, -(1LL << 32), INT64_MIN};
    switch (draw(0, 9)) {
    case 0: flaw(c, "a list that is NULL"); return (fr_ints){NULL, PICK(counts)};
    case 1: flaw(c, "a negative count"); return (fr_ints){list.items, PICK(negative_counts)};
    case 2: return (fr_ints){BOOL ? NULL : list.items, draw(-1, 0)};
    case 3: return integers(c, draw(0, LONGEST_LIST), draw(-1, 1), draw(1, 2));
    case 4: return vast_shape(c);
    default:
        for (int64_t n = draw(1, 2); list.count && n > 0; n--)
            *any_item(list) = wild_integer();
        return list;
    }
}

fr_ints or_wild_list(call *c, fr_ints list)
{
    if (is_wild(c)) list = wild_list(c, list);
    note_list(c, list);
    return list;
}

fr_range draw_range(call *c)
{
    static const int64_t steps[] = {1, 1, 1, 2, 3, -1, -2};
    int64_t step = PICK(steps), before = step > 0 ? INT64_MIN : INT64_MAX;
    fr_range range = {BOOL ? before : INTEGER(-3, 3), BOOL ? ~before : INTEGER(-3, 5),
                      INTEGER(step, step)};
    return range;
}

const fr_range *ranges(call *c)
{
    fr_range *list = borrowed(c, COUNT * sizeof *list);
    for (size_t i = 0; i < COUNT; i++)
        list[i] = draw_range(c);
    return or_null(c, list, COUNT);
}

static char *repeated(call *c, const char *piece, size_t times)
{
    size_t length = strlen(piece);
    char *text = borrowed(c, length * times + 1);
    for (size_t i = 0; i < times; i++)
        memcpy(text + i * length, piece, length);
    text[length * times] = 0;
    return text;
}

/* It gains no slash and no dot at its start, so a path stays within the working directory. */
static const char *wild_text(call *c, const char *tame)
{
    static const char *const oddities[] = {"",         "%s%s%n%n", "\xff\xfe", "\xc0\x80",
                                           "\xe2\x82", "\n",       "\"\\",     "\xed\xa0\x80"};
    static const char bytes[] = "\x01\t\n \"#%(),-09:>@Z\\az{\x7f\x80\xc3\xf4\xff";
    size_t length = strlen(tame);
    if (!length || one_in(3)) return repeated(c, PICK(oddities), one_in(8) ? 5000 : 1);
    if (one_in(4)) return repeated(c, tame, (size_t)near_power_of_two(1, 17) / length + 1);
    char *text = repeated(c, tame, 1);
    text[draw(0, (int64_t)length - 1)] = PICK(bytes);
    return text;
}

const char *draw_text(call *c, const char *const *choices, bool is_needed)
{
    int64_t count = 0;
    while (choices[count])
        count++;
    const char *tame = choices[draw(0, count - 1)];
    const char *text = is_wild(c) ? wild_text(c, tame) : repeated(c, tame, 1);
    note(c, "'%.40s'", text);
    return or_null(c, (void *)text, is_needed);
}

void *sized_copy(call *c, const void *original, size_t bytes)
{
    uint32_t stated = (uint32_t)bytes;
    if (is_wild(c)) stated = (uint32_t)(one_in(4) ? draw(0, 4) : draw(5, (int64_t)bytes + 16));
    if (stated != bytes) note(c, "struct_size=%u", stated);
    if (stated < bytes) c->flaw = NULL; /* It may have been in what is cut off. */
    if (stated <= sizeof stated) flaw(c, "a struct_size that leaves no field");
    size_t room = stated < sizeof stated ? sizeof stated : stated;
    void *copy = memset(borrowed(c, room), 0, room);
    memcpy(copy, original, room < bytes ? room : bytes);
    return memcpy(copy, &stated, sizeof stated);
}
