/* An archive's handle. Each call holds the archive, so a release on another thread is harmless. */
#include "base/handle.h"
#include "base/sized.h"
#include "base/utf8.h"
#include "io/archive.h"
#include "ops/call.h"
#include "runtime/device.h"

#include <string.h>

static fr_error *open_handle(const char *path, fr_archive *handle)
{
    if (!handle) return fr__error(FR_ERROR_ARGUMENT, "archive_open: the handle to fill is NULL");
    handle->id = 0;
    fr_archive_state *archive;
    FR_TRY(fr__archive_open(path, false, &archive));
    fr__lock_handles();
    handle->id = fr__handle_open(FR_HANDLE_ARCHIVE, archive, 0);
    fr__unlock_handles();
    if (handle->id) return NULL;
    fr__archive_drop(archive);
    return fr__no_memory();
}

fr_status fr_archive_open(const char *path, fr_archive *archive)
{
    fr__watch_forks();
    return fr__report(open_handle(path, archive));
}

fr_status fr_archive_release(fr_archive handle)
{
    fr__lock_handles();
    fr_archive_state *archive = fr__handle_close(handle.id, FR_HANDLE_ARCHIVE);
    fr__unlock_handles();
    if (!archive)
        return fr__report(fr__handle_error("archive_release", handle.id, FR_HANDLE_ARCHIVE));
    fr__archive_drop(archive);
    return FR_OK;
}

/* `*archive` is NULL on failure. */
static fr_error *hold(const char *operation, fr_archive handle, fr_archive_state **archive)
{
    fr__lock_handles();
    *archive = fr__handle_object(handle.id, FR_HANDLE_ARCHIVE);
    if (*archive) (*archive)->holders++;
    fr__unlock_handles();
    return *archive ? NULL : fr__handle_error(operation, handle.id, FR_HANDLE_ARCHIVE);
}

typedef enum { NAME, KEY, VALUE } text_kind;

/* Also checks an index among the arrays, for NAME, or else the metadata. Drop `*archive` even if
 * it fails. */
static fr_error *hold_at(const char *operation, fr_archive handle, text_kind kind, size_t index,
                         fr_archive_state **archive)
{
    FR_TRY(hold(operation, handle, archive));
    const fr_catalog *catalog = &(*archive)->catalog;
    size_t count = kind == NAME ? catalog->entry_count : catalog->metadata_count;
    if (index < count) return NULL;
    return fr__error(FR_ERROR_INDEX, "%s: index %zu is out of range: '%s' has %zu %s", operation,
                     index, (*archive)->path, count, kind == NAME ? "arrays" : "pairs of metadata");
}

fr_status fr_archive_get_info(fr_archive handle, fr_archive_info *info)
{
    fr_archive_state *archive;
    fr_error *error = hold("archive_get_info", handle, &archive);
    if (error) return fr__report(error);
    fr_archive_info full = {.format = archive->format,
                            .entry_count = archive->catalog.entry_count,
                            .metadata_count = archive->catalog.metadata_count};
    fr__archive_drop(archive);
    return fr__report(fr__fill_sized("archive_get_info", info, &full, sizeof full));
}

static void describe(const fr_entry *entry, fr_entry_info *info)
{
    info->dtype = entry->dtype;
    fr__copy_string(info->type_name, sizeof info->type_name,
                    entry->dtype == FR_DTYPE_DEFAULT ? entry->type_name
                                                     : fr_dtype_name(entry->dtype));
    for (char *letter = info->type_name; *letter; letter++)
        if (*letter < ' ' || *letter > '~') *letter = '#';
    info->rank = entry->shape.count;
    for (int64_t axis = 0; axis < info->rank; axis++)
        info->shape[axis] = entry->shape.items[axis];
    info->bytes = entry->bytes;
    info->is_compressed = entry->span.is_deflated;
}

fr_status fr_archive_get_entry(fr_archive handle, size_t index, fr_entry_info *info)
{
    fr_archive_state *archive;
    fr_entry_info full = {0};
    fr_error *error = hold_at("archive_get_entry", handle, NAME, index, &archive);
    if (!error) describe(&archive->catalog.entries[index], &full);
    fr__archive_drop(archive);
    return fr__report(error ? error
                            : fr__fill_sized("archive_get_entry", info, &full, sizeof full));
}

static fr_string text_at(const fr_catalog *catalog, text_kind kind, size_t index)
{
    if (kind == VALUE) return catalog->metadata[index].value;
    const char *text = kind == KEY ? catalog->metadata[index].key : catalog->entries[index].name;
    return (fr_string){text, strlen(text)};
}

static fr_status get_text(const char *operation, fr_archive handle, text_kind kind, size_t index,
                          char *text, size_t capacity, size_t *length)
{
    fr_archive_state *archive;
    fr_error *error = hold_at(operation, handle, kind, index, &archive);
    fr_string string = error ? (fr_string){"", 0} : text_at(&archive->catalog, kind, index);
    if (text && capacity) {
        size_t copied = string.length < capacity ? string.length : capacity - 1;
        memcpy(text, string.data, copied);
        text[copied] = '\0';
    }
    if (length) *length = string.length;
    fr__archive_drop(archive);
    return fr__report(error);
}

fr_status fr_archive_get_name(fr_archive archive, size_t index, char *text, size_t capacity,
                              size_t *length)
{
    return get_text("archive_get_name", archive, NAME, index, text, capacity, length);
}

fr_status fr_archive_get_metadata_key(fr_archive archive, size_t index, char *text, size_t capacity,
                                      size_t *length)
{
    return get_text("archive_get_metadata_key", archive, KEY, index, text, capacity, length);
}

fr_status fr_archive_get_metadata_value(fr_archive archive, size_t index, char *text,
                                        size_t capacity, size_t *length)
{
    return get_text("archive_get_metadata_value", archive, VALUE, index, text, capacity, length);
}

static fr_error *find(const fr_archive_state *archive, const char *name, const fr_entry **entry)
{
    if (!name) return fr__error(FR_ERROR_ARGUMENT, "archive_load: the name is NULL");
    *entry = fr__catalog_find(&archive->catalog, name);
    if (*entry) return NULL;
    return fr__error(FR_ERROR_INDEX, "archive_load: '%s' has no array named %s", archive->path,
                     fr__quoted(name).text);
}

fr_array fr_archive_load(fr_scope scope, fr_archive handle, const char *name)
{
    fr_archive_state *archive;
    const fr_entry *entry = NULL;
    fr_error *error = hold("archive_load", handle, &archive);
    if (!error) error = find(archive, name, &entry);
    fr_array array = error ? fr__failed_array("archive_load", scope, error)
                           : fr__archive_load(scope, archive, entry);
    fr__archive_drop(archive);
    return array;
}

fr_array fr_archive_load_at(fr_scope scope, fr_archive handle, size_t index)
{
    fr_archive_state *archive;
    fr_error *error = hold_at("archive_load_at", handle, NAME, index, &archive);
    fr_array array = error ? fr__failed_array("archive_load_at", scope, error)
                           : fr__archive_load(scope, archive, &archive->catalog.entries[index]);
    fr__archive_drop(archive);
    return array;
}
