/* Items in the order of their keys, threaded through the items, so that adding one cannot fail.
 * Equal keys stay in the order of adding. Each call takes logarithmic time, and no stack. */
#ifndef FR_BASE_SORTED_H
#define FR_BASE_SORTED_H

#include <stdint.h>

typedef struct fr_sorted_item {
    uint64_t key;
    struct fr_sorted_item *before, *after;
} fr_sorted_item;

/* Zero is empty. */
typedef struct {
    fr_sorted_item *root;
} fr_sorted;

void fr__sorted_add(fr_sorted *set, fr_sorted_item *item, uint64_t key);

/* Of an item whose key no other has. */
void fr__sorted_remove(fr_sorted *set, const fr_sorted_item *item);

/* Removes and gives the first item, if its key is at most `most`; else NULL. */
fr_sorted_item *fr__sorted_take_first(fr_sorted *set, uint64_t most);

/* The last item whose key is at most `most`, or NULL. */
fr_sorted_item *fr__sorted_last(const fr_sorted *set, uint64_t most);

#endif
