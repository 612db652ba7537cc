/* Seeded webs of streams, wait lists and user events, against a model of what waits for what. */
#include "support/arrays.h"
#include "support/events.h"
#include "support/test.h"

enum { LANES = 4, USERS = 6, STEPS = 60, ROUNDS = 60, THREADS = 3 };

/* Sets of user events are bit masks. */
typedef struct {
    fr_event event;
    unsigned needs;
    int lane;       /* Of its array; -1 without one. */
    fr_array array; /* A count of the steps that it was computed through. */
    int32_t value;
} step;

typedef struct {
    test_random random;
    test_lane lanes[LANES]; /* The last is on the CPU. */
    unsigned lane_needs[LANES], completed;
    step steps[USERS + STEPS];
    int count;
} web;

static int choose(web *w, int count)
{
    return (int)test_random_int(&w->random, 0, count - 1);
}

static bool share_a_device(int lane, int other)
{
    return other >= 0 && (lane == LANES - 1) == (other == LANES - 1);
}

static step add_work(web *w, int lane, const fr_event *after, size_t count, unsigned needs)
{
    fr_scope s = w->lanes[lane].scope;
    const step *source = &w->steps[choose(w, w->count)];
    bool reads = share_a_device(lane, source->lane);
    fr_array x = reads ? source->array : fr_from_host(s, &(int32_t){0}, 4, FR_SHAPE(1), FR_INT32);
    x = fr_add(s, x, fr_int(s, 1));
    w->lane_needs[lane] |= needs | (reads ? source->needs : 0);
    return (step){fr_submit(&x, 1, after, count), w->lane_needs[lane], lane, x,
                  reads ? source->value + 1 : 1};
}

static void add_step(web *w)
{
    int lane = choose(w, LANES);
    fr_stream stream = w->lanes[lane].stream;
    fr_event after[2];
    unsigned needs = 0;
    size_t count = choose(w, 4) ? 0 : (size_t)choose(w, 3);
    for (size_t i = 0; i < count; i++) {
        const step *earlier = &w->steps[choose(w, w->count)];
        after[i] = earlier->event;
        needs |= earlier->needs;
    }
    step added = {.lane = -1};
    switch (choose(w, 4)) {
    case 0:
        for (size_t i = 0; i < count; i++)
            CHECK_OK(fr_stream_wait_event(stream, after[i]));
        added.event = fr_stream_mark(stream);
        added.needs = w->lane_needs[lane] |= needs;
        break;
    case 1:
        added.event = fr_submit(NULL, 0, after, count);
        added.needs = needs;
        break;
    default: added = add_work(w, lane, after, count, needs);
    }
    w->steps[w->count++] = added;
}

/* Whatever needs no more ends, and nothing else has. */
static void check_progress(const web *w)
{
    CHECK_OK(fr_device_trim(FR_DEFAULT_DEVICE));
    for (int i = 0; i < w->count; i++)
        if (!(w->steps[i].needs & ~w->completed))
            CHECK_OK(fr_event_wait(w->steps[i].event, TEST_PATIENCE));
    for (int i = 0; i < w->count; i++)
        if (w->steps[i].needs & ~w->completed) CHECK(!test_has_ended(w->steps[i].event));
}

static void complete(web *w, int user)
{
    if (!(w->completed >> user & 1)) CHECK_OK(fr_user_event_complete(w->steps[user].event));
    w->completed |= 1u << user;
    check_progress(w);
}

static void run_web(uint64_t seed)
{
    web w = {.random = {seed}};
    for (int i = 0; i < LANES; i++)
        w.lanes[i] = test_open_lane(i == LANES - 1 ? "cpu" : NULL);
    for (; w.count < USERS; w.count++)
        w.steps[w.count] = (step){fr_user_event_create(), 1u << w.count, .lane = -1};
    for (int i = 0; i < STEPS; i++) {
        add_step(&w);
        if (choose(&w, 20) == 0) complete(&w, choose(&w, USERS));
    }
    for (int i = 0, first = choose(&w, USERS); i < USERS; i++)
        complete(&w, (first + i) % USERS);
    for (int i = 0; i < w.count; i++) {
        if (w.steps[i].lane >= 0) CHECK(test_read_one(w.steps[i].array) == w.steps[i].value);
        CHECK_OK(fr_event_release(w.steps[i].event));
    }
    for (int i = 0; i < LANES; i++)
        test_close_lane(w.lanes[i]);
}

static void *run_webs(void *first_seed)
{
    for (uint64_t round = 0; round < ROUNDS; round++)
        run_web(*(uint64_t *)first_seed + round);
    return NULL;
}

TEST(exactly_what_is_free_to_end_ends)
{
    pthread_t threads[THREADS];
    uint64_t seeds[THREADS];
    for (int i = 0; i < THREADS; i++) {
        seeds[i] = 1 + (uint64_t)i * ROUNDS;
        REQUIRE(pthread_create(&threads[i], NULL, run_webs, &seeds[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    CHECK_OK(fr_device_trim(FR_DEFAULT_DEVICE));
    fr_stats stats = test_stats(FR_DEFAULT_DEVICE);
    CHECK(stats.live_handles == 0 && stats.bytes_in_use == 0 && stats.bytes_cached == 0);
}
