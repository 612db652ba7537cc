/* The disk cache, vendors' compilers, and the CPU's second tier. */
#include "backend/cpu/tier.h"
#include "backend/disk_cache.h"
#include "faults/harness/census.h"
#include "faults/harness/wrapper.h"
#include "inputs.h"
#include "runtime/device.h"
#include "support/kernels.h"

#include <stdlib.h>

static void increment(void)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    GIVES(fr_add(s, INT32S(s, 1, 2, 3), fr_int(s, 1)), 2, 3, 4);
    CHECK_OK(fr_scope_close(s));
}

SCENARIO(compiling_into_an_empty_cache, DRIVERS, .has_empty_cache = true, .costly_on = CUDA)
{
    increment();
    fr_cache_info info = {.struct_size = sizeof info};
    if (SUCCEEDS(fr_cache_get_info(&info)) && sweep_is_undisturbed())
        CHECK(info.entries == 1 && !info.problem[0]);
    SUCCEEDS(fr_cache_clear());
}

static void shrink_the_cache(void)
{
    setenv("FERRULE_CACHE_MAX_MB", "1", true);
}

/* More than fits. An entry may be missing, but is never wrong. */
SCENARIO(overflowing_disk_cache, CPU, .has_empty_cache = true, .prepare = shrink_the_cache)
{
    static char filling[200 << 10];
    for (char name[] = "a"; name[0] <= 'f'; name[0]++) {
        fr_text key = {name, .length = 1}, value = {filling, .length = sizeof filling}, found = {0};
        filling[0] = name[0];
        fr__disk_cache_put(&key, &value);
        bool is_found = fr__disk_cache_get(&key, &found);
        CHECK(is_found ? found.length == value.length && found.data[0] == name[0]
                       : !sweep_is_undisturbed() || name[0] == 'f');
        fr__text_free(&found);
    }
    fr_cache_info info = {.struct_size = sizeof info};
    if (SUCCEEDS(fr_cache_get_info(&info)) && sweep_is_undisturbed())
        CHECK(info.entries > 0 && info.bytes <= info.max_bytes);
    SUCCEEDS(fr_cache_clear());
}

static atomic_bool is_slow;

/* A launch counts as long or not at all, so that no clock decides when a kernel is compiled. */
WRAPPER(fr__tier_note, void, fr_tier *tier, double *since, bool ends_launch)
{
    if (!is_slow) return;
    *since -= 1;
    __real_fr__tier_note(tier, since, ends_launch);
}

/* The first launch looks in the cache, the second starts a build, and the third has its code.
 * A kernel that a failure has left without must get it next time. */
static void heat(void (*launch)(void))
{
    static uint64_t before;
    const fr_device_state *cpu = fr__open_devices();
    if (!cpu || !cpu->kernel_count) before = fr__count_tiers().loaded;
    is_slow = true;
    for (int i = 0; i < 3; i++) {
        launch();
        CHECK(threads_retire());
    }
    is_slow = false;
    bool has_code = fr__count_tiers().loaded > before;
    if (!inject_has_fired()) OBSERVE_BYTES(&has_code, sizeof has_code);
}

static void reduce(void)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    OBSERVE(fr_softmax(s, small_numbers(s, FR_SHAPE(20, 40), FR_FLOAT32), FR_AXES(1)));
    CHECK_OK(fr_scope_close(s));
}

SCENARIO(hot_kernel_from_the_cache, CPU)
{
    heat(reduce);
}

SCENARIO(hot_kernel_from_the_compiler, CPU, .has_empty_cache = true, .costly_on = CPU,
         .is_slow = true)
{
    heat(increment);
}

static fr_kernel reversing;

static void reverse(void)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array result;
    fr_kernel_launch(s, reversing, ARGUMENTS(ARRAY(INT32S(s, 1, 2, 3, 4))), FR_INTS(4), FR_INTS(4),
                     &result, 1);
    GIVES(result, 4, 3, 2, 1);
    CHECK_OK(fr_scope_close(s));
}

SCENARIO(hot_custom_kernel, CPU)
{
    static const char source[] = SOURCE(kernel void reverse(global int *x) {
        local int kept[4];
        kept[get_local_id(0)] = x[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        x[get_global_id(0)] = kept[3 - get_local_id(0)];
    });
    if (!SUCCEEDS(fr_kernel_create(source, NULL, NULL, &reversing))) return;
    heat(reverse);
    CHECK_OK(fr_kernel_release(reversing));
}
