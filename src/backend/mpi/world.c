/* MPI's own answer to ranks that disagree is a hang, an abort or a wrong result. So before each
 * routine they compare their intentions. Once those differ there is no telling which later routines
 * belong together, so the world stays broken. */
#include "backend/mpi/world.h"

#include "backend/mpi/module.h"
#include "base/library.h"
#include "base/memory.h"
#include "base/system.h"
#include "base/thread.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MODULE "libferrule-mpi.so"

enum { FAILED = FR_BARRIER + 1, EXITED };

typedef struct {
    int64_t action; /* An fr_collective, FAILED or EXITED. */
    int64_t dtype, count, root, number;
} intention;

static const fr_mpi *mpi;
static int rank, size = 1;

static fr_mutex mutex = FR_MUTEX_INIT;
static intention *intentions; /* Each rank's. */
static fr_error *breakage;

static fr_error *mpi_error(const char *words)
{
    return words ? fr__error(FR_ERROR_COLLECTIVE, "MPI failed: %s", words) : NULL;
}

static void describe(fr_text *text, int whose)
{
    static const char *const names[] = {"a sum", "a gather", "a broadcast", "a barrier"};
    const intention *i = &intentions[whose];
    fr__text_printf(text, "rank %d is at %s", whose, names[i->action]);
    if (i->count)
        fr__text_printf(text, " of %" PRId64 " %s", i->count, fr_dtype_name((fr_dtype)i->dtype));
    if (i->action == FR_BROADCAST) fr__text_printf(text, " from rank %" PRId64, i->root);
    if (i->number) fr__text_printf(text, ", recorded as collective %" PRId64, i->number);
}

static fr_error *disagreement_with(int other)
{
    fr_text text = {0};
    describe(&text, 0);
    fr__text_printf(&text, ", but ");
    describe(&text, other);
    fr_error *error = text.failed ? fr__static_error(FR_ERROR_COLLECTIVE)
                                  : fr__error(FR_ERROR_COLLECTIVE, "%s", text.data);
    fr__text_free(&text);
    return error;
}

/* Every rank comes to the same verdict. */
static fr_error *agree_on(intention own)
{
    FR_TRY(mpi_error(mpi->all_gather(&own, intentions, sizeof own, 1)));
    for (int i = 0; i < size; i++)
        if (intentions[i].action >= FAILED)
            return fr__error(FR_ERROR_COLLECTIVE, "rank %d has %s", i,
                             intentions[i].action == FAILED ? "met an error" : "exited");
    for (int i = 1; i < size; i++)
        if (memcmp(&intentions[i], &intentions[0], sizeof own) != 0) return disagreement_with(i);
    return NULL;
}

static void withdraw(int64_t action)
{
    if (mpi->is_forked()) return;
    FR_DEFER_CANCELLATION;
    fr__lock(&mutex);
    if (!breakage) breakage = agree_on((intention){.action = action});
    fr__unlock(&mutex);
}

void fr__abandon_world(void)
{
    withdraw(FAILED);
}

static void leave(void)
{
    if (intentions) withdraw(EXITED);
}

static const void *input_of(const fr_routine_memory *memory, int i, size_t element_bytes)
{
    return (const char *)fr__pointer(memory->inputs[i]) +
           (size_t)memory->offsets[i] * element_bytes;
}

static fr_error *exchange(const fr_routine *r, const fr_routine_memory *memory)
{
    int count = (int)r->n, bytes = fr__dtypes[r->dtype].size;
    const void *own = input_of(memory, 0, (size_t)bytes);
    void *result = fr__pointer(memory->result);
    bool moves = r->variant != FR_BARRIER;
    FR_TRY(agree_on((intention){r->variant, moves ? r->dtype : 0, moves ? r->n : 0, r->options,
                                *(const int64_t *)input_of(memory, 1, sizeof(int64_t))}));
    if (r->variant == FR_ALL_SUM) return mpi_error(mpi->all_sum(own, result, count, r->dtype));
    if (r->variant == FR_ALL_GATHER) return mpi_error(mpi->all_gather(own, result, count, bytes));
    memcpy(result, own, (size_t)count * (size_t)bytes);
    return moves ? mpi_error(mpi->broadcast(result, count, bytes, (int)r->options)) : NULL;
}

static fr_error *run(void *queue, const fr_routine *routine, const fr_routine_memory *memory)
{
    (void)queue;
    if (mpi->is_forked())
        return fr__error(FR_ERROR_FORKED, "the child of a fork is not one of the ranks");
    FR_DEFER_CANCELLATION;
    fr__lock(&mutex);
    if (!breakage) breakage = exchange(routine, memory);
    fr_error *error = fr__error_retain(breakage);
    fr__unlock(&mutex);
    return error;
}

static fr_error *prepare(void *context, const fr_routine *routine, uint64_t *workspace_bytes)
{
    (void)context, (void)routine;
    *workspace_bytes = 0;
    return NULL;
}

const fr_routine_library fr__collectives = {prepare, run, .waits = true};

/* Starting MPI outside a launcher can abort, and would only find one rank. */
static long launched_size(void)
{
    const char *count = fr__getenv("OMPI_COMM_WORLD_SIZE");
    if (!count) count = fr__getenv("PMI_SIZE");
    if (!count && fr__getenv("PMIX_RANK")) count = fr__getenv("SLURM_STEP_NUM_TASKS");
    return count ? strtol(count, NULL, 10) : 1;
}

static fr_error *load_module(void)
{
    fr_text own = {0}, beside = {0};
    fr__library_path(&mutex, &own);
    const char *slash = own.data ? strrchr(own.data, '/') : NULL;
    fr__text_printf(&beside, "%.*s" MODULE, slash ? (int)(slash + 1 - own.data) : 0,
                    slash ? own.data : "");
    void *library = NULL;
    fr_error *error = own.failed || beside.failed
                          ? fr__no_memory()
                          : fr__library_open((const char *[]){beside.data, MODULE}, 2, &library);
    fr__text_free(&own);
    fr__text_free(&beside);
    if (error) return error;
    mpi = fr__library_symbol(library, FR_MPI_SYMBOL);
    return mpi ? NULL : fr__error(FR_ERROR_UNAVAILABLE, MODULE " is of another version");
}

static const char *start_failure;

static void start(void)
{
    start_failure = mpi->join(leave, &rank, &size);
}

static fr_error *join(void)
{
    long launched = launched_size();
    if (launched <= 1) return NULL;
    fr_error *absence = load_module();
    if (absence)
        return fr__error_within(absence,
                                "this is one of %ld ranks, which needs a Ferrule that was built "
                                "with MPI (Debian: libopenmpi-dev)",
                                launched);
    intention *room = fr__alloc_zeroed((size_t)launched, sizeof *room);
    if (!room) return fr__no_memory();
    fr__with_signals_blocked(start);
    if (!start_failure && size == launched) {
        intentions = room;
        return NULL;
    }
    fr__free(room);
    if (start_failure)
        return fr__error(FR_ERROR_UNAVAILABLE, "MPI cannot be used: %s", start_failure);
    return fr__error(FR_ERROR_UNAVAILABLE,
                     "%ld ranks were launched, but MPI finds %d; use the mpirun of the MPI that "
                     "Ferrule was built with",
                     launched, size);
}

fr_error *fr__join_world(void)
{
    static fr_loading loading;
    return fr__load_once(&loading, join);
}

int fr__world_rank(void)
{
    return rank;
}

int fr__world_size(void)
{
    return size;
}
