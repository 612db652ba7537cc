/* Seeded random programs of launches, operations, releases and evaluations, against a model. */
#include "support/arrays.h"
#include "support/events.h"
#include "support/kernels.h"
#include "support/test.h"

#include <stdlib.h>
#include <string.h>

enum { N = 32, POOL = 6, STEPS = 40 };

static const char source[] = SOURCE(
    kernel void mix(global uint *a, const global uint *x, global uint *b, uint k, int stray) {
        size_t i = get_global_id(0);
        a[i] = 3 * a[i] + k;
        b[i + stray] += x[get_global_size(0) - 1 - i] ^ a[i];
    });

typedef struct {
    fr_array array;
    uint32_t at[N];
    bool is_spoilt;
} value;

typedef struct {
    test_random random;
    fr_kernel kernel;
    fr_scope scopes[2], scope; /* On two streams; and the one for this step. */
    value pool[POOL];
} program;

static int below(program *p, int count)
{
    return (int)test_random_int(&p->random, 0, count - 1);
}

static value any(program *p)
{
    return p->pool[below(p, POOL)];
}

/* Mostly it releases what it replaces, which is what lets memory be taken over. */
static void put(program *p, value v)
{
    value *place = &p->pool[below(p, POOL)];
    if (below(p, 8)) CHECK_OK(fr_array_release(place->array));
    *place = v;
}

/* Takes over a temporary. */
static fr_array reshaped(fr_scope s, fr_array x, fr_ints shape)
{
    fr_array view = fr_reshape(s, x, shape);
    CHECK_OK(fr_array_release(x));
    return view;
}

/* Sometimes it is part of a longer array. */
static value fresh(program *p)
{
    uint32_t all[2 * N];
    for (int i = 0; i < 2 * N; i++)
        all[i] = (uint32_t)test_random_bits(&p->random);
    int start = 2 * below(p, 3), count = start || below(p, 2) ? 2 * N : N;
    fr_array whole = fr_from_host(p->scope, all, count * sizeof *all, FR_SHAPE(count), FR_UINT32);
    value v = {.array = fr_slice(p->scope, whole, &(fr_range){start, start + N, 1}, 1)};
    CHECK_OK(fr_array_release(whole));
    memcpy(v.at, all + start, sizeof v.at);
    return v;
}

static void launch(program *p)
{
    fr_scope s = p->scope;
    value a = any(p), x = any(p), b = any(p);
    uint32_t k = (uint32_t)below(p, 100);
    bool strays = below(p, 30) == 0;
    test_results r = TRY_LAUNCH(p->kernel, FR_INTS(N), FR_ANY_GROUP, ARRAY(a.array), ARRAY(x.array),
                                ARRAY(b.array), UNSIGNED(k), INTEGER(strays));
    a.is_spoilt = b.is_spoilt = a.is_spoilt || x.is_spoilt || b.is_spoilt || strays;
    a.array = r.at[0];
    b.array = r.at[1];
    for (int i = 0; i < N; i++) {
        a.at[i] = 3 * a.at[i] + k;
        b.at[i] += x.at[N - 1 - i] ^ a.at[i];
    }
    put(p, a);
    put(p, b);
}

static void operate(program *p)
{
    fr_scope s = p->scope;
    value x = any(p), y = any(p), z = x;
    switch (below(p, 5)) {
    case 0:
        z.array = fr_add(s, x.array, y.array);
        z.is_spoilt |= y.is_spoilt;
        for (int i = 0; i < N; i++)
            z.at[i] += y.at[i];
        break;
    case 1:
        z.array = fr_flip(s, x.array, FR_AXES(0));
        for (int i = 0; i < N; i++)
            z.at[i] = x.at[N - 1 - i];
        break;
    case 2: z.array = reshaped(s, fr_reshape(s, x.array, FR_SHAPE(4, N / 4)), FR_SHAPE(N)); break;
    case 3:
        z.array = fr_slice_update(s, x.array, &(fr_range){3, 9, 1}, 1, fr_int(s, 7));
        for (int i = 3; i < 9; i++)
            z.at[i] = 7;
        break;
    default: z = fresh(p);
    }
    put(p, z);
}

static bool is_as_modelled(value v)
{
    uint32_t got[N];
    fr_status status = fr_to_host(v.array, got, sizeof got);
    if (v.is_spoilt) return status == FR_ERROR_INDEX;
    return status == FR_OK && memcmp(got, v.at, sizeof got) == 0;
}

static void start_some(program *p)
{
    fr_array arrays[POOL];
    size_t count = 0;
    for (int i = 0; i < POOL; i++)
        if (below(p, 2)) arrays[count++] = p->pool[i].array;
    fr_status status = fr_async_eval(arrays, count);
    CHECK(status == FR_OK || status == FR_ERROR_INDEX);
}

static bool runs_as_modelled(program *p)
{
    bool is_right = true;
    p->scope = p->scopes[0];
    for (int i = 0; i < POOL; i++)
        p->pool[i] = fresh(p);
    for (int step = 0; step < STEPS; step++) {
        p->scope = p->scopes[below(p, 10) == 0];
        int choice = below(p, 16);
        if (choice == 0)
            start_some(p);
        else if (choice == 1)
            is_right &= is_as_modelled(any(p));
        else
            (choice < 8 ? launch : operate)(p);
    }
    start_some(p);
    for (int i = 0; i < POOL; i++)
        is_right &= is_as_modelled(p->pool[i]);
    return is_right;
}

/* Other devices compile many kernels for them, so they take part only in a full run. */
TEST(random_programs_agree_with_a_model)
{
    const char *level = getenv("FERRULE_TEST_LEVEL");
    bool is_full = level && strcmp(level, "full") == 0;
    fr_device_info device = {.struct_size = sizeof device};
    REQUIRE(CHECK_OK(fr_device_get_info(FR_DEFAULT_DEVICE, &device)));
    int count = strncmp(device.name, "cpu", 3) == 0 ? (is_full ? 10000 : 300) : is_full ? 20 : 0;
    if (!count) {
        test_skip("it needs FERRULE_TEST_LEVEL=full on this device");
        return;
    }
    fr_kernel kernel = test_kernel(source);
    for (int seed = 0; seed < count; seed++) {
        test_lane other = test_open_lane(NULL);
        program p = {
            {(uint64_t)seed}, kernel, .scopes = {fr_scope_open(FR_DEFAULT_STREAM), other.scope}};
        CHECK_THAT(runs_as_modelled(&p), "seed %d", seed);
        CHECK_OK(fr_scope_close(p.scopes[0]));
        test_close_lane(other);
    }
    CHECK_OK(fr_kernel_release(kernel));
}
