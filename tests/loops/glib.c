/* The GLib adapter. The shared tests run on a context that is not the default one. */
#include "loops/contract.h"
#include "support/test.h"

#include <ferrule/loops/glib.h>
#include <string.h>

static GMainContext *context;
static GSource *source;

/* GLib reports misuse with a warning, and goes on. */
__attribute__((constructor)) static void make_warnings_fatal(void)
{
    g_log_set_always_fatal(G_LOG_LEVEL_WARNING | G_LOG_LEVEL_CRITICAL);
}

void loop_open(fr_port port)
{
    context = g_main_context_new();
    source = fr_glib_source_new(port);
    g_source_attach(source, context);
}

void loop_turn(void)
{
    g_main_context_iteration(context, TRUE);
}

static gboolean set_flag(void *flag)
{
    *(bool *)flag = true;
    return G_SOURCE_REMOVE;
}

int loop_run_for(int milliseconds)
{
    bool has_fired = false;
    GSource *timer = g_timeout_source_new(milliseconds);
    g_source_set_callback(timer, set_flag, &has_fired, NULL);
    g_source_attach(timer, context);
    g_source_unref(timer);
    int turns = 0;
    while (!has_fired) {
        loop_turn();
        turns++;
    }
    return turns;
}

void loop_resume_after_fork(void)
{
    /* A context polls afresh in each iteration, so it has nothing to renew. */
}

void loop_stop_polling(void)
{
    GSource *ending = g_steal_pointer(&source);
    if (!ending) return;
    g_source_destroy(ending);
    g_source_unref(ending);
}

void loop_close(void)
{
    loop_stop_polling();
    g_main_context_unref(context);
}

TEST(the_default_context_may_hold_the_only_reference)
{
    fr_port port = open_port();
    GSource *made = fr_glib_source_new(port);
    guint id = g_source_attach(made, NULL);
    g_source_unref(made);
    outcome o = {0};
    watch_ended(port, &o);
    g_main_context_iteration(NULL, TRUE);
    CHECK(ran_once(&o, FR_OK) && is_open(port));
    g_source_remove(id);
    CHECK(!is_open(port));
}

TEST(the_port_closes_with_the_last_reference)
{
    fr_port port = open_port();
    loop_open(port);
    GSource *kept = g_source_ref(source);
    outcome o = {0};
    watch_ended(port, &o);
    loop_stop_polling();
    loop_run_for(1);
    CHECK(o.calls == 0 && is_open(port));
    g_source_unref(kept);
    CHECK(ran_once(&o, FR_OK) && !is_open(port));
    loop_close();
}

TEST(freeing_the_context_closes_the_port)
{
    fr_port port = open_port();
    loop_open(port);
    g_source_unref(g_steal_pointer(&source));
    fr_event event = fr_user_event_create();
    outcome o = {0};
    watch(port, event, &o);
    g_main_context_unref(context);
    CHECK(ran_once(&o, FR_ERROR_CANCELLED) && !is_open(port));
    fr_event_release(event);
}

TEST(a_source_that_was_never_attached_closes_the_port)
{
    fr_port port = open_port();
    g_source_unref(fr_glib_source_new(port));
    CHECK(!is_open(port));
}

static void *run_until_called(void *watched)
{
    const outcome *o = watched;
    while (!o->calls)
        loop_turn();
    CHECK(ran_once(o, FR_OK));
    return NULL;
}

TEST(callbacks_run_on_the_thread_that_iterates_the_context)
{
    fr_port port = open_port();
    loop_open(port);
    outcome o = {0};
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, run_until_called, &o) == 0);
    watch_ended(port, &o);
    pthread_join(thread, NULL);
    CHECK(o.calls == 1 && !pthread_equal(o.thread, pthread_self()));
    loop_close();
}

TEST(a_closed_port_is_refused)
{
    fr_port port = open_port();
    fr_port_close(port);
    CHECK(fr_glib_source_new(port) == NULL);
    CHECK(strstr(fr_last_error(), "port") != NULL);
}
