#include "base/output.h"

#include "base/memory.h"
#include "base/posix.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct piece {
    struct piece *next;
    fr_text text;
} piece;

/* A host that never waits never has its text written. Past this, more is dropped. */
enum { MAX_QUEUED_BYTES = 256 << 20 };

static piece *_Atomic newest;
static atomic_size_t queued_bytes;
static atomic_bool has_dropped;
static atomic_size_t unwritten; /* Pieces that are queued, or that a thread is writing. */

/* Empties the queue, and gives its oldest piece. */
static piece *take_all(void)
{
    piece *oldest = NULL;
    for (piece *p = atomic_exchange(&newest, NULL), *older; p; p = older) {
        older = p->next;
        p->next = oldest;
        oldest = p;
    }
    return oldest;
}

static size_t bytes_of(const piece *p)
{
    return sizeof *p + p->text.capacity;
}

/* Gives the next. */
static piece *free_piece(piece *p)
{
    piece *next = p->next;
    queued_bytes -= bytes_of(p);
    fr__text_free(&p->text);
    fr__free(p);
    return next;
}

/* With the file's lock. What follows a failure is dropped. */
static int write_all(void *unused)
{
    static const char note[] =
        "[printf output was cut, since too much was waiting to be written]\n";
    (void)unused;
    int cause = 0;
    size_t count = 0;
    for (piece *p = take_all(); p; p = free_piece(p), count++)
        if (!cause && fwrite(fr__text_string(&p->text), 1, p->text.length, stdout) < p->text.length)
            cause = errno;
    if (atomic_exchange(&has_dropped, false) && !cause && fputs(note, stdout) < 0) cause = errno;
    if (!cause && fflush(stdout) != 0) cause = errno;
    unwritten -= count;
    return cause;
}

/* The file's own lock keeps pieces in order, and makes a thread wait for one that has taken its. */
void fr__write_output(void)
{
    if (!unwritten) return;
    flockfile(stdout);
    fr__write_safely(write_all, NULL);
    funlockfile(stdout);
}

/* A thread that has the file's lock by now may never give it up. */
static void write_at_exit(void)
{
    if (!unwritten || ftrylockfile(stdout) != 0) return;
    fr__write_output();
    funlockfile(stdout);
}

__attribute__((constructor)) static void watch_exit(void)
{
    (void)atexit(write_at_exit);
}

fr_error *fr__queue_output(fr_text *text)
{
    if (queued_bytes >= MAX_QUEUED_BYTES) {
        fr__text_free(text);
        has_dropped = true;
        return NULL;
    }
    piece *added = text->failed ? NULL : fr__alloc(sizeof *added);
    if (!added) {
        fr__text_free(text);
        return fr__no_memory();
    }
    *added = (piece){newest, *text};
    *text = (fr_text){0};
    unwritten++;
    queued_bytes += bytes_of(added);
    while (!atomic_compare_exchange_weak(&newest, &added->next, added)) {
    }
    return NULL;
}

void fr__output_after_fork(void)
{
    for (piece *p = take_all(); p;)
        p = free_piece(p);
    unwritten = queued_bytes = 0;
    has_dropped = false;
}
