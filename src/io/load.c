/* From a file's entry to an array. It waits, so it works outside the handle lock. */
#include "base/memory.h"
#include "base/utf8.h"
#include "io/archive.h"
#include "io/bytes.h"
#include "ops/call.h"
#include "ops/scope.h"
#include "runtime/storage.h"

#include <inttypes.h>

/* Small enough to stay in cache from the read to the CRC and the copy. */
enum { CHUNK_BYTES = 1 << 20 };

static fr_error *check_type(const fr_entry *entry)
{
    if (entry->dtype != FR_DTYPE_DEFAULT) return NULL;
    fr_quoted type = fr__quoted(entry->type_name);
    if (entry->holds)
        return fr__error(FR_ERROR_FORMAT, "the type %s is not numeric: it holds %s", type.text,
                         entry->holds);
    return fr__error(FR_ERROR_FORMAT, "the type %s is not a numeric type that Ferrule has",
                     type.text);
}

/* A member's CRC covers its header too. */
static fr_error *skip_header(fr_reader *reader, const fr_entry *entry)
{
    void *header = NULL;
    fr_error *error = fr__read_block(reader, "header", entry->span.bytes - entry->bytes, &header);
    fr__free(header);
    return error;
}

/* Without `staging`, the storage is host memory, and is read into directly. */
static fr_error *read_chunks(fr_reader *reader, const fr_entry *entry, fr_storage *storage,
                             char *staging)
{
    for (size_t done = 0, count, got; done < entry->bytes; done += count) {
        count = (size_t)fr__lesser((int64_t)(entry->bytes - done), CHUNK_BYTES);
        char *chunk = staging ? staging : fr__pointer(storage->block->memory + done);
        FR_TRY(fr__read_some(reader, chunk, count, &got));
        if (got < count) return fr__truncated("data", entry->bytes, done + got);
        if (entry->is_swapped) fr__swap_bytes(chunk, count, entry->dtype);
        if (staging) FR_TRY(fr__storage_write(storage, done, chunk, count));
    }
    return fr__reader_verify(reader);
}

static fr_error *read_in_chunks(fr_reader *reader, const fr_entry *entry, fr_stream_state *stream,
                                fr_storage **storage)
{
    FR_TRY(fr__storage_reserve(stream, entry->bytes, storage));
    if (fr__is_interpreter(stream->device)) return read_chunks(reader, entry, *storage, NULL);
    char *staging = fr__alloc_aligned((size_t)fr__lesser((int64_t)entry->bytes, CHUNK_BYTES));
    fr_error *error = staging ? read_chunks(reader, entry, *storage, staging) : fr__no_memory();
    fr__free(staging);
    return error;
}

/* A small file may inflate to a huge array, which must not fill the host before it is refused. */
static fr_error *check_room(const fr_device_state *device, uint64_t bytes)
{
    uint64_t limit = device->memory_limit;
    if (!limit || bytes <= limit) return fr__check_allocation(device, bytes);
    return fr__error(FR_ERROR_NO_MEMORY,
                     "out of memory on %s: %" PRIu64 " bytes are needed, and its limit is %" PRIu64,
                     device->name, bytes, limit);
}

/* The size may be a lie, so the device's memory is taken only once all the data has appeared. */
static fr_error *read_whole(fr_reader *reader, const fr_entry *entry, fr_stream_state *stream,
                            fr_storage **storage)
{
    FR_TRY(check_room(stream->device, entry->bytes));
    void *elements = NULL;
    fr_error *error = fr__read_block(reader, "data", entry->bytes, &elements);
    if (!error) error = fr__reader_verify(reader);
    if (!error && entry->is_swapped) fr__swap_bytes(elements, entry->bytes, entry->dtype);
    if (!error && entry->bytes) error = fr__storage_upload(stream, elements, entry->bytes, storage);
    fr__free(elements);
    return error;
}

/* The caller drops `*storage` if this fails. */
static fr_error *read_elements(const fr_archive_state *archive, const fr_entry *entry,
                               fr_stream_state *stream, fr_storage **storage)
{
    FR_TRY(check_type(entry));
    if (archive->piped)
        return entry->bytes ? fr__storage_upload(stream, archive->piped, entry->bytes, storage)
                            : NULL;
    fr_reader reader = {.file = &archive->file, .span = entry->span};
    fr_error *error = skip_header(&reader, entry);
    if (!error)
        error = entry->bytes && fr__is_size_certain(&reader)
                    ? read_in_chunks(&reader, entry, stream, storage)
                    : read_whole(&reader, entry, stream, storage);
    fr__reader_close(&reader);
    return error;
}

/* Column-major data is the row-major data of the transpose. */
static fr_node *record(fr_builder *b, const fr_entry *entry, fr_storage *storage)
{
    if (!entry->is_fortran) return fr__data(b, storage, entry->shape, entry->dtype);
    int64_t rank = entry->shape.count, extents[FR_MAX_RANK], axes[FR_MAX_RANK];
    for (int64_t axis = 0; axis < rank; axis++) {
        axes[axis] = rank - 1 - axis;
        extents[axis] = entry->shape.items[axes[axis]];
    }
    return fr__permute(b, fr__data(b, storage, (fr_ints){extents, rank}, entry->dtype), axes);
}

static fr_error *locate(fr_error *error, const fr_archive_state *archive, const fr_entry *entry)
{
    if (archive->format != FR_FORMAT_NPY) error = fr__entry_error(entry, error);
    return fr__error_within(error, "load '%s'", archive->path);
}

fr_array fr__archive_load(fr_scope scope, const fr_archive_state *archive, const fr_entry *entry)
{
    fr_stream_state *stream;
    fr_storage *storage = NULL;
    fr_error *error = fr__scope_stream("load", scope, &stream);
    if (!error) error = locate(read_elements(archive, entry, stream, &storage), archive, entry);
    if (error) {
        fr__storage_drop(storage);
        return fr__failed_array("load", scope, error);
    }
    fr_call call;
    fr_builder *b = fr__call_begin(&call, scope, "load");
    fr_node *node = record(b, entry, storage);
    /* Such as a type that the device lacks. */
    if (archive->format != FR_FORMAT_NPY) b->error = fr__entry_error(entry, b->error);
    return fr__call_end(&call, node);
}

fr_array fr_load(fr_scope scope, const char *path)
{
    fr_stream_state *stream;
    fr_archive_state *archive = NULL;
    fr_error *error = fr__scope_stream("load", scope, &stream);
    if (!error) error = fr__archive_open(path, true, &archive);
    if (error) return fr__failed_array("load", scope, error);
    fr_array array = fr__archive_load(scope, archive, archive->catalog.entries);
    fr__archive_drop(archive);
    return array;
}
