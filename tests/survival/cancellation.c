/* pthread_cancel. A thread that ended inside the library would keep its locks for ever. */
#include "host.h"
#include "support/scratch.h"
#include "work.h"

#include <unistd.h>

static atomic_bool has_returned;

static void check_cancelled_afterwards(pthread_t thread)
{
    void *result = NULL;
    CHECK(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
    CHECK(has_returned);
}

static fr_event go;
static atomic_bool is_waiting;

static void *wait_for_held_work(void *variant)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array x = scaled(s, counting(s, FEW));
    fr_event done = fr_submit(&x, 1, &go, 1);
    is_waiting = true;
    fr_status status = *(int *)variant ? fr_event_wait(done, FR_FOREVER) : fr_eval(&x, 1);
    has_returned = status == FR_OK && read_multiples(x, FEW, 1.25f) == FR_OK;
    fr_event_release(done);
    fr_scope_close(s);
    pthread_testcancel();
    return NULL;
}

HOSTED_CASE(a_waiting_thread_is_cancelled_once_its_wait_has_ended, 2)
{
    pthread_t thread;
    go = fr_user_event_create();
    REQUIRE(pthread_create(&thread, NULL, wait_for_held_work, &variant) == 0);
    while (!is_waiting)
        usleep(100);
    usleep(2000);
    CHECK(pthread_cancel(thread) == 0);
    usleep(2000);
    CHECK_OK(fr_user_event_complete(go));
    check_cancelled_afterwards(thread);
    computes_on(NULL, FEW);
}

static void *tour_with_a_request_pending(void *unused)
{
    pthread_cancel(pthread_self());
    has_returned = tour(NULL) == 0;
    pthread_testcancel();
    return unused;
}

/* A GPU's driver may have such points of its own wherever it is called. */
HOSTED_CASE(no_function_is_a_cancellation_point, runs_on("cpu"))
{
    pthread_t thread;
    scratch_enter();
    REQUIRE(pthread_create(&thread, NULL, tour_with_a_request_pending, NULL) == 0);
    check_cancelled_afterwards(thread);
    tour(NULL);
}
