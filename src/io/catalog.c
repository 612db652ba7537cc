#include "io/catalog.h"

#include "base/memory.h"
#include "base/utf8.h"
#include "graph/builder.h"

#include <stdlib.h>
#include <string.h>

/* The list, with room for one more item; it doubles whenever its count is a power of two. */
static void *with_room(void *items, size_t count, size_t size)
{
    return count & (count - 1) ? items : fr__realloc(items, (count ? 2 * count : 1) * size);
}

fr_entry *fr__catalog_add(fr_catalog *c, const char *name)
{
    fr_entry *entries = with_room(c->entries, c->entry_count, sizeof *entries);
    if (!entries) return NULL;
    c->entries = entries;
    entries[c->entry_count] = (fr_entry){.name = name};
    return &entries[c->entry_count++];
}

fr_error *fr__catalog_add_metadata(fr_catalog *c, const char *key, fr_string value)
{
    fr_metadata *metadata = with_room(c->metadata, c->metadata_count, sizeof *metadata);
    if (!metadata) return fr__no_memory();
    c->metadata = metadata;
    metadata[c->metadata_count++] = (fr_metadata){key, value};
    return NULL;
}

char *fr__catalog_string(fr_catalog *c, const char *text, size_t length)
{
    char *copy = FR_NEW(&c->arena, char, length + 1);
    return copy ? memcpy(copy, text, length) : NULL;
}

fr_error *fr__catalog_set_shape(fr_catalog *c, fr_entry *entry, fr_ints shape)
{
    int64_t *extents = FR_NEW(&c->arena, int64_t, (size_t)shape.count);
    if (!extents) return fr__no_memory();
    memcpy(extents, shape.items, (size_t)shape.count * sizeof *extents);
    entry->shape = (fr_ints){extents, shape.count};
    return NULL;
}

fr_entry **fr__catalog_sorted(fr_catalog *c, int (*compare)(const void *, const void *))
{
    fr_entry **sorted = FR_NEW(&c->arena, fr_entry *, c->entry_count);
    if (!sorted) return NULL;
    for (size_t i = 0; i < c->entry_count; i++)
        sorted[i] = &c->entries[i];
    qsort(sorted, c->entry_count, sizeof *sorted, compare);
    return sorted;
}

int fr__compare_spans(const void *first, const void *second)
{
    const fr_span *a = &(*(fr_entry *const *)first)->span, *b = &(*(fr_entry *const *)second)->span;
    if (a->offset != b->offset) return a->offset < b->offset ? -1 : 1;
    return (a->stored_bytes > b->stored_bytes) - (a->stored_bytes < b->stored_bytes);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(const fr_entry *const *)a)->name, (*(const fr_entry *const *)b)->name);
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static fr_error *check_keys(fr_catalog *c, fr_status status)
{
    const char **keys = FR_NEW(&c->arena, const char *, c->metadata_count);
    if (!keys) return fr__no_memory();
    for (size_t i = 0; i < c->metadata_count; i++)
        keys[i] = c->metadata[i].key;
    qsort(keys, c->metadata_count, sizeof *keys, compare_strings);
    for (size_t i = 1; i < c->metadata_count; i++)
        if (strcmp(keys[i - 1], keys[i]) == 0)
            return fr__error(status, "the metadata key %s is repeated", fr__quoted(keys[i]).text);
    return NULL;
}

fr_error *fr__catalog_check_names(fr_catalog *c, fr_status status)
{
    c->by_name = (const fr_entry **)fr__catalog_sorted(c, compare_names);
    if (!c->by_name) return fr__no_memory();
    for (size_t i = 1; i < c->entry_count; i++)
        if (compare_names(&c->by_name[i - 1], &c->by_name[i]) == 0)
            return fr__error(status, "the name %s is repeated",
                             fr__quoted(c->by_name[i]->name).text);
    return check_keys(c, status);
}

const fr_entry *fr__catalog_find(const fr_catalog *c, const char *name)
{
    const fr_entry *wanted = &(fr_entry){.name = name};
    const fr_entry **found =
        bsearch(&wanted, c->by_name, c->entry_count, sizeof *c->by_name, compare_names);
    return found ? *found : NULL;
}

void fr__catalog_free(fr_catalog *c)
{
    fr__free(c->entries);
    fr__free(c->metadata);
    fr__free(c->header);
    fr__arena_free(&c->arena);
    *c = (fr_catalog){0};
}

fr_error *fr__entry_size(const fr_entry *entry, uint64_t *bytes)
{
    int64_t product = (int64_t)fr_dtype_size(entry->dtype);
    bool overflowed = false, is_empty = false;
    for (int64_t axis = 0; axis < entry->shape.count; axis++) {
        overflowed |= __builtin_mul_overflow(product, entry->shape.items[axis], &product);
        is_empty |= entry->shape.items[axis] == 0;
    }
    *bytes = (uint64_t)product;
    if (is_empty || !overflowed) return NULL;
    return fr__error(FR_ERROR_FORMAT, "the header is damaged: the shape %s is too large for a file",
                     fr__shape_text(entry->shape).text);
}

fr_error *fr__entry_error(const fr_entry *entry, fr_error *error)
{
    return error ? fr__error_within(error, "array %s", fr__quoted(entry->name).text) : NULL;
}
