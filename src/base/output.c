#include "base/output.h"

#include "base/memory.h"

#include <stdio.h>

typedef struct piece {
    struct piece *next;
    fr_text text;
} piece;

static piece *_Atomic newest;
static atomic_size_t unwritten; /* Pieces that are queued, or that a thread is writing. */

fr_error *fr__queue_output(fr_text *text)
{
    piece *added = text->failed ? NULL : fr__alloc(sizeof *added);
    if (!added) {
        fr__text_free(text);
        return fr__no_memory();
    }
    *added = (piece){newest, *text};
    *text = (fr_text){0};
    unwritten++;
    while (!atomic_compare_exchange_weak(&newest, &added->next, added)) {
    }
    return NULL;
}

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

/* Gives the next. */
static piece *free_piece(piece *p)
{
    piece *next = p->next;
    fr__text_free(&p->text);
    fr__free(p);
    return next;
}

/* The file's own lock keeps pieces in order, and makes a thread wait for one that has taken its. */
void fr__write_output(void)
{
    if (!unwritten) return;
    flockfile(stdout);
    size_t count = 0;
    for (piece *p = take_all(); p; p = free_piece(p), count++)
        (void)fwrite(fr__text_string(&p->text), 1, p->text.length, stdout);
    (void)fflush(stdout);
    unwritten -= count;
    funlockfile(stdout);
}

void fr__output_after_fork(void)
{
    for (piece *p = take_all(); p;)
        p = free_piece(p);
    unwritten = 0;
}
