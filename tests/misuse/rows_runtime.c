/* Devices, streams, events and ports. */
#include "misuse/arguments.h"
#include "misuse/campaign.h"
#include "misuse/loans.h"

#include <stdio.h>

enum { LONGEST_TEXT = 1 << 17 };

/* device.h and cache.h */

ROW(fr_device_open, READS | NAMES_ITS_INPUT,
    TEXT("cpu", "cpu:0", campaign.device.name, campaign.device.name, "cpu:1", "cpu:-1",
         "cpu:", "cpu:99999999999999999999", "cpu:4294967296"),
    NEW(fr_device, DEVICES))
RELEASE(fr_device_release, DEVICES)
ROW(fr_device_count, READS | NAMES_ITS_INPUT, TEXT("cpu", "cpu:0", "metal"), OUT(size_t))
ROW(fr_device_get_info, QUICK, DEVICE, INFO(fr_device_info))
ROW(fr_device_get_stats, QUICK, DEVICE, INFO(fr_stats))
ROW(fr_device_reset_peak, QUICK, DEVICE)
ROW(fr_device_trim, READS, DEVICE)
QUESTION(fr_component_count, NEVER_FAILS, fr_component_count() > 0)
ROW(fr_component_get_info, READS, (size_t)INTEGER(-1, (int64_t)fr_component_count()),
    INFO(fr_component_info))
ROW(fr_cache_get_info, READS, INFO(fr_cache_info))
ROW(fr_cache_clear, READS | NEVER_FAILS, )

static const char *within_own_folder(call *c, const char *name)
{
    char *path = borrowed(c, LONGEST_TEXT);
    snprintf(path, LONGEST_TEXT, "%s/%s", campaign.folder, name ? name : "");
    return name ? path : NULL;
}

ROW(fr_add_library_folder, QUICK, BOOL ? TEXT("relative") : within_own_folder(c, TEXT("lib")))

/* Some calls then find memory short. The cap is lifted only where no other call can notice. */
CUSTOM_ROW(fr_device_set_memory_limit, READS)
{
    fr_device device = DEVICE;
    fr_device_info info = {.struct_size = sizeof info};
    fr_device own = {0};
    if (fr_device_get_info(device, &info) == FR_OK && fr_device_open(info.name, &own) != FR_OK)
        return;
    bool is_alone = campaign.plan.threads == 1 && !c->outer;
    uint64_t limit = (uint64_t)1 << draw(0, 18);
    if (campaign.plan.has_vast_arrays) limit = MEMORY_LIMIT;
    if (is_alone && is_wild(c)) limit = BOOL ? 0 : UINT64_MAX;
    JUDGE(fr_device_set_memory_limit(device, limit));
    for (int i = 0; i < 4 && limit - 1 < MEMORY_LIMIT; i++)
        run_as_host_code();
    fr_device_set_memory_limit(own, MEMORY_LIMIT);
    fr_device_release(own);
}

/* stream.h */

CUSTOM_ROW(fr_stream_create, READS)
{
    fr_stream *stream = NEW(fr_stream, STREAMS);
    fr_status status = fr_stream_create(DEVICE, stream);
    /* One that is handed out again keeps nothing of its past. */
    fr_status first = status == FR_OK ? fr_stream_synchronize(*stream) : FR_OK;
    EXPECT(first == FR_OK || first == FR_ERROR_INTERRUPTED);
    JUDGE(status);
}

ROW(fr_device_default_stream, QUICK, DEVICE, NEW(fr_stream, STREAMS))
RELEASE(fr_stream_release, STREAMS)
ROW(fr_stream_synchronize, READS, STREAM)

static bool interrupts_at_random(void *context)
{
    (void)context;
    run_as_host_code();
    return this_caller && BOOL;
}

CUSTOM_ROW(fr_set_interrupt, QUICK)
{
    static const fr_interrupt sound = {interrupts_at_random, NULL}, hollow = {NULL, NULL};
    if (is_wild(c)) flaw(c, "an interrupt without a function");
    JUDGE(fr_set_interrupt(c->flaw ? &hollow : BOOL ? &sound : NULL));
}

/* event.h */

ROW(fr_submit, MAKES_AN_EVENT | READS | OFTEN, PEER_LIST, COUNT, EVENT_LIST)
ROW(fr_stream_mark, MAKES_AN_EVENT, STREAM)
ROW(fr_stream_wait_event, QUICK, STREAM, EVENT)
ROW(fr_user_event_create, NEVER_FAILS | OFTEN, )
ROW(fr_user_event_complete, QUICK, EVENT)
ROW(fr_event_dup, MAKES_AN_EVENT, EVENT)
RELEASE(fr_event_release, EVENTS)
ROW(fr_event_poll, QUICK, EVENT, OUT(bool))
QUESTION(fr_event_error, QUICK, fr_event_error(EVENT, TEXT_OUT) == 0)
ROW(fr_event_wait, READS, EVENT, REAL(0, 1e-4))
ROW(fr_event_elapsed, QUICK, EVENT, EVENT, OUT(double))

CUSTOM_ROW(fr_user_event_fail, QUICK)
{
    const char *detail = OPTIONAL_TEXT("the camera is gone");
    char *message = detail ? borrowed(c, LONGEST_TEXT) : NULL;
    if (message) snprintf(message, LONGEST_TEXT, HOST_FAILURE ": %s", detail);
    JUDGE(fr_user_event_fail(EVENT, (fr_status)INTEGER(0, 28), message));
}

/* port.h */

#define PORT HANDLE(fr_port, PORTS)

ROW(fr_port_open, QUICK, NEW(fr_port, PORTS))
ROW(fr_port_get_descriptor, QUICK, PORT, OUT(int))
ROW(fr_port_dispatch, READS | OFTEN, PORT, OPTIONAL_OUT(size_t))
RELEASE(fr_port_close, PORTS)

static fr_callback or_no_callback(call *c, fr_callback callback)
{
    return or_null(c, c, 1) ? callback : NULL;
}

static void judge_watch(call *c, loan *l, fr_status status)
{
    l->is_watch = status == FR_OK;
    EXPECT(status == FR_OK || l->deletions == 1);
    JUDGE(status);
}

CUSTOM_ROW(fr_port_watch_event, OFTEN)
{
    loan *l = new_loan(c);
    judge_watch(c, l, fr_port_watch_event(PORT, EVENT, or_no_callback(c, on_event), l, end_loan));
}

CUSTOM_ROW(fr_port_watch_device, QUICK)
{
    loan *l = new_loan(c);
    judge_watch(c, l,
                fr_port_watch_device(PORT, DEVICE, or_no_callback(c, on_notice), l, end_loan));
}
