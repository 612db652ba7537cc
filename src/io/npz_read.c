/* The directory has the last word on sizes and CRCs, so members' descriptors are not needed. */
#include "base/memory.h"
#include "base/utf8.h"
#include "io/bytes.h"
#include "io/formats.h"
#include "io/zip.h"

#include <inttypes.h>
#include <string.h>

/* NumPy's own limit. A higher one would let a small archive take minutes to list. */
enum { MAX_HEADER_BYTES = 10000 };

enum { SUFFIX_BYTES = sizeof FR_MEMBER_SUFFIX - 1 };

typedef struct {
    uint64_t offset, bytes, count;
    uint64_t count_mask; /* Some writers let a 16-bit count wrap. */
    uint64_t end;        /* Where the record that says this starts. */
} directory;

static fr_error *damaged(const char *how)
{
    return fr__error(FR_ERROR_FORMAT, "the zip archive is damaged: %s", how);
}

static fr_error *read_at(const fr_file *file, uint64_t offset, void *bytes, size_t count)
{
    if (offset > file->size || count > file->size - offset)
        return damaged("an offset points past its end");
    fr_reader reader = {.file = file, .span = fr__plain_span(offset, count)};
    return fr__read(&reader, "records", bytes, count);
}

static fr_error *read_block_at(const fr_file *file, uint64_t offset, uint64_t count, void **block)
{
    fr_reader reader = {.file = file, .span = fr__plain_span(offset, count)};
    return fr__read_block(&reader, "directory", count, block);
}

static bool is_in_place(const directory *d)
{
    return d->offset <= d->end && d->bytes == d->end - d->offset;
}

/* The end record is the last thing in the file but for a comment. */
static fr_error *find_end(const unsigned char *tail, size_t size, uint64_t offset, directory *d)
{
    for (size_t back = FR_ZIP_END_BYTES; back <= size; back++) {
        const unsigned char *end = tail + size - back;
        if (fr__get_little(end, 4) != FR_ZIP_END) continue;
        if (fr__get_little(end + 20, 2) > back - FR_ZIP_END_BYTES) continue;
        *d = (directory){.count = fr__get_little(end + 10, 2),
                         .bytes = fr__get_little(end + 12, 4),
                         .offset = fr__get_little(end + 16, 4),
                         .count_mask = UINT16_MAX,
                         .end = offset + size - back};
        return NULL;
    }
    return fr__error(FR_ERROR_FORMAT, "the file is truncated: the zip archive has no end record");
}

static fr_error *read_end64(const fr_file *file, directory *d)
{
    unsigned char locator[FR_ZIP_LOCATOR_BYTES] = {0}, end[FR_ZIP_END64_BYTES] = {0};
    if (d->end < sizeof locator) return NULL;
    FR_TRY(read_at(file, d->end - sizeof locator, locator, sizeof locator));
    if (fr__get_little(locator, 4) != FR_ZIP_LOCATOR) return NULL;
    uint64_t offset = fr__get_little(locator + 8, 8);
    FR_TRY(read_at(file, offset, end, sizeof end));
    if (fr__get_little(end, 4) != FR_ZIP_END64) return damaged("its ZIP64 end record is missing");
    *d = (directory){.count = fr__get_little(end + 32, 8),
                     .bytes = fr__get_little(end + 40, 8),
                     .offset = fr__get_little(end + 48, 8),
                     .count_mask = UINT64_MAX,
                     .end = offset};
    return NULL;
}

static fr_error *find_directory(const fr_file *file, directory *d)
{
    size_t size = (size_t)fr__lesser((int64_t)file->size, FR_ZIP_END_BYTES + UINT16_MAX);
    void *tail = NULL;
    fr_error *error = read_block_at(file, file->size - size, size, &tail);
    if (!error) error = find_end(tail, size, file->size - size, d);
    fr__free(tail);
    FR_TRY(error);
    if (!is_in_place(d)) FR_TRY(read_end64(file, d));
    if (!is_in_place(d)) return damaged("its directory is not where its end record says");
    if (d->bytes <= FR_MAX_LIST_BYTES) return NULL;
    return fr__error(FR_ERROR_LIMIT,
                     "the directory is too large: %" PRIu64 " bytes, past the limit of %d",
                     d->bytes, FR_MAX_LIST_BYTES);
}

/* The ZIP64 field has those numbers that did not fit, in this order. */
static fr_error *widen(fr_span *span, const unsigned char *extra, size_t left)
{
    uint64_t *numbers[] = {&span->bytes, &span->stored_bytes, &span->offset};
    for (size_t size; left >= 4; extra += 4 + size, left -= 4 + size) {
        size = fr__get_little(extra + 2, 2);
        if (size > left - 4) return damaged("an extra field is cut short");
        if (fr__get_little(extra, 2) != FR_ZIP64_FIELD) continue;
        for (size_t i = 0, used = 0; i < FR_COUNT(numbers); i++) {
            if (*numbers[i] != UINT32_MAX) continue;
            if (size < used + 8) return damaged("a ZIP64 field is cut short");
            *numbers[i] = fr__get_little(extra + 4 + used, 8);
            used += 8;
        }
        break;
    }
    return NULL;
}

static fr_error *check_encoding(const fr_span *span, uint64_t flags, uint64_t method)
{
    if (flags & FR_ZIP_IS_ENCRYPTED) return fr__error(FR_ERROR_FORMAT, "it is encrypted");
    if (method != FR_ZIP_STORED && method != FR_ZIP_DEFLATED)
        return fr__error(FR_ERROR_FORMAT,
                         "it is compressed by zip method %" PRIu64 ", and .npz allows only deflate",
                         method);
    if (span->is_deflated ? span->bytes / FR_MAX_DEFLATE_RATIO <= span->stored_bytes
                          : span->bytes == span->stored_bytes)
        return NULL;
    return fr__error(FR_ERROR_FORMAT,
                     "the zip archive is damaged: %" PRIu64 " bytes of it cannot hold %" PRIu64,
                     span->stored_bytes, span->bytes);
}

/* Until read_member, an entry has its member's full name, and the offset of its local header. */
static fr_error *add_member(fr_catalog *catalog, const unsigned char *listing)
{
    const char *stored_name = (const char *)listing + FR_ZIP_LISTING_BYTES;
    size_t length = fr__get_little(listing + 28, 2);
    uint64_t method = fr__get_little(listing + 10, 2);
    fr_span span = {.crc = (uint32_t)fr__get_little(listing + 16, 4),
                    .stored_bytes = fr__get_little(listing + 20, 4),
                    .bytes = fr__get_little(listing + 24, 4),
                    .offset = fr__get_little(listing + 42, 4),
                    .has_crc = true,
                    .is_deflated = method == FR_ZIP_DEFLATED};
    FR_TRY(widen(&span, listing + FR_ZIP_LISTING_BYTES + length, fr__get_little(listing + 30, 2)));
    bool is_folder = length > 0 && stored_name[length - 1] == '/' && span.bytes == 0;
    if (is_folder) return NULL;

    const char *name = fr__catalog_string(catalog, stored_name, length);
    fr_entry *entry = name ? fr__catalog_add(catalog, name) : NULL;
    if (!entry) return fr__no_memory();
    entry->span = span;
    if (strlen(name) < length || !fr__is_utf8(name, length))
        return fr__error(FR_ERROR_FORMAT, "the name %s is not UTF-8, or goes on after a NUL",
                         fr__quoted(name).text);
    return fr__entry_error(entry, check_encoding(&span, fr__get_little(listing + 8, 2), method));
}

static fr_error *add_members(fr_catalog *catalog, const directory *d, const unsigned char *listing)
{
    uint64_t count = 0;
    for (size_t left = d->bytes, size; left > 0; listing += size, left -= size, count++) {
        if (left < FR_ZIP_LISTING_BYTES || fr__get_little(listing, 4) != FR_ZIP_LISTING)
            return damaged("its directory holds something other than members");
        size = FR_ZIP_LISTING_BYTES + fr__get_little(listing + 28, 2) +
               fr__get_little(listing + 30, 2) + fr__get_little(listing + 32, 2);
        if (size > left) return damaged("its directory is cut short");
        FR_TRY(add_member(catalog, listing));
    }
    if ((count & d->count_mask) == d->count) return NULL;
    return fr__error(FR_ERROR_FORMAT,
                     "the zip archive is damaged: it lists %" PRIu64 " members, not %" PRIu64,
                     count, d->count);
}

static fr_error *check_local_name(const fr_file *file, uint64_t offset, size_t length,
                                  const char *listed)
{
    void *name = NULL;
    fr_error *error = read_block_at(file, offset, length, &name);
    if (!error && (length != strlen(listed) || memcmp(name, listed, length) != 0))
        error = damaged("the member's header and the directory give different names");
    fr__free(name);
    return error;
}

/* Moves the span past the local header. Whatever comes next starts at `limit`. */
static fr_error *locate_data(const fr_file *file, fr_entry *entry, uint64_t limit)
{
    fr_span *span = &entry->span;
    unsigned char local[FR_ZIP_LOCAL_BYTES] = {0};
    FR_TRY(read_at(file, span->offset, local, sizeof local));
    if (fr__get_little(local, 4) != FR_ZIP_LOCAL) return damaged("the member's header is missing");
    uint64_t name_at = span->offset + sizeof local, length = fr__get_little(local + 26, 2);
    span->offset = name_at + length + fr__get_little(local + 28, 2);
    if (span->offset > limit || span->stored_bytes > limit - span->offset)
        return damaged("the member overlaps what follows it");
    return check_local_name(file, name_at, length, entry->name);
}

static fr_error *describe_data(fr_reader *reader, fr_catalog *catalog, fr_entry *entry)
{
    bool is_npy;
    FR_TRY(fr__npy_read(reader, MAX_HEADER_BYTES, catalog, entry, &is_npy));
    if (!is_npy) {
        entry->type_name = "file";
        entry->holds = "something other than a .npy file";
        entry->bytes = entry->span.bytes;
        return NULL;
    }
    uint64_t left = entry->span.bytes - reader->position;
    if (left == entry->bytes) return NULL;
    return fr__error(FR_ERROR_FORMAT,
                     "the zip archive is damaged: it states %" PRIu64
                     " bytes of data where the shape needs %" PRIu64,
                     left, entry->bytes);
}

static fr_error *read_member(const fr_file *file, fr_catalog *catalog, fr_entry *entry,
                             uint64_t limit)
{
    FR_TRY(locate_data(file, entry, limit));
    size_t length = strlen(entry->name);
    if (length >= SUFFIX_BYTES &&
        strcmp(entry->name + length - SUFFIX_BYTES, FR_MEMBER_SUFFIX) == 0)
        ((char *)entry->name)[length - SUFFIX_BYTES] = '\0';
    fr_reader reader = {.file = file, .span = entry->span};
    fr_error *error = describe_data(&reader, catalog, entry);
    fr__reader_close(&reader);
    return error;
}

fr_error *fr__npz_read(const fr_file *file, fr_catalog *catalog)
{
    directory d = {0};
    FR_TRY(find_directory(file, &d));
    void *listings = NULL;
    fr_error *error = read_block_at(file, d.offset, d.bytes, &listings);
    if (!error) error = add_members(catalog, &d, listings);
    fr__free(listings);
    FR_TRY(error);

    fr_entry **sorted = fr__catalog_sorted(catalog, fr__compare_spans);
    if (!sorted) return fr__no_memory();
    for (size_t i = 0; i < catalog->entry_count; i++) {
        uint64_t next = i + 1 < catalog->entry_count ? sorted[i + 1]->span.offset : d.offset;
        error = read_member(file, catalog, sorted[i], next < d.offset ? next : d.offset);
        FR_TRY(fr__entry_error(sorted[i], error));
    }
    return NULL;
}
