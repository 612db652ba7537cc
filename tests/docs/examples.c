/* Each test gives an example what it takes for granted, and checks what it leaves. */
#include "support/arrays.h"
#include "support/expect.h"
#include "support/scratch.h"
#include "support/test.h"

#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static fr_scope s;

static void begin(void)
{
    scratch_enter();
    s = fr_scope_open(FR_DEFAULT_STREAM);
}

TEST(readme)
{
    begin();
    CHECK_OK(fr_save(fr_ones(s, FR_SHAPE(1, 4), FR_FLOAT32), "logits.npy"));
    {
#include "README_1.inc"
    } HOLDS(fr_load(s, "softmax.npy"), 0.25, 0.25, 0.25, 0.25);
    fr_scope_close(s);
}

TEST(guide_scopes)
{
#include "guide_1.inc"
    CHECK(means[0] == 1 && means[1] == 2.5f);
}

TEST(guide_loop)
{
    begin();
    int steps = 20;
    fr_array x = fr_ones(s, FR_SHAPE(1), FR_FLOAT32);
    uint64_t handles = test_stats(FR_DEFAULT_DEVICE).live_handles;
#include "guide_2.inc"
    CHECK(test_stats(FR_DEFAULT_DEVICE).live_handles == handles);
    CHECK(fabs(test_read_one(x) - M_PI) < 1e-6);
    fr_scope_close(s);
}

TEST(guide_devices)
{
    size_t gpus;
    fr_device_count("cuda", &gpus);
#include "guide_3.inc"
    CHECK_STATUS(fr_scope_status(s), gpus > 1 ? FR_OK : FR_ERROR_UNAVAILABLE);
    fr_scope_close(s);
}

TEST(compile)
{
    begin();
    fr_array data = fr_ones(s, FR_SHAPE(32, 128), FR_FLOAT32);
#include "compile_1.inc"
    REQUIRE(CHECK_OK(status));
    HOLDS(fr_max(s, result, FR_ALL_AXES, false), 1 / 128.0);
    fr_function_release(f);
    fr_scope_close(s);
}

static int frames_skipped;

static void skip_a_frame(void)
{
    frames_skipped++;
}

TEST(embedding_events)
{
    begin();
    fr_array image = fr_arange(s, 0, 2, 1, FR_INT32);
    fr_event camera_ready = fr_user_event_create();
#include "embedding_1.inc"
    CHECK(frames_skipped == 1);
    CHECK_OK(fr_user_event_complete(camera_ready));
    HOLDS(image, 0, 1);
    fr_event_release(camera_ready);
    fr_scope_close(s);
}

static bool is_running = true;

static void on_frame(void *references, fr_status status, const char *message)
{
    CHECK_THAT(status == FR_OK && *(int *)references == 1, "%s", message);
    is_running = false;
}

static void unref_window(void *references)
{
    --*(int *)references;
}

TEST(embedding_ports)
{
    int references = 1, *window = &references;
    fr_event frame = fr_stream_mark(FR_DEFAULT_STREAM);
#include "embedding_2.inc"
    CHECK(references == 0);
    fr_event_release(frame);
}

TEST(files)
{
    begin();
    fr_scope scope = s;
    fr_array weight = fr_eye(s, 2, 2, 0, FR_FLOAT32), saved = fr_arange(s, 3, 5, 1, FR_FLOAT32);
    fr_array bias = saved;
#include "files_1.inc"
    CHECK(bias.id != saved.id);
    HOLDS(bias, 3, 4);
    fr_scope_close(s);
}

TEST(interop_import)
{
    begin();
    size_t size = (size_t)600 * 800 * 4;
    uint8_t *pixels = calloc(size, 1);
    if (pixels) pixels[size - 1] = 7;
#include "interop_1.inc"
    HOLDS(fr_sum(s, x, FR_ALL_AXES, false), 7);
    fr_scope_close(s);
    fr_collect();
}

TEST(interop_copy)
{
    begin();
    char rgba[] = "................";
    size_t size = strlen(rgba);
    int64_t pitch = 8;
    fr_array rgb = fr_from_host(s, "abcdefghijkl", 12, FR_SHAPE(2, 2, 3), FR_UINT8);
#include "interop_2.inc"
    CHECK_OK(fr_event_wait(done, FR_FOREVER));
    CHECK(strcmp(rgba, "abc.def.ghi.jkl.") == 0);
    fr_event_release(done);
    fr_scope_close(s);
}

TEST(kernels)
{
    begin();
    const char *source = "kernel void axpy(float a, global const float *x, global float *y)"
                         "{ size_t i = get_global_id(0); y[i] += a * x[i]; }";
    fr_array x = fr_arange(s, 0, 1000, 1, FR_FLOAT32);
#include "kernels_1.inc"
    HOLDS(fr_sum(s, y, FR_ALL_AXES, false), 1000 * 1000);
    fr_scope_close(s);
}
