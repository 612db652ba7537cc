/* A doubly linked ring that is threaded through its items. The list itself is one more link. */
#ifndef FR_BASE_LIST_H
#define FR_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

typedef struct fr_link {
    struct fr_link *previous, *next;
} fr_link;

/* The struct of this type whose `member` the pointer points to. */
#define FR_CONTAINER(pointer, type, member) \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* Makes an empty list, or a link that is on none. */
static inline void fr__list_clear(fr_link *list)
{
    list->previous = list->next = list;
}

/* NULL if it is empty. */
static inline fr_link *fr__list_first(const fr_link *list)
{
    return list->next == list ? NULL : list->next;
}

static inline void fr__list_append(fr_link *list, fr_link *link)
{
    *link = (fr_link){list->previous, list};
    list->previous->next = link;
    list->previous = link;
}

/* Does nothing to a link that is on no list. */
static inline void fr__list_remove(fr_link *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
    fr__list_clear(link);
}

#endif
