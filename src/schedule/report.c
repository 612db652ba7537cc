#include "schedule/report.h"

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
