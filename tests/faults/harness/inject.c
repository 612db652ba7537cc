#include "inject.h"

#include "base/hash.h"
#include "wrapper.h"

#include <execinfo.h>

static const struct {
    const char *name;
    fr_status status;
} kinds[FAULT_KINDS] = {
    [FR_FAULT_NONE] = {"nothing", FR_OK},
    [FR_FAULT_HOST_MEMORY] = {"host memory", FR_ERROR_NO_MEMORY},
    [FR_FAULT_DEVICE_MEMORY] = {"device memory", FR_ERROR_NO_MEMORY},
    [FR_FAULT_THREAD] = {"threads", FR_ERROR_NO_MEMORY},
    [FR_FAULT_COMPILE] = {"compiles", FR_ERROR_COMPILE},
    [FR_FAULT_LAUNCH] = {"launches", FR_ERROR_DEVICE},
    [FR_FAULT_COPY] = {"copies", FR_ERROR_DEVICE},
    [FR_FAULT_FILE] = {"files and processes", FR_ERROR_IO},
    [FAULT_LOADING] = {"loading libraries", FR_ERROR_NO_MEMORY},
    [FAULT_GROWTH] = {"growth", FR_ERROR_NO_MEMORY},
    [FAULT_DRIVER] = {"driver calls", FR_ERROR_NO_MEMORY},
    [FAULT_LOSS] = {"loss of the device", FR_ERROR_DEVICE_LOST},
};

static atomic_int armed_kind, pauses, survey_depth;
static atomic_bool is_surveying;
static atomic_bool has_fired;
static atomic_uint surveyed;
static _Atomic uint64_t places[MOST_SURVEYED_CALLS];

const char *fault_name(int kind)
{
    return kinds[kind].name;
}

void inject_arm(fault armed)
{
    armed_kind = armed.kind;
    fr__fault_arm((fr_fault)armed.kind, armed.nth, armed.is_persistent);
}

void inject_disarm(void)
{
    fr__fault_disarm();
    is_surveying = false;
    has_fired = false;
}

bool inject_has_fired(void)
{
    return has_fired;
}

bool inject_explains(fr_status status)
{
    return has_fired && status == kinds[armed_kind].status;
}

void inject_pause(void)
{
    pauses++;
}

void inject_resume(void)
{
    pauses--;
}

void inject_survey(int kind, int depth)
{
    surveyed = 0;
    survey_depth = depth;
    is_surveying = true;
    inject_arm((fault){kind, UINT32_MAX, false});
}

uint32_t inject_surveyed_count(void)
{
    return surveyed;
}

uint64_t inject_surveyed_place(uint32_t nth)
{
    return places[nth - 1];
}

/* The frames before `caller` are the harness's, or a sanitizer's. */
static void note_place(const void *caller)
{
    enum { MOST_SKIPPED = 4, MOST_FRAMES = 64 };
    void *frames[MOST_FRAMES] = {0};
    int depth = survey_depth, first = 0;
    if (depth) backtrace(frames, MOST_SKIPPED + depth);
    while (first < MOST_SKIPPED && frames[first] != caller)
        first++;
    uint32_t index = surveyed++;
    if (index < MOST_SURVEYED_CALLS)
        places[index] =
            fr__hash_bytes((uint64_t)armed_kind, frames + first, depth * sizeof *frames);
}

WRAPPER(fr__fault_is_due, bool, void)
{
    if (pauses) return false;
    if (is_surveying) note_place(__builtin_return_address(0));
    if (!__real_fr__fault_is_due()) return false;
    has_fired = true;
    return true;
}
