/* Activities that make and release things other than arrays, or that fail. */
#include "activity.h"
#include "process.h"

#include <limits.h>
#include <pthread.h>
#include <stdio.h>

static fr_array call(host *h, fr_function f, fr_array x)
{
    require(fr_function_call(op(h), f, &x, 1, NULL, &x, 1));
    return x;
}

static void functions(host *h)
{
    fr_array input = fr_placeholder(op(h), FR_SHAPE(h->rows, h->columns), FR_FLOAT32);
    fr_array output = plus(h, input, 1), x = matrix(h, 0, 0);
    fr_function f;
    require(fr_function_create(&input, 1, &output, 1, &f));
    for (int i = 0; i < 3; i++)
        x = call(h, f, x);
    require(fr_function_release(f));
    spot_check(h, "a function", x, 3);
}

/* It lasts through the soak, and has enough kernels for a GPU to replay them. */
enum { LASTING_ROWS = 2, LASTING_STEPS = 4 };
static fr_function lasting_function;

static void begin_function(void)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array input = fr_placeholder(s, FR_SHAPE(LASTING_ROWS, 2), FR_FLOAT32), x = input;
    for (int i = 0; i < LASTING_STEPS; i++)
        x = fr_cumulative_sum(s, x, 0, false);
    require(fr_function_create(&input, 1, &x, 1, &lasting_function));
    require(fr_scope_close(s));
}

static void layouts(host *h)
{
    if (repertoire) h->rows = 65 + draw(&h->random, 2);
    fr_range corner[] = {{-LASTING_ROWS, INT64_MAX, 1}, {-2, INT64_MAX, 1}};
    fr_array x = fr_slice(op(h), matrix(h, 1, 3), corner, 2);
    for (int64_t calls = 1 + draw(&h->random, 8); calls > 0; calls--)
        spot_check(h, "a lasting function", call(h, lasting_function, x), 3 + LASTING_STEPS);
}

static void end_function(void)
{
    require(fr_function_release(lasting_function));
}

static fr_array launch(host *h, fr_kernel kernel, fr_array x, int64_t items)
{
    fr_argument argument = {FR_ARGUMENT_ARRAY, .array = x};
    require(fr_kernel_launch(op(h), kernel, &argument, 1, FR_INTS(items), FR_INTS(32), &x, 1));
    return x;
}

static fr_kernel kernel_adding(int number)
{
    char source[128];
    snprintf(source, sizeof source, "kernel void k(global float *x) { x[get_global_id(0)] += %d; }",
             number);
    fr_kernel kernel;
    require(fr_kernel_create(source, NULL, NULL, &kernel));
    return kernel;
}

static void kernels(host *h)
{
    int number = (int)(draw_structure(h) % (repertoire ? 4 : 1 << 20));
    fr_kernel kernel = kernel_adding(number);
    fr_array x = launch(h, kernel, matrix(h, 0, 1), h->rows * h->columns);
    require(fr_kernel_release(kernel));
    spot_check(h, "a custom kernel", x, 1 + number);
}

/* The stream is released with its work under way. */
static void streams(host *h)
{
    fr_stream stream;
    require(fr_stream_create(FR_DEFAULT_DEVICE, &stream));
    fr_array x = matrix(h, 0, 1);
    fr_scope own = h->scope;
    h->scope = fr_scope_open(stream);
    require(fr_stream_release(stream));
    x = plus(h, x, 1);
    require(fr_async_eval(&x, 1));
    x = fr_array_dup(own, x);
    require(fr_scope_close(h->scope));
    h->scope = own;
    check_last("another stream", plus(h, x, 1), 3);
}

static void note_status(void *noted, fr_status status, const char *message)
{
    (void)message;
    *(fr_status *)noted = status;
}

/* Work is held behind a user event, which is completed or abandoned. */
static void events(host *h)
{
    fr_port port;
    require(fr_port_open(&port));
    fr_array x = plus(h, matrix(h, 0, 1), 1);
    fr_event gate = fr_user_event_create(), done = fr_submit(&x, 1, &gate, 1);
    fr_status heard = FR_ERROR_BUSY, wanted = draw(&h->random, 4) ? FR_OK : FR_ERROR_CANCELLED;
    require(fr_port_watch_event(port, done, note_status, &heard, NULL));
    if (wanted == FR_OK) require(fr_user_event_complete(gate));
    require(fr_event_release(gate));
    fr_status waited = fr_event_wait(done, FR_FOREVER);
    require(fr_port_dispatch(port, NULL));
    if (waited != wanted || heard != wanted)
        fail("an event gave %s, and its callback %s", fr_status_name(waited),
             fr_status_name(heard));
    if (wanted == FR_OK) check_last("a held submission", x, 2);
    require(fr_event_release(done));
    require(fr_port_close(port));
}

static void require_failure(const char *what, fr_status got, fr_status wanted)
{
    if (got != wanted)
        fail("%s gave %s, not %s", what, fr_status_name(got), fr_status_name(wanted));
}

static void failures(host *h)
{
    fr_array x = matrix(h, 0, 1);
    fr_kernel kernel;
    require_failure("a bad shape", fr_array_status(plus(h, fr_reshape(op(h), x, FR_SHAPE(1)), 1)),
                    FR_ERROR_SHAPE);
    require_failure("a missing file", fr_array_status(fr_load(op(h), "")), FR_ERROR_IO);
    require_failure("a bad source", fr_kernel_create("kernel void k() { x; }", NULL, NULL, &kernel),
                    FR_ERROR_SOURCE);
    fr_array huge = fr_zeros(op(h), FR_SHAPE(h->rows << 40), FR_FLOAT32);
    require_failure("a huge array", fr_eval(&huge, 1), FR_ERROR_NO_MEMORY);
    fr_array beyond = fr_take(op(h), x, fr_arange(op(h), 1, h->rows + 1, 1, FR_INT32), 0);
    fr_status late = fr_eval(&beyond, 1);
    if (computes_values()) require_failure("a bad index", late, FR_ERROR_INDEX);
    require(fr_array_release(x));
    require_failure("a second release", fr_array_release(x), FR_ERROR_STALE_HANDLE);
}

/* It leaves an error behind, which its thread must free. */
static void compute_and_fail(host *h)
{
    check_last("another thread", plus(h, matrix(h, 0, 1), 1), 2);
    require_failure("a zero handle", fr_array_release((fr_array){0}), FR_ERROR_STALE_HANDLE);
}

static void *visit(void *visitor)
{
    perform(visitor, compute_and_fail);
    return NULL;
}

static void threads(host *h)
{
    struct {
        pthread_t thread;
        host state;
    } visitors[3];
    for (size_t i = 0; i < COUNT(visitors); i++) {
        visitors[i].state = (host){.random = (uint64_t)draw(&h->random, INT32_MAX)};
        if (pthread_create(&visitors[i].thread, NULL, visit, &visitors[i].state) != 0)
            fail("cannot start a thread");
    }
    for (size_t i = 0; i < COUNT(visitors); i++) {
        pthread_join(visitors[i].thread, NULL);
        h->operations += visitors[i].state.operations;
    }
}

static void sharing(host *h)
{
    struct DLManagedTensorVersioned *tensor;
    require(fr_to_dlpack(plus(h, matrix(h, 0, 1), 1), NULL, &tensor));
    fr_array x = plus(h, fr_from_dlpack(op(h), tensor, NULL), 1);
    fr_lease lease;
    require(fr_lease_open(x, NULL, &lease));
    require(fr_lease_release(lease));
    spot_check(h, "an import", x, 3);
}

static void pinned_memory(host *h)
{
    int64_t count = h->rows * h->columns;
    fr_buffer buffer = {.struct_size = sizeof buffer, .bytes = (uint64_t)count * sizeof(float)};
    fr_pinned pinned;
    require(fr_pinned_create(FR_DEFAULT_DEVICE, buffer.bytes, &pinned, &buffer.memory));
    fr_event copied = fr_copy_into(plus(h, matrix(h, 0, 1), 1), &buffer, NULL, 0);
    require(fr_event_wait(copied, FR_FOREVER));
    require_value("a copy", ((const float *)buffer.memory)[count - 1], 2);
    require(fr_event_release(copied));
    require(fr_pinned_release(pinned));
}

static void files(host *h)
{
    static const char *const extensions[] = {"npy", "npz", "safetensors"};
    int64_t format = draw(&h->random, COUNT(extensions));
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/array.%s", scratch_folder(), extensions[format]);
    fr_array x = matrix(h, 0, (float)format);
    require(format ? fr_save_archive(&(const char *){"x"}, &x, 1, path, NULL) : fr_save(x, path));
    fr_archive archive;
    require(fr_archive_open(path, &archive));
    check_last("a file", fr_archive_load_at(op(h), archive, 0), (double)format);
    require(fr_archive_release(archive));
}

const activity objects[] = {
    {"functions", 30, functions, NULL, NULL},
    {"layouts", 20, layouts, begin_function, end_function},
    {"kernels", 10, kernels, NULL, NULL},
    {"streams", 20, streams, NULL, NULL},
    {"events", 20, events, NULL, NULL},
    {"failures", 10, failures, NULL, NULL},
    {"threads", 4, threads, NULL, NULL},
    {"sharing", 40, sharing, NULL, NULL},
    {"pinned", 2, pinned_memory, NULL, NULL},
    {"files", 2, files, NULL, NULL},
    {0},
};
