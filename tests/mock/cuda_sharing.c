/* Events, pointers' attributes, and a record of which work is known to come before which. */
#include "mock.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

enum { TRACKED_STREAMS = 32, INVALID_VALUE = 1, NOT_READY = 600 };

/* For each stream, how many of its kernels come before. */
typedef struct CUevent_st {
    long kernels[TRACKED_STREAMS];
    bool is_timed;
    long launches; /* In the whole process, when it was recorded. */
} history;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static history of_streams[TRACKED_STREAMS], of_host, untracked;

static history *history_of(fr_cu_stream stream)
{
    int number = mock_stream_number(stream);
    return number < TRACKED_STREAMS ? &of_streams[number] : &untracked;
}

static void follow(history *then, const history *first)
{
    pthread_mutex_lock(&lock);
    for (int i = 0; i < TRACKED_STREAMS; i++)
        if (then->kernels[i] < first->kernels[i]) then->kernels[i] = first->kernels[i];
    pthread_mutex_unlock(&lock);
}

static bool includes(const history *then, fr_cu_stream first)
{
    int number = mock_stream_number(first);
    MOCK_REQUIRE(number < TRACKED_STREAMS);
    pthread_mutex_lock(&lock);
    long queued = of_streams[number].kernels[number];
    bool is_included = then->kernels[number] == queued || of_host.kernels[number] == queued;
    pthread_mutex_unlock(&lock);
    return is_included;
}

void mock_queue_work(fr_cu_stream stream)
{
    int number = mock_stream_number(stream);
    pthread_mutex_lock(&lock);
    if (number < TRACKED_STREAMS) of_streams[number].kernels[number]++;
    pthread_mutex_unlock(&lock);
}

bool mock_follows(fr_cu_stream then, fr_cu_stream first)
{
    return includes(history_of(then), first);
}

bool mock_host_follows(fr_cu_stream first)
{
    return includes(&of_host, first);
}

void mock_note_host_wait(fr_cu_stream stream)
{
    follow(&of_host, history_of(stream));
}

unsigned cuCtxSynchronize(void)
{
    BEGIN_IN_CONTEXT();
    MOCK_REQUIRE(!mock.host_is_capturing);
    mock.context_waits++;
    for (int i = 0; i < TRACKED_STREAMS; i++)
        follow(&of_host, &of_streams[i]);
    return 0;
}

unsigned cuEventCreate(fr_cu_event *event, unsigned flags)
{
    BEGIN_IN_CONTEXT();
    MOCK_REQUIRE(flags == FR_CU_EVENT_BLOCKING_SYNC || flags == FR_CU_EVENT_DISABLE_TIMING);
    *event = calloc(1, sizeof **event);
    if (!*event) return FR_CUDA_ERROR_OUT_OF_MEMORY;
    (*event)->is_timed = flags != FR_CU_EVENT_DISABLE_TIMING;
    mock.events++;
    return 0;
}

unsigned cuEventRecord(fr_cu_event event, fr_cu_stream stream)
{
    BEGIN_IN_CONTEXT();
    *event = (history){.is_timed = event->is_timed, .launches = mock.launches};
    follow(event, history_of(stream));
    return 0;
}

unsigned cuEventQuery(fr_cu_event event)
{
    BEGIN_WAIT();
    if (mock.is_busy || mock.holds_events) return NOT_READY;
    follow(&of_host, event);
    return 0;
}

unsigned cuEventSynchronize(fr_cu_event event)
{
    while (mock.holds_events)
        usleep(100);
    BEGIN_WAIT();
    follow(&of_host, event);
    return 0;
}

unsigned cuEventElapsedTime_v2(float *milliseconds, fr_cu_event start, fr_cu_event end)
{
    BEGIN_UNCAPTURABLE();
    MOCK_REQUIRE(start->is_timed && end->is_timed);
    *milliseconds = 0.25f * (float)(end->launches - start->launches);
    return mock.is_busy ? NOT_READY : 0;
}

unsigned cuStreamWaitEvent(fr_cu_stream stream, fr_cu_event event, unsigned flags)
{
    BEGIN_IN_CONTEXT();
    MOCK_REQUIRE(flags == 0);
    follow(history_of(stream), event);
    return 0;
}

unsigned cuEventDestroy_v2(fr_cu_event event)
{
    MOCK_REQUIRE(mock_primary_is_current());
    free(event);
    mock.events--;
    return 0;
}

unsigned cuPointerGetAttributes(unsigned count, unsigned *attributes, void **values,
                                fr_cu_pointer pointer)
{
    MOCK_INJECT();
    mock_allocation found = mock_allocation_at(pointer);
    unsigned type = found.is_pinned ? FR_CU_MEMORYTYPE_HOST : FR_CU_MEMORYTYPE_DEVICE;
    for (unsigned i = 0; found.bytes && i < count; i++) {
        switch (attributes[i]) {
        case FR_CU_POINTER_ATTRIBUTE_MEMORY_TYPE: *(unsigned *)values[i] = type; break;
        case FR_CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL: *(int *)values[i] = mock.owning_device; break;
        case FR_CU_POINTER_ATTRIBUTE_CONTEXT:
            *(fr_cu_context *)values[i] = mock_owning_context();
            break;
        case FR_CU_POINTER_ATTRIBUTE_DEVICE_POINTER: *(fr_cu_pointer *)values[i] = pointer; break;
        case FR_CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
            *(fr_cu_pointer *)values[i] = found.start;
            break;
        case FR_CU_POINTER_ATTRIBUTE_RANGE_SIZE: *(size_t *)values[i] = found.bytes; break;
        default: return INVALID_VALUE;
        }
    }
    return 0;
}
