/* .npz files, also with their CRCs repaired. */
#include "fuzz/array_file.h"
#include "io/archive.h"
#include "io/bytes.h"
#include "io/zip.h"

#include <stdlib.h>
#include <string.h>

enum { LISTED_CRC_AT = 16, MOST_REPAIRS = 16 };

void fuzz_prepare(void)
{
    prepare_array_files();
}

/* By the definition, so that it owes nothing to the library's. */
static uint32_t crc_of(const uint8_t *bytes, size_t count)
{
    uint32_t crc = UINT32_MAX;
    for (size_t i = 0; i < count; i++) {
        crc ^= bytes[i];
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (0xedb88320 & -(crc & 1));
    }
    return ~crc;
}

/* That of what the member holds; the stated one if it cannot be read. */
static uint32_t true_crc(const fr_archive_state *archive, const fr_entry *entry)
{
    fr_reader reader = {.file = &archive->file, .span = entry->span};
    void *bytes = NULL;
    fr_error *error = fr__read_block(&reader, "member", entry->span.bytes, &bytes);
    uint32_t crc = error ? entry->span.crc : crc_of(bytes, entry->span.bytes);
    fr__error_release(error);
    fr__reader_close(&reader);
    free(bytes);
    return crc;
}

static void expect_refused(const fr_archive_state *archive, const fr_entry *entry)
{
    fr_scope scope = fr_scope_open(FR_DEFAULT_STREAM);
    EXPECT_THAT(fr_array_status(fr__archive_load(scope, archive, entry)) != FR_OK,
                "a member with the wrong CRC was loaded");
    EXPECT_OK(fr_scope_close(scope));
}

static void replace_listed_crc(uint8_t *data, size_t size, uint32_t stated, uint32_t wanted)
{
    for (size_t at = 0; at + FR_ZIP_LISTING_BYTES <= size; at++) {
        uint8_t *crc = data + at + LISTED_CRC_AT;
        if (fr__get_little(data + at, 4) != FR_ZIP_LISTING || fr__get_little(crc, 4) != stated)
            continue;
        fr__set_little(crc, 4, wanted);
        return;
    }
}

static void repair(uint8_t *data, size_t size)
{
    fr_archive_state *archive;
    fr__error_release(fr__archive_open(INPUT_PATH, false, &archive));
    for (size_t i = 0; archive && i < archive->catalog.entry_count && i < MOST_REPAIRS; i++) {
        const fr_entry *entry = &archive->catalog.entries[i];
        uint32_t crc = entry->span.has_crc ? true_crc(archive, entry) : entry->span.crc;
        if (crc == entry->span.crc) continue;
        expect_refused(archive, entry);
        replace_listed_crc(data, size, entry->span.crc, crc);
    }
    fr__archive_drop(archive);
}

bool fuzz_one(const uint8_t *data, size_t size)
{
    bool is_loaded = check_array_file(data, size);
    uint8_t *repaired = copy_of(data, size);
    repair(repaired, size);
    if (memcmp(repaired, data, size) != 0) is_loaded = check_array_file(repaired, size);
    free(repaired);
    return is_loaded;
}
