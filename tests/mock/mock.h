/* Stand-ins for libcuda.so.1 and libcublasLt.so.13, which pretend to one sm_90 device. Its memory
 * is the host's, and its kernels do nothing, in 250 microseconds each. A call that breaks the real
 * libraries' rules aborts.
 *
 * For programs that know nothing of it: MOCK_CUDA_MEGABYTES sets the size of its memory, and a
 * kernel named `trap` faults at once, and one named `stray` at the next wait.
 */
#ifndef FR_TESTS_MOCK_MOCK_H
#define FR_TESTS_MOCK_MOCK_H

#include "backend/cuda/api.h"

#include <fenv.h>
#include <stdatomic.h>
#include <stdbool.h>

enum { MOCK_MAX_PARAMETERS = 512 };

typedef struct mock_launch mock_launch;

/* Tests set the first group of fields, while no other thread is in the mock, and read the rest. */
typedef struct {
    int driver_version, architecture;
    size_t cublaslt_version, memory_bytes;
    bool understates_free_memory;  /* As a device does that shares the host's memory. */
    atomic_bool host_is_capturing; /* A graph: calls that allocate or wait would ruin it. */
    const char *failing_call;      /* The next call of this name gives `failure`. */
    unsigned failure;
    atomic_uint sticky_failure; /* Every call that needs the device gives this. */
    atomic_uint coming_failure; /* It becomes the sticky one at the next wait. */
    bool is_busy;               /* cuStreamQuery says that work is under way. */
    atomic_bool holds_events;   /* No event is reached meanwhile. It may be set at any time. */
    bool has_other_owner;       /* Every allocation and stream is of another context. */
    int owning_device;          /* Of every allocation, as cuPointerGetAttributes tells it. */
    void (*on_launch)(const mock_launch *launch); /* Of each kernel, in a graph or not. */

    atomic_long events, stream_waits, context_waits;
    atomic_long pushes, launches, allocations, modules, algorithm_searches, descriptors;
    atomic_long fft_plans, memory_looks;
    atomic_long graphs, executables, instantiations, node_updates, graph_launches;
} mock_state;

extern mock_state mock;

struct mock_launch {
    unsigned groups, group_size, parameter_count;
    fr_cu_extents extents;
    bool starts_early; /* It need not wait for the kernel before it to end. */
    unsigned fault;    /* The sticky error that it causes, or 0. */
    uint64_t parameters[MOCK_MAX_PARAMETERS]; /* Zero-extended; a table takes several. */
};

/* These three concern the calling thread. */
const mock_launch *mock_last_launch(void);
int mock_context_depth(void);
bool mock_capture_mode_is_relaxed(void);

/* A context that is not the primary one, such as a host might have current. */
fr_cu_context mock_other_context(void);

/* A stream such as another library would have, and one kernel queued on it. */
fr_cu_stream mock_other_stream(void);
void mock_queue_work(fr_cu_stream stream);

/* After this, any use of the stream aborts. */
void mock_destroy_stream(fr_cu_stream stream);

/* Whether what `then` is given next will follow every kernel that `first` has been given; and
 * whether the host has waited for all of those. Streams 1 and 2 are the default ones. */
bool mock_follows(fr_cu_stream then, fr_cu_stream first);
bool mock_host_follows(fr_cu_stream first);

/* For the mocks themselves. */

/* From 0, with the two default streams first. */
int mock_stream_number(fr_cu_stream stream);
void mock_note_host_wait(fr_cu_stream stream);

__attribute__((noreturn)) void mock_abort(const char *call, const char *rule);
#define MOCK_REQUIRE(rule) ((rule) ? (void)0 : mock_abort(__func__, #rule))

/* The injected failure of this call, or 0. */
unsigned mock_injected(const char *call);
bool mock_primary_is_current(void);
fr_cu_context mock_owning_context(void);

typedef struct {
    fr_cu_pointer start;
    size_t bytes; /* 0 where there is none. */
    bool is_pinned;
} mock_allocation;

mock_allocation mock_allocation_at(fr_cu_pointer address);
bool mock_is_allocated(fr_cu_pointer start, size_t bytes);
void mock_free_all_memory(void);

/* For what takes device memory unasked: streams, modules, graphs, and libraries' plans. */
bool mock_take_memory(size_t bytes);
void mock_return_memory(size_t bytes);

/* The libraries compute on the host too. */
#define MOCK_REQUIRE_DEFAULT_MODES() MOCK_REQUIRE(fegetround() == FE_TONEAREST)

#define MOCK_INJECT()                                 \
    do {                                              \
        unsigned injected_ = mock_injected(__func__); \
        if (injected_) return injected_;              \
    } while (0)

#define BEGIN_IN_CONTEXT()                               \
    MOCK_REQUIRE(mock_primary_is_current());             \
    if (mock.sticky_failure) return mock.sticky_failure; \
    MOCK_INJECT()

#define BEGIN_UNCAPTURABLE()                                                 \
    MOCK_REQUIRE(!mock.host_is_capturing || mock_capture_mode_is_relaxed()); \
    BEGIN_IN_CONTEXT()

#define BEGIN_WAIT()                                                    \
    if (mock.coming_failure) mock.sticky_failure = mock.coming_failure; \
    BEGIN_UNCAPTURABLE()

/* What only hosts call. */
unsigned cuDevicePrimaryCtxReset_v2(int device);
unsigned cuStreamBeginCapture_v2(fr_cu_stream stream, unsigned mode);
unsigned cuStreamEndCapture(fr_cu_stream stream, fr_cu_graph *graph);

#define FR_ROW(result, name, ...) result name(__VA_ARGS__);
FR_CUDA_CALLS(FR_ROW)
FR_CUDA_OPTIONAL_CALLS(FR_ROW)
FR_CUBLASLT_CALLS(FR_ROW)
#undef FR_ROW

#endif
