#include "schedule/run/replay.h"

#include "base/fault.h"
#include "base/memory.h"
#include "base/system.h"

enum {
    MIN_STRETCH = 4,
    MAX_STRETCH = 512,
    /* What one stream keeps. CUDA takes about 4 KB of the device's memory for each step. */
    MAX_REPLAYS = 64,
    MAX_STEPS = 4096,
    /* Recording costs as much as two plain runs and this many launches. A plan is recorded once it
       has spent that much. Each eviction makes it wait four times as long, so that a loop over more
       plans than fit does not spend its time recording. */
    RECORDING_LAUNCHES = 8,
    MAX_COUNTED_EVICTIONS = 5,
};

/* A replay costs the host less than even one launch, but leaves a longer gap on the device. So a
 * few kernels gain only if they keep the device waiting for the host. */
static const double brief_kernel_seconds = 1e-6;

/* Consecutive steps that are all kernels. */
typedef struct {
    int count;           /* 0 where none begins, and once it has failed. */
    fr_launch *launches; /* As the recording has them. */
    uint64_t *arguments; /* Theirs, one after another. */
    void *recording;
} stretch;

struct fr_replay {
    fr_replay *older;
    fr_stream_state *stream;
    fr_plan *plan;       /* Held, which keeps its kernels loaded. */
    fr_arena arena;      /* Holds what the stretches point to. */
    stretch stretches[]; /* For each step. */
};

static int kernels_from(const fr_plan *plan, int first)
{
    int count = 0;
    while (first + count < plan->step_count && plan->kernels[first + count] && count < MAX_STRETCH)
        count++;
    return count;
}

static bool is_worth_recording(const fr_plan *plan, int count)
{
    return count >= MIN_STRETCH ||
           (count == plan->step_count && plan->seconds < count * brief_kernel_seconds);
}

bool fr__has_stretch_to_replay(const fr_plan *plan)
{
    if (!plan->device->backend->recorder || plan->step_count > MAX_STEPS) return false;
    for (int i = 0; i < plan->step_count; i++)
        if (is_worth_recording(plan, kernels_from(plan, i))) return true;
    return false;
}

static void end_stretch(const fr_replay *replay, stretch *s)
{
    if (s->recording) replay->stream->device->backend->recorder->discard(s->recording);
    *s = (stretch){0};
}

static void free_replay(fr_replay *replay)
{
    for (int i = 0; i < replay->plan->step_count; i++)
        end_stretch(replay, &replay->stretches[i]);
    fr__plan_release(replay->plan);
    fr__arena_free(&replay->arena);
    fr__free(replay);
}

static void add_stretch(fr_replay *replay, int first, int count)
{
    size_t arguments = 0;
    for (int i = first; i < first + count; i++)
        arguments += replay->plan->steps[i].argument_count;
    replay->stretches[first] = (stretch){count, FR_NEW(&replay->arena, fr_launch, (size_t)count),
                                         FR_NEW(&replay->arena, uint64_t, arguments), NULL};
}

static fr_replay *new_replay(fr_plan *plan, fr_stream_state *stream)
{
    fr_replay *replay =
        fr__alloc_zeroed(1, sizeof *replay + (size_t)plan->step_count * sizeof(stretch));
    if (!replay) return NULL;
    replay->stream = stream;
    replay->plan = fr__plan_retain(plan);
    for (int i = 0, count; i < plan->step_count; i += count ? count : 1) {
        count = kernels_from(plan, i);
        if (is_worth_recording(plan, count)) add_stretch(replay, i, count);
    }
    if (!replay->arena.failed) return replay;
    free_replay(replay);
    return NULL;
}

/* Keeps the most recently used, leaving room for one more of `steps`. */
static void make_room(fr_stream_state *stream, int steps)
{
    fr_replay **link = &stream->replays;
    for (int count = 1; *link && count < MAX_REPLAYS; count++, link = &(*link)->older)
        if ((steps += (*link)->plan->step_count) > MAX_STEPS) break;
    while (*link) {
        fr_replay *evicted = *link;
        *link = evicted->older;
        evicted->plan->evictions++;
        free_replay(evicted);
    }
}

void fr__replays_clear(fr_stream_state *stream)
{
    make_room(stream, MAX_STEPS);
}

static bool is_due_for_recording(fr_plan *plan)
{
    int patience = (2 + RECORDING_LAUNCHES / plan->step_count)
                   << 2 * fr__lesser(plan->evictions, MAX_COUNTED_EVICTIONS);
    if (plan->plain_runs++ < patience) return false;
    plan->plain_runs = 0;
    return true;
}

fr_replay *fr__replay_of(fr_plan *plan, fr_stream_state *stream)
{
    fr_replay **link = &stream->replays;
    while (*link && (*link)->plan != plan)
        link = &(*link)->older;
    fr_replay *replay = *link;
    if (replay)
        *link = replay->older;
    else if (is_due_for_recording(plan) && (replay = new_replay(plan, stream)))
        make_room(stream, plan->step_count);
    else
        return NULL;
    replay->older = stream->replays;
    return stream->replays = replay;
}

/* Returns whether any of them has changed. */
static bool update_arguments(uint64_t *arguments, const fr_step *step, const uint64_t *values)
{
    uint64_t changes = 0;
    for (uint32_t i = 0; i < step->argument_count; i++) {
        uint64_t argument = fr__argument_value(step->arguments[i], values);
        changes |= arguments[i] ^ argument;
        arguments[i] = argument;
    }
    return changes != 0;
}

static fr_error *bind_and_replay(fr_replay *replay, int first, const uint64_t *values)
{
    const fr_recorder *recorder = replay->stream->device->backend->recorder;
    stretch *s = &replay->stretches[first];
    uint64_t *arguments = s->arguments;
    for (int i = 0; i < s->count; i++) {
        const fr_step *step = &replay->plan->steps[first + i];
        bool has_changed = update_arguments(arguments, step, values);
        if (!s->recording || has_changed)
            s->launches[i] = (fr_launch){replay->plan->kernels[first + i]->loaded,
                                         fr__step_groups(step, values), arguments};
        if (s->recording && has_changed) FR_TRY(recorder->rebind(s->recording, i, &s->launches[i]));
        arguments += step->argument_count;
    }
    if (!s->recording)
        FR_TRY(recorder->record(replay->stream->queue, s->launches, s->count, &s->recording));
    if (fr__fault(FR_FAULT_LAUNCH)) return fr__error(FR_ERROR_DEVICE, "injected fault");
    return recorder->replay(s->recording);
}

int fr__replay_from(fr_replay *replay, int first, const uint64_t *values)
{
    stretch *s = &replay->stretches[first];
    fr_device_state *device = replay->stream->device;
    if (s->count == 0 || device->failure) return 0;
    fr_error *error = fr__device_error(device, bind_and_replay(replay, first, values));
    if (!error) {
        device->kernels_launched += (uint64_t)s->count;
        return s->count;
    }
    fr__log("%d kernels will be launched one by one: %s", s->count, error->message);
    fr__error_release(error);
    if (!device->failure) end_stretch(replay, s);
    return 0;
}
