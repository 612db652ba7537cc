/* The scopes, arrays and lists of handles that calls are given. */
#include "misuse/arguments.h"
#include "misuse/campaign.h"

#include <stdlib.h>
#include <string.h>

enum { TRIES = 6, FINGERPRINTS = 64 };

/* Whatever reads all of so many elements is refused as too much work. */
static const double endless_span = 0x1p56;

operand describe(fr_array array)
{
    operand x = {array, {.struct_size = sizeof x.info}};
    if (fr_array_get_info(array, &x.info) != FR_OK) x.info.dtype = FR_DTYPE_DEFAULT;
    return x;
}

static fr_ints shape_of(const operand *x)
{
    return (fr_ints){x->info.shape, x->info.rank};
}

double span_of(fr_ints shape)
{
    double span = 1;
    for (int64_t axis = 0; axis < shape.count; axis++)
        if (shape.items[axis]) span *= (double)shape.items[axis];
    return span;
}

static bool is_on_cpu(const operand *x)
{
    return strcmp(x->info.device, "cpu") == 0;
}

static bool must_spare_compiler(const call *c)
{
    return !c->may_compile && c->row->traits & (READS | COMPUTES);
}

static bool must_stay_on_cpu(const call *c)
{
    return (c->row->traits & COMPUTES && !c->may_compile) ||
           (c->row->traits & FACTORISES && !campaign.plan.checks_values);
}

static bool suits(const call *c, fr_scope scope)
{
    operand probe = describe(fr_int(scope, 0));
    fr_array_release(probe.array);
    return probe.info.dtype && (is_on_cpu(&probe) || !must_stay_on_cpu(c));
}

fr_scope live_scope(call *c)
{
    for (int i = 0; !c->scope.id && i < TRIES; i++) {
        fr_scope scope = {kept_handle(SCOPES)};
        if (suits(c, scope)) c->scope = scope;
    }
    if (!c->scope.id) {
        c->scope = fr_scope_open(must_stay_on_cpu(c) ? campaign.cpu_stream : FR_DEFAULT_STREAM);
        keep_handle(SCOPES, c->scope.id);
    }
    return c->scope;
}

fr_scope draw_scope(call *c)
{
    if (!is_wild(c) || BOOL) return live_scope(c);
    uint64_t failed = one_in(4) ? kept_handle(FAILED_SCOPES) : 0;
    if (!failed) return (fr_scope){bad_handle(c, SCOPES)};
    c->may_inherit = true;
    flaw(c, "a failed scope");
    return (fr_scope){failed};
}

/* The hashes of the elements that this thread has seen arrays to have. */
static _Thread_local struct {
    uint64_t id, hash;
} fingerprints[FINGERPRINTS];

static bool matches_fingerprint(fr_array array, const unsigned char *elements, size_t bytes)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < bytes; i++)
        hash = hash * 1000003 + elements[i];
    size_t at = array.id % FINGERPRINTS;
    bool matches = fingerprints[at].id != array.id || fingerprints[at].hash == hash;
    fingerprints[at].id = array.id;
    fingerprints[at].hash = hash;
    return matches;
}

void check_unchanged(call *c, fr_array array)
{
    operand x = describe(array);
    if (!x.info.dtype || (!is_on_cpu(&x) && !c->may_compile)) return;
    size_t bytes = (size_t)x.info.size * fr_dtype_size(x.info.dtype);
    unsigned char *elements = malloc(bytes + 1);
    c->has_nested_calls = true;
    fr_status status = fr_to_host(array, elements, bytes);
    check_late_error(c, status);
    if (status == FR_OK && !matches_fingerprint(array, elements, bytes) &&
        campaign.plan.checks_values)
        complain(c, "an array's elements have changed");
    free(elements);
}

/* Integers are small, and so are the bytes of half types. */
static void write_element(unsigned char *element, fr_dtype dtype)
{
    int64_t whole = dtype == FR_BOOL ? draw(0, 1) : draw(dtype >= FR_UINT8 ? 0 : -1, 3);
    const uint16_t halves[] = {0, 0x3c00, 0x3f80, 0x4000, 0xc000};
    double reals[] = {(double)draw(-4, 8) / 2, (double)draw(-1, 1)};
    float singles[] = {(float)reals[0], (float)reals[1]};
    const void *value = &whole;
    if (dtype == FR_FLOAT16 || dtype == FR_BFLOAT16) value = &PICK(halves);
    if (dtype == FR_FLOAT32 || dtype == FR_COMPLEX64) value = singles;
    if (dtype == FR_FLOAT64 || dtype == FR_COMPLEX128) value = reals;
    memcpy(element, value, fr_dtype_size(dtype));
}

fr_array stored_array(call *c, fr_ints shape, fr_dtype dtype)
{
    size_t size = fr_dtype_size(dtype), bytes = (size_t)test_shape_size(shape) * size;
    unsigned char *elements = malloc(bytes + 1);
    for (size_t at = 0; at < bytes; at += size)
        write_element(elements + at, dtype);
    /* Any bits: NaNs, infinities, extreme integers, and bools that are neither 0 nor 1. */
    for (int64_t n = bytes && one_in(4) ? draw(1, 3) : 0; n > 0; n--) {
        static const unsigned char extremes[] = {0x7f, 0x80, 0xff};
        unsigned char *element = elements + (size_t)draw(0, (int64_t)(bytes / size) - 1) * size;
        memset(element, BOOL ? 0xff : 0, size);
        element[size - 1] = PICK(extremes);
    }
    fr_array array = fr_from_host(live_scope(c), elements, bytes, shape, dtype);
    matches_fingerprint(array, elements, bytes);
    free(elements);
    return temporary(c, array);
}

static fr_dtype any_dtype(void)
{
    static const fr_dtype usual[] = {FR_FLOAT32, FR_FLOAT32, FR_FLOAT64, FR_INT32, FR_INT64};
    return BOOL ? PICK(usual) : (fr_dtype)draw(FR_BOOL, FR_COMPLEX128);
}

static operand noted(call *c, operand x)
{
    note(c, "%s on %s", fr_dtype_name(x.info.dtype), x.info.device);
    note_list(c, shape_of(&x));
    return x;
}

static bool takes_vast_arrays(const call *c)
{
    return campaign.plan.has_vast_arrays && !c->is_link;
}

static pool pool_to_draw_from(const call *c)
{
    if (!takes_vast_arrays(c) || one_in(3)) return ARRAYS;
    return c->row->traits & (READS | COMPUTES) || BOOL ? HOPELESS_ARRAYS : HEAVY_ARRAYS;
}

/* Its dtype is 0 if none is found. */
static operand kept_array(call *c)
{
    for (int i = 0; i < TRIES; i++) {
        pool from = pool_to_draw_from(c);
        operand x = describe((fr_array){kept_handle(from)});
        if (!x.info.dtype || ((must_spare_compiler(c) || must_stay_on_cpu(c)) && !is_on_cpu(&x)))
            continue;
        bool is_brief = from == ARRAYS || !x.info.size || span_of(shape_of(&x)) >= endless_span;
        if (c->row->traits & COMPUTES && !is_brief) continue;
        c->is_heavy |= from != ARRAYS;
        return x;
    }
    return (operand){0};
}

static fr_array vast_array(call *c, fr_ints shape, fr_dtype dtype)
{
    c->is_heavy = true;
    fr_scope s = live_scope(c);
    if (BOOL) return temporary(c, fr_broadcast_to(s, stored_array(c, FR_SHAPE(1), dtype), shape));
    double size = span_of(shape);
    if (size > endless_span || one_in(3)) return temporary(c, fr_ones(s, shape, dtype));
    fr_array counted = temporary(c, fr_arange(s, 0, test_shape_size(shape), 1, FR_INT64));
    return temporary(c, fr_astype(s, temporary(c, fr_reshape(s, counted, shape)), dtype));
}

static fr_array new_array(call *c, fr_ints shape, fr_dtype dtype)
{
    /* Its copies are then the same few kernels each time. */
    if (must_spare_compiler(c) && c->row->traits & READS && campaign.compiles)
        return stored_array(c, USUAL_SHAPE, FR_FLOAT32);
    if (span_of(shape) <= LIGHT_ELEMENTS) return stored_array(c, shape, dtype);
    return c->row->traits & (READS | COMPUTES) ? stored_array(c, USUAL_SHAPE, dtype)
                                               : vast_array(c, shape, dtype);
}

const operand *subject(call *c)
{
    if (c->subject.array.id) return &c->subject;
    operand x = one_in(3) ? (operand){0} : kept_array(c);
    if (!x.info.dtype) {
        fr_ints shape = takes_vast_arrays(c) && BOOL ? vast_shape(c) : tame_shape(c);
        x = describe(new_array(c, shape, any_dtype()));
    }
    c->subject = noted(c, x);
    return &c->subject;
}

fr_array number(call *c, int64_t low, int64_t high)
{
    fr_scope s = live_scope(c);
    if (!is_wild(c) && !one_in(4)) return temporary(c, fr_int(s, INTEGER(low, high)));
    if (one_in(4)) return temporary(c, fr_uint(s, (uint64_t)INTEGER(low, high)));
    double real = REAL((double)low, (double)high);
    return temporary(c, one_in(8) ? fr_complex(s, real, REAL(-1, 1)) : fr_float(s, real));
}

fr_array peer(call *c)
{
    const operand *x = subject(c);
    if (one_in(4) && !must_spare_compiler(c)) return number(c, -2, 3);
    if (one_in(3)) return x->array;
    int64_t dropped = one_in(3) ? draw(0, x->info.rank) : 0;
    fr_ints shape = {x->info.shape + dropped, x->info.rank - dropped};
    fr_dtype dtype = x->info.dtype && BOOL ? x->info.dtype : any_dtype();
    return noted(c, describe(new_array(c, shape, dtype))).array;
}

fr_array indices(call *c)
{
    const operand *x = subject(c);
    fr_ints shape = BOOL ? shape_of(x) : integers(c, draw(0, 1), 1, USUAL_EXTENT);
    return noted(c, describe(new_array(c, shape, (fr_dtype)draw(FR_INT8, FR_UINT64)))).array;
}

static fr_array failed(call *c, uint64_t id)
{
    c->may_inherit = true;
    flaw(c, "a failed array");
    return (fr_array){id};
}

fr_array or_wild(call *c, fr_array array)
{
    if (!is_wild(c)) return describe(array).info.dtype ? array : failed(c, array.id);
    operand other = BOOL ? kept_array(c) : (operand){0};
    if (other.info.dtype) return noted(c, other).array;
    uint64_t id = one_in(3) ? kept_handle(FAILED_ARRAYS) : 0;
    return id ? failed(c, id) : (fr_array){bad_handle(c, ARRAYS)};
}

const fr_array *peer_list(call *c)
{
    fr_array *list = borrowed(c, COUNT * sizeof *list);
    for (size_t i = 0; i < COUNT; i++)
        list[i] = i == 0 ? X : i < 4 ? PEER : list[draw(0, 3)];
    return or_null(c, list, COUNT);
}

const fr_event *event_list(call *c)
{
    size_t count = COUNT / 2;
    fr_event *list = borrowed(c, count * sizeof *list);
    for (size_t i = 0; i < count; i++)
        list[i] = i < 4 ? EVENT : list[draw(0, 3)];
    return or_null(c, list, count);
}
