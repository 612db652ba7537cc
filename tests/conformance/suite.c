#include "conformance/suite.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

suite_state suite;

enum { MAX_STEPS_SHOWN = 60 };

typedef struct {
    twin **items;
    int count;
} twin_list;

static const char *const level_names[] = {"quick", "normal", "full"};
static twin_list made, queued;
static char case_name[200];
static bool traces;

static void append(twin_list *list, twin *x)
{
    if ((list->count & (list->count - 1)) == 0) {
        twin **grown = realloc(list->items, (2 * (size_t)list->count + 1) * sizeof *grown);
        if (!grown) abort();
        list->items = grown;
    }
    list->items[list->count++] = x;
}

uint64_t setting(const char *name, uint64_t otherwise)
{
    const char *text = getenv(name);
    if (!text || !*text) return otherwise;
    char *end;
    uint64_t value = strtoull(text, &end, 10);
    bool valid = CHECK_THAT(!*end && *text != '-', "%s=%s is not a whole number", name, text);
    return valid ? value : otherwise;
}

static bool read_level(void)
{
    const char *text = getenv("FERRULE_TEST_LEVEL");
    /* OpenCL on a CPU spends most of a second on each kernel. */
    suite.level = !suite.compiles ? FULL : suite.device.is_gpu ? NORMAL : QUICK;
    if (!text || !*text) return true;
    for (test_level level = QUICK; level <= FULL; level++) {
        if (strcmp(text, level_names[level]) != 0) continue;
        suite.level = level;
        suite.runs_huge_cases = level == FULL;
        return true;
    }
    return CHECK_THAT(false, "FERRULE_TEST_LEVEL=%s is not quick, normal or full", text);
}

static bool configure(void)
{
    suite.device.struct_size = sizeof suite.device;
    if (!CHECK_OK(fr_device_get_info(FR_DEFAULT_DEVICE, &suite.device))) return false;
    suite.compiles = strcmp(suite.device.name, "cpu") != 0;
    suite.seed = setting("FERRULE_TEST_SEED", 1);
    suite.checks_values = setting("FERRULE_TEST_VALUES", 1);
    traces = setting("FERRULE_TEST_TRACE", 0);
    static bool announced;
    if (!announced) printf("testing %s: %s\n", suite.device.name, suite.device.description);
    announced = true;
    return read_level() &&
           CHECK_THAT(suite.device.is_gpu || !setting("FERRULE_TEST_GPU", 0),
                      "FERRULE_TEST_GPU is set, but %s is no GPU", suite.device.name);
}

bool at_level(test_level level)
{
    if (suite.level < level) test_skip("FERRULE_TEST_LEVEL is too low");
    return suite.level >= level;
}

bool device_has(fr_dtype type)
{
    return types[type].part != FR_FLOAT64 || suite.device.has_float64;
}

void expect_no_float64(fr_array array)
{
    if (!CHECK_STATUS(fr_array_status(array), FR_ERROR_UNSUPPORTED)) return;
    const char *message = fr_last_error();
    CHECK_THAT(strstr(message, suite.device.name) && strstr(message, "float64"),
               "\"%s\" does not name the device and the feature", message);
}

bool require_type(fr_dtype type)
{
    if (device_has(type)) return true;
    expect_no_float64(fr_zeros(suite.scope, FR_SHAPE(1), type));
    test_skip("the device has no float64, and refuses it");
    return false;
}

void name_case(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(case_name, sizeof case_name, format, arguments);
    va_end(arguments);
    if (traces) printf("case %s\n", case_name);
}

const char *explanation(const fr_array *arrays, size_t count)
{
    static char text[4000];
    if (fr_explain(arrays, count, text, sizeof text, NULL) != FR_OK)
        snprintf(text, sizeof text, "fr_explain failed: %s", fr_last_error());
    return text;
}

fr_stats settled_stats(void)
{
    CHECK_OK(fr_stream_synchronize(FR_DEFAULT_STREAM));
    return test_stats(FR_DEFAULT_DEVICE);
}

static void print_step(const twin *x)
{
    printf("    v%d = %s: %s[", x->id, x->recipe, types[x->host->type].name);
    for (int axis = 0; axis < x->host->shape.rank; axis++)
        printf("%s%" PRId64, axis ? ", " : "", x->host->shape.at[axis]);
    printf("]%s\n", x->array.id ? "" : " (released)");
}

static void print_history(const twin *x)
{
    bool *needed = allocate(x->id + 1, sizeof *needed);
    needed[x->id] = true;
    int first = x->id;
    for (int id = x->id, shown = 0; id >= 0 && shown < MAX_STEPS_SHOWN; id--) {
        if (!needed[id]) continue;
        for (int i = 0; i < 3; i++)
            if (made.items[id]->operands[i]) needed[made.items[id]->operands[i]->id] = true;
        first = id;
        shown++;
    }
    for (int id = first; id <= x->id; id++)
        if (needed[id]) print_step(made.items[id]);
    free(needed);
}

/* A fault tends to fail many twins: only a test's first few get the long report. */
static int reports_left;

__attribute__((format(printf, 3, 4))) static void fail(const twin *x, const char *plan,
                                                       const char *format, ...)
{
    char message[1200];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    CHECK_THAT(false, "level %s, seed %" PRIu64 ", %s: v%d = %s: %s", level_names[suite.level],
               suite.seed, case_name, x->id, x->recipe, message);
    if (reports_left-- <= 0) return;
    print_history(x);
    if (plan) printf("%s\n", plan);
}

static void check_info(const twin *x)
{
    fr_array_info info = {.struct_size = sizeof info};
    if (fr_array_get_info(x->array, &info) != FR_OK) {
        fail(x, NULL, "%s", fr_last_error());
        return;
    }
    const extents *shape = &x->host->shape;
    if (!x->is_untyped && info.dtype != x->host->type)
        fail(x, NULL, "has the type %s", fr_dtype_name(info.dtype));
    if (info.rank != shape->rank || info.size != x->host->size ||
        memcmp(info.shape, shape->at, shape->rank * sizeof *shape->at) != 0)
        fail(x, NULL, "has the wrong shape, of rank %" PRId64 " and size %" PRId64, info.rank,
             info.size);
}

static twin *enrol(twin *x)
{
    x->id = made.count;
    append(&made, x);
    if (traces) print_step(x);
    check_info(x);
    if (suite.on_record) suite.on_record(x);
    return x;
}

twin *record(fr_array array, tensor *host, const twin *a, const twin *b, const twin *c,
             const char *format, ...)
{
    twin *x = allocate(1, sizeof *x);
    *x = (twin){.array = array, .host = host, .operands = {a, b, c}};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(x->recipe, sizeof x->recipe, format, arguments);
    va_end(arguments);
    return enrol(x);
}

twin *record_untyped(fr_array array, tensor *host)
{
    twin *x = allocate(1, sizeof *x);
    *x = (twin){.array = array, .host = host, .is_untyped = true};
    snprintf(x->recipe, sizeof x->recipe, "untyped %s",
             number_text(host->items[0], host->type).text);
    return enrol(x);
}

void release(twin *x)
{
    if (!x->array.id) return;
    if (traces) printf("    release v%d\n", x->id);
    CHECK_OK(fr_array_release(x->array));
    x->array.id = 0;
}

void release_intermediates(void)
{
    bool *kept = allocate(made.count, sizeof *kept);
    for (int i = 0; i < queued.count; i++)
        kept[queued.items[i]->id] = true;
    for (int id = 0; id < made.count; id++)
        if (!kept[id]) release(made.items[id]);
    free(kept);
}

static void report_mismatch(const twin *x, const tensor *got, int64_t first, int64_t wrong,
                            const char *plan)
{
    /* For an elementwise operation, the operands at that position are the whole case. */
    char operands[600] = "";
    for (int i = 0; i < 3 && x->operands[i]; i++) {
        const tensor *operand = x->operands[i]->host;
        if (operand->size != got->size && operand->size != 1) continue;
        size_t used = strlen(operands);
        snprintf(operands + used, sizeof operands - used, "; v%d there is %s", x->operands[i]->id,
                 number_text(operand->items[first % operand->size], operand->type).text);
    }
    fail(x, plan, "element %" PRId64 " is %s, not %s (%" PRId64 " of %" PRId64 " differ)%s", first,
         number_text(got->items[first], got->type).text,
         number_text(x->host->items[first], got->type).text, wrong, got->size, operands);
}

static tensor *read_and_compare(const twin *x, const char *plan)
{
    const tensor *want = x->host;
    if (!tensor_is_bounded(want)) fail(x, NULL, "the reference has no bound, so the test is void");
    void *data = allocate(want->size, types[want->type].bytes);
    fr_status status = fr_to_host(x->array, data, want->size * types[want->type].bytes);
    if (status != FR_OK) fail(x, plan, "%s: %s", fr_status_name(status), fr_last_error());
    if (status != FR_OK || !suite.checks_values) {
        free(data);
        return NULL;
    }
    tensor *got = tensor_zeros(want->shape, want->type);
    int64_t first = 0, wrong = 0;
    for (int64_t i = 0; i < want->size; i++) {
        got->items[i] = number_load(want->type, data, i);
        if (!number_agrees(got->items[i], want->items[i], want->type) && wrong++ == 0) first = i;
    }
    free(data);
    if (wrong == 0) return got;
    report_mismatch(x, got, first, wrong, plan);
    free(got);
    return NULL;
}

tensor *read_verified(const twin *x)
{
    const char *plan = explanation(&x->array, 1);
    if (traces) printf("    read v%d\n%s\n", x->id, plan);
    return read_and_compare(x, plan);
}

void start_early(const twin *x)
{
    if (traces) printf("    start v%d\n%s\n", x->id, explanation(&x->array, 1));
    CHECK_OK(fr_async_eval(&x->array, 1));
}

twin *verify_alone(twin *x)
{
    free(read_verified(x));
    return x;
}

twin *expect(twin *x)
{
    if (traces) printf("    expect v%d\n", x->id);
    append(&queued, x);
    return x;
}

void verify(void)
{
    if (queued.count == 0) return;
    fr_array *arrays = allocate(queued.count, sizeof *arrays);
    for (int i = 0; i < queued.count; i++)
        arrays[i] = queued.items[i]->array;
    const char *plan = explanation(arrays, queued.count);
    if (traces) printf("%s\n", plan);
    fr_status status = fr_eval(arrays, queued.count);
    if (status != FR_OK) fail(queued.items[0], plan, "with the others queued: %s", fr_last_error());
    for (int i = 0; i < queued.count; i++)
        free(read_and_compare(queued.items[i], plan));
    queued.count = 0;
    free(arrays);
}

void verify_values(fr_array array, const double *values, int count)
{
    double *got = allocate(count, sizeof *got);
    bool compares = test_read(array, got, count) && suite.checks_values;
    for (int i = 0; compares && i < count; i++) {
        number want = from_real(values[i], FR_FLOAT64);
        CHECK_THAT(number_agrees(from_real(got[i], FR_FLOAT64), want, FR_FLOAT64),
                   "%s: element %d is %.17g, not %.17g", case_name, i, got[i], values[i]);
    }
    free(got);
}

void finish_case(void)
{
    verify();
    for (int id = 0; id < made.count; id++) {
        free(made.items[id]->host);
        free(made.items[id]);
    }
    made.count = 0;
    CHECK_OK(fr_scope_close(suite.scope));
    suite.scope = fr_scope_open(FR_DEFAULT_STREAM);
}

void run_conformance(const char *name, void (*body)(int), int argument)
{
    if (!configure()) return;
    /* A test's data depend on nothing but the seed and which test it is. */
    suite.random.state = suite.seed * 1000 + argument;
    for (const char *letter = name; *letter; letter++)
        suite.random.state = test_random_bits(&suite.random) + *letter;
    name_case("%s", name);
    reports_left = 2;
    fr_stats before = settled_stats();
    suite.scope = fr_scope_open(FR_DEFAULT_STREAM);
    body(argument);
    finish_case();
    CHECK_OK(fr_scope_close(suite.scope));
    fr_stats after = settled_stats();
    CHECK(after.live_handles == before.live_handles);
    CHECK_THAT(after.bytes_in_use == before.bytes_in_use,
               "bytes in use went from %" PRIu64 " to %" PRIu64, before.bytes_in_use,
               after.bytes_in_use);
    if (traces)
        printf("%" PRIu64 " kernels compiled\n", after.kernels_compiled - before.kernels_compiled);
}
