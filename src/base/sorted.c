/* A treap: a search tree by key, and a heap by a hash of each item's address. */
#include "base/sorted.h"

#include "base/hash.h"

static uint64_t rank_of(const fr_sorted_item *item)
{
    return fr__hash_word(fr__hash_word(0, (uintptr_t)item), 0);
}

void fr__sorted_add(fr_sorted *set, fr_sorted_item *item, uint64_t key)
{
    fr_sorted_item **link = &set->root;
    while (*link && rank_of(*link) > rank_of(item))
        link = key < (*link)->key ? &(*link)->before : &(*link)->after;
    fr_sorted_item *rest = *link, **before = &item->before, **after = &item->after;
    *link = item;
    item->key = key;
    /* What stood there is split by the key. */
    while (rest) {
        if (key < rest->key) {
            *after = rest;
            after = &rest->before;
            rest = rest->before;
        } else {
            *before = rest;
            before = &rest->after;
            rest = rest->after;
        }
    }
    *before = *after = NULL;
}

void fr__sorted_remove(fr_sorted *set, const fr_sorted_item *item)
{
    fr_sorted_item **link = &set->root;
    while (*link != item)
        link = item->key < (*link)->key ? &(*link)->before : &(*link)->after;
    fr_sorted_item *before = item->before, *after = item->after;
    while (before && after) {
        if (rank_of(before) > rank_of(after)) {
            *link = before;
            link = &before->after;
            before = before->after;
        } else {
            *link = after;
            link = &after->before;
            after = after->before;
        }
    }
    *link = before ? before : after;
}

fr_sorted_item *fr__sorted_take_first(fr_sorted *set, uint64_t most)
{
    fr_sorted_item **link = &set->root;
    while (*link && (*link)->before)
        link = &(*link)->before;
    fr_sorted_item *first = *link;
    if (!first || first->key > most) return NULL;
    *link = first->after;
    return first;
}

fr_sorted_item *fr__sorted_last(const fr_sorted *set, uint64_t most)
{
    fr_sorted_item *last = NULL;
    for (fr_sorted_item *at = set->root; at; at = at->key <= most ? at->after : at->before)
        if (at->key <= most) last = at;
    return last;
}
