#include "overhead.h"

#include "caller.h"
#include "native_cuda.h"

#include <stdio.h>

/* A run is short enough never to fill the driver's queue, which would make the host wait. */
enum { RUN_LENGTH = 100, MAX_ELEMENTS = 4096 };

static fr_array random_array(fr_scope s, fr_ints shape)
{
    float values[MAX_ELEMENTS];
    size_t count = 1;
    for (int64_t i = 0; i < shape.count; i++)
        count *= (size_t)shape.items[i];
    fill_uniform(values, count, -1, 1);
    fr_array array = fr_from_host(s, values, count * sizeof *values, shape, FR_FLOAT32);
    require(fr_eval(&array, 1));
    return array;
}

typedef struct chain {
    const char *name;
    fr_array (*record)(const struct chain *c);
    fr_scope scope;
    fr_array input, scalar, last;
} chain;

static fr_array next_add(const chain *c)
{
    return fr_add(c->scope, c->last, c->input);
}

static fr_array next_exp(const chain *c)
{
    return fr_exp(c->scope, c->last);
}

static fr_array next_scaling(const chain *c)
{
    return fr_multiply(c->scope, c->last, c->scalar);
}

static fr_array next_sum(const chain *c)
{
    return fr_sum(c->scope, c->input, FR_AXES(-1), true);
}

static fr_array next_sum_dropping_the_axis(const chain *c)
{
    return fr_sum(c->scope, c->input, FR_AXES(-1), false);
}

static void open_chain(void *state, int calls)
{
    chain *c = state;
    (void)calls;
    c->scope = fr_scope_open(FR_DEFAULT_STREAM);
    c->last = c->input;
}

static void extend_chain(void *state)
{
    chain *c = state;
    c->last = c->record(c);
}

static void close_chain(void *state)
{
    const chain *c = state;
    require(fr_array_status(c->last));
    require(fr_scope_close(c->scope));
}

void report_recording(bool quick)
{
    chain chains[] = {
        {"add", .record = next_add},
        {"exp", .record = next_exp},
        {"multiply by a scalar", .record = next_scaling},
        {"sum", .record = next_sum},
        {"sum, dropping the axis", .record = next_sum_dropping_the_axis},
    };
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    printf("\nNanoseconds an operation, in runs of %d a scope\n%-24s %8s %14s\n", RUN_LENGTH, "",
           "record", "with release");
    for (size_t i = 0; i < sizeof chains / sizeof *chains; i++) {
        chain *c = &chains[i];
        c->input = random_array(s, FR_SHAPE(32, 32));
        c->scalar = fr_float(s, 0.5);
        timing time = measure((task){open_chain, extend_chain, close_chain, c}, RUN_LENGTH,
                              quick ? 101 : 10001);
        printf("%-24s %8.1f %14.1f\n", c->name, time.host * 1e9, time.total * 1e9);
    }
    require(fr_scope_close(s));
}

/* Results that are recorded before the clock starts. */
typedef struct {
    const caller *source;
    fr_array results[RUN_LENGTH];
    int recorded, started;
} backlog;

static void record_backlog(void *state, int calls)
{
    backlog *b = state;
    for (int i = 0; i < b->recorded; i++)
        require(fr_array_release(b->results[i]));
    for (int i = 0; i < calls; i++)
        b->results[i] = caller_record(b->source);
    b->recorded = calls;
    b->started = 0;
}

static void start_next(void *state)
{
    backlog *b = state;
    require(fr_async_eval(&b->results[b->started++], 1));
}

static void wait_for_last(void *state)
{
    const backlog *b = state;
    require(fr_eval(&b->results[b->started - 1], 1));
}

typedef struct {
    double host, round_trip;
} latency;

static int run_count(bool quick)
{
    return quick ? 3 : 201;
}

static int trip_count(bool quick)
{
    return quick ? 11 : 2001;
}

static latency measure_latency(task work, bool quick)
{
    double round_trip = measure(work, 1, trip_count(quick)).total;
    return (latency){measure(work, RUN_LENGTH, run_count(quick)).host, round_trip};
}

static void print_row(const char *name, const char *what, latency time, const latency *bare)
{
    printf("%-14s %-26s %8.2f %11.2f", name, what, time.host * 1e6, time.round_trip * 1e6);
    if (bare)
        printf("   %+.2f and %+.2f over bare", (time.host - bare->host) * 1e6,
               (time.round_trip - bare->round_trip) * 1e6);
    printf("\n");
}

static void report_program(const char *name, program *record, fr_ints shape, const latency *bare,
                           bool quick)
{
    caller c = {.record = record, .owner = fr_scope_open(FR_DEFAULT_STREAM)};
    fr_array placeholders[INPUT_COUNT];
    for (int i = 0; i < INPUT_COUNT; i++) {
        c.inputs[i] = random_array(c.owner, shape);
        placeholders[i] = fr_placeholder(c.owner, shape, FR_FLOAT32);
    }
    fr_array result = record(c.owner, placeholders);
    require(fr_function_create(placeholders, INPUT_COUNT, &result, 1, &c.function));
    backlog b = {.source = &c};
    task evaluate = {record_backlog, start_next, wait_for_last, &b};
    print_row(name, "evaluate", measure_latency(evaluate, quick), bare);
    print_row(name, "record, evaluate, release", measure_latency(recording_task(&c), quick), bare);
    print_row(name, "call a function, release", measure_latency(function_task(&c), quick), bare);
    require(fr_function_release(c.function));
    require(fr_scope_close(c.owner));
}

static fr_array record_add(fr_scope s, const fr_array *in)
{
    return fr_add(s, in[0], in[1]);
}

static fr_array record_softmax(fr_scope s, const fr_array *in)
{
    fr_array e = fr_exp(s, fr_subtract(s, in[0], fr_max(s, in[0], FR_AXES(-1), true)));
    return fr_divide(s, e, fr_sum(s, e, FR_AXES(-1), true));
}

void report_evaluation(int cuda_ordinal, bool quick)
{
    printf("\nMicroseconds a call: the host's, in runs of %d; and one call's, to completion\n",
           RUN_LENGTH);
    printf("%-41s %8s %11s\n", "", "host", "round trip");
    latency launch, *bare = NULL;
    if (cuda_ordinal >= 0) {
        launch.round_trip = cuda_measure_launch(cuda_ordinal, 1, trip_count(quick)).total;
        launch.host = cuda_measure_launch(cuda_ordinal, RUN_LENGTH, run_count(quick)).host;
        print_row("add 1024", "bare cuLaunchKernelEx", launch, NULL);
        bare = &launch;
    }
    report_program("add 1024", record_add, FR_SHAPE(1024), bare, quick);
    report_program("small_softmax", record_softmax, FR_SHAPE(32, 128), bare, quick);
}
