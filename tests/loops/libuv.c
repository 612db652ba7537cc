/* The libuv adapter. */
#include "loops/contract.h"
#include "support/test.h"

#include <ferrule/loops/libuv.h>
#include <stdlib.h>

static uv_loop_t loop;
static fr_uv_poller *poller; /* On the heap, so that ASan sees any use after it has closed. */

void loop_open(fr_port port)
{
    CHECK(uv_loop_init(&loop) == 0);
    poller = malloc(sizeof *poller);
    poller->poll.data = &loop;
    CHECK(fr_uv_poller_start(poller, &loop, port) == 0);
}

void loop_turn(void)
{
    uv_run(&loop, UV_RUN_ONCE);
}

static void close_timer(uv_timer_t *timer)
{
    uv_close((uv_handle_t *)timer, NULL);
}

int loop_run_for(int milliseconds)
{
    uv_timer_t timer;
    uv_timer_init(&loop, &timer);
    uv_update_time(&loop);
    uv_timer_start(&timer, close_timer, milliseconds, 0);
    int turns = 0;
    for (; !uv_is_closing((uv_handle_t *)&timer); turns++)
        loop_turn();
    /* Some versions run timers after they close handles. */
    uv_run(&loop, UV_RUN_NOWAIT);
    return turns;
}

void loop_resume_after_fork(void)
{
    CHECK(uv_loop_fork(&loop) == 0);
}

static void free_poller(uv_handle_t *handle)
{
    CHECK(handle == (uv_handle_t *)poller && handle->data == &loop);
    CHECK(!is_open(poller->port));
    free(poller);
    poller = NULL;
}

void loop_stop_polling(void)
{
    if (poller) fr_uv_poller_close(poller, free_poller);
}

void loop_close(void)
{
    loop_stop_polling();
    CHECK(uv_run(&loop, UV_RUN_DEFAULT) == 0);
    CHECK(poller == NULL);
    CHECK(uv_loop_close(&loop) == 0);
}

TEST(it_keeps_the_loop_alive_until_unreferenced)
{
    fr_port port = open_port();
    loop_open(port);
    CHECK(uv_loop_alive(&loop));
    uv_unref((uv_handle_t *)poller);
    CHECK(!uv_loop_alive(&loop));

    outcome o = {0};
    watch_ended(port, &o);
    loop_run_for(20);
    CHECK(ran_once(&o, FR_OK));
    loop_close();
}

TEST(closing_calls_nothing_until_the_loop_runs)
{
    fr_port port = open_port();
    loop_open(port);
    outcome o = {0};
    watch_ended(port, &o);
    loop_stop_polling();
    fr_uv_poller_close(poller, NULL);
    CHECK(o.calls == 0 && is_open(port));
    loop_close();
    CHECK(ran_once(&o, FR_OK));
}

TEST(two_ports_share_a_loop_and_need_no_close_callback)
{
    fr_port first = open_port(), second = open_port();
    loop_open(first);
    fr_uv_poller other;
    REQUIRE(fr_uv_poller_start(&other, &loop, second) == 0);
    outcome of_first = {0}, of_second = {0};
    watch_ended(first, &of_first);
    watch_ended(second, &of_second);
    loop_turn();
    CHECK(ran_once(&of_first, FR_OK) && ran_once(&of_second, FR_OK));
    fr_uv_poller_close(&other, NULL);
    loop_close();
    CHECK(!is_open(second));
}

TEST(a_refused_start_leaves_nothing_to_close)
{
    fr_port port = open_port(), closed = open_port();
    fr_port_close(closed);
    loop_open(port);
    fr_uv_poller other;
    CHECK(fr_uv_poller_start(&other, &loop, closed) == UV_EBADF);
    CHECK(fr_uv_poller_start(&other, &loop, port) == UV_EEXIST);
    CHECK(is_open(port));
    loop_close();
}
