#include "schedule/run/report.h"

#include "base/memory.h"
#include "base/output.h"
#include "lang/builtin.h"

static fr_error *read_back(fr_stream_state *stream, fr_memory memory, uint64_t offset, void *to,
                           size_t bytes)
{
    fr_device_state *device = stream->device;
    FR_TRY(fr__device_failure(device));
    return fr__device_error(device,
                            device->backend->read(stream->copy_queue, memory, offset, to, bytes));
}

static fr_error *print_log(const fr_user_variant *variant, fr_stream_state *stream,
                           fr_memory memory, const fr_report *report)
{
    size_t bytes = (size_t)fr__lesser((int64_t)(report->log_words * sizeof(uint64_t)),
                                      (int64_t)(variant->report_bytes - sizeof *report));
    if (!bytes) return NULL;
    uint64_t *log = fr__alloc(bytes);
    if (!log) return fr__no_memory();
    fr_error *error = read_back(stream, memory, sizeof *report, log, bytes);
    if (!error) {
        fr_text text = {0};
        fr__format_log(variant->lowered, log, report->log_words, &text);
        error = fr__queue_output(&text);
    }
    fr__free(log);
    return error;
}

fr_error *fr__launch_with_log(const fr_step *step, fr_stream_state *stream, const uint64_t *values,
                              const uint64_t *arguments)
{
    fr_device_state *device = stream->device;
    fr_memory memory = arguments[FR_WORD_REPORT];
    fr_report report;
    FR_TRY(device->backend->zero(stream->queue, memory, sizeof report));
    FR_TRY(device->backend->launch(stream->queue, step->custom->kernel->loaded,
                                   fr__step_groups(step, values), arguments));
    if (!fr__is_interpreter(device)) FR_TRY(device->backend->synchronize(stream->queue));
    FR_TRY(read_back(stream, memory, 0, &report, sizeof report));
    fr_error *error = fr__reported_error(step->custom->lowered, arguments, &report);
    fr__error_keep_first(&error, print_log(step->custom, stream, memory, &report));
    return error;
}

fr_error *fr__read_report(const fr_plan *plan, const fr_step *step, fr_stream_state *stream,
                          const uint64_t *values, const void *checks)
{
    if (!step->custom->report_bytes || fr__has_log(plan, step)) return NULL;
    fr_step_argument place = step->arguments[FR_WORD_REPORT];
    fr_memory memory = fr__argument_value(place, values);
    fr_report report;
    if (place.value - plan->buffer_count == plan->check_region)
        memcpy(&report, (const char *)checks + place.constant, sizeof report);
    else
        FR_TRY(read_back(stream, memory, 0, &report, sizeof report));
    if (!report.mishap) return NULL;
    uint64_t words[FR_MAX_ARGUMENTS];
    fr__step_arguments(step, values, words);
    return fr__reported_error(step->custom->lowered, words, &report);
}

static fr_error *spoilt(void)
{
    return fr__error(FR_ERROR_COLLECTIVE, "something that was evaluated before it has failed");
}

/* `checks` has room for the plan's. */
static fr_error *check_reports(const fr_plan *plan, fr_stream_state *stream, const uint64_t *values,
                               int step_count, int32_t *checks)
{
    if (plan->check_region != FR_NONE)
        FR_TRY(read_back(stream, values[plan->buffer_count + plan->check_region], 0, checks,
                         plan->regions[plan->check_region].bytes));
    for (int i = 0; i < plan->check_count; i++)
        if (checks[i]) return spoilt();
    for (int i = 0; i < step_count; i++)
        if (plan->steps[i].custom)
            FR_TRY(fr__read_report(plan, &plan->steps[i], stream, values, checks));
    return NULL;
}

fr_error *fr__check_run_so_far(const fr_plan *plan, fr_stream_state *stream, const uint64_t *values,
                               fr_storage *const *inputs, fr_error *const *errors, int step_count)
{
    FR_TRY(fr__stream_wait(stream, stream->launched));
    for (int i = 0; i < plan->buffer_count; i++)
        if (inputs[i]->error) return spoilt();
    for (int i = 0; i < step_count; i++)
        if (errors[i]) return spoilt();
    if (!plan->reads_back) return NULL;
    if (!fr__is_interpreter(stream->device))
        FR_TRY(
            fr__device_error(stream->device, stream->device->backend->synchronize(stream->queue)));
    int32_t *checks = fr__alloc_zeroed(
        plan->check_region == FR_NONE ? 0 : (size_t)plan->regions[plan->check_region].bytes, 1);
    fr_error *error =
        checks ? check_reports(plan, stream, values, step_count, checks) : fr__no_memory();
    fr__free(checks);
    return error;
}
