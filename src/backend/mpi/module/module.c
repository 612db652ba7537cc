#include "backend/mpi/module.h"

#include <mpi.h>
#include <stdlib.h>
#include <unistd.h>

/* A copy of MPI_COMM_WORLD, so that the host's messages and error handler are left alone. */
static MPI_Comm world;
static pid_t joined_process;
static void (*before_end)(void);

static const char *words_for(int code)
{
    static char words[MPI_MAX_ERROR_STRING];
    int length;
    if (code == MPI_SUCCESS) return NULL;
    return MPI_Error_string(code, words, &length) == MPI_SUCCESS ? words : "an unknown error";
}

static bool is_forked(void)
{
    return getpid() != joined_process;
}

static bool has_ended(void)
{
    int flag = 0;
    return MPI_Finalized(&flag) != MPI_SUCCESS || flag;
}

static void end_at_exit(void)
{
    if (!is_forked() && !has_ended()) MPI_Finalize();
}

/* MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF. */
static int on_end(MPI_Comm self, int key, void *value, void *context)
{
    (void)self, (void)key, (void)value, (void)context;
    before_end();
    return MPI_SUCCESS;
}

/* Collectives run on the streams' threads. */
static const char *start(void)
{
    int is_started = 0, level = MPI_THREAD_SINGLE;
    if (has_ended()) return "the host has finalized it";
    int code = MPI_Initialized(&is_started);
    if (!code && is_started) code = MPI_Query_thread(&level);
    if (!code && !is_started) code = MPI_Init_thread(NULL, NULL, MPI_THREAD_MULTIPLE, &level);
    if (code) return words_for(code);
    if (!is_started && atexit(end_at_exit)) return "there is no room for an exit handler";
    return level >= MPI_THREAD_SERIALIZED ? NULL : "it was started without MPI_THREAD_SERIALIZED";
}

static const char *join(void (*callback)(void), int *rank, int *size)
{
    joined_process = getpid();
    before_end = callback;
    const char *failure = start();
    if (failure) return failure;
    int key, code = MPI_Comm_dup(MPI_COMM_WORLD, &world);
    if (!code) code = MPI_Comm_set_errhandler(world, MPI_ERRORS_RETURN);
    if (!code) code = MPI_Comm_rank(world, rank);
    if (!code) code = MPI_Comm_size(world, size);
    if (!code) code = MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_end, &key, NULL);
    if (!code) code = MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    return words_for(code);
}

static MPI_Datatype type_to_add(fr_dtype dtype)
{
    switch (dtype) {
    case FR_FLOAT32: return MPI_FLOAT;
    case FR_FLOAT64: return MPI_DOUBLE;
    case FR_COMPLEX64: return MPI_C_FLOAT_COMPLEX;
    case FR_COMPLEX128: return MPI_C_DOUBLE_COMPLEX;
    case FR_INT32:
    case FR_UINT32: return MPI_UINT32_T;
    default: return MPI_UINT64_T;
    }
}

static MPI_Datatype type_to_move(int bytes)
{
    switch (bytes) {
    case 1: return MPI_UINT8_T;
    case 2: return MPI_UINT16_T;
    case 4: return MPI_UINT32_T;
    case 8: return MPI_UINT64_T;
    default: return MPI_C_DOUBLE_COMPLEX;
    }
}

static const char *all_sum(const void *own, void *sums, int count, fr_dtype dtype)
{
    return words_for(MPI_Allreduce(own, sums, count, type_to_add(dtype), MPI_SUM, world));
}

static const char *all_gather(const void *own, void *all, int count, int bytes)
{
    MPI_Datatype type = type_to_move(bytes);
    return words_for(MPI_Allgather(own, count, type, all, count, type, world));
}

static const char *broadcast(void *elements, int count, int bytes, int root)
{
    return words_for(MPI_Bcast(elements, count, type_to_move(bytes), root, world));
}

const fr_mpi ferrule_mpi_1 = {join, is_forked, all_sum, all_gather, broadcast};
