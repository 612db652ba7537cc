/* `ferrule inspect FILE`: a summary, a table of the arrays, and the metadata. */
#include "tool.h"

#include <ferrule/ferrule.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A longer cell shifts its own row only. */
enum { MAX_COLUMN_WIDTH = 80 };

typedef struct {
    fr_archive archive;
    const char *problem; /* Sticky. */
    char *text;          /* The string fetched last. */
    size_t length, capacity;
    int name_width, type_width, shape_width, bytes_width;
} listing;

typedef struct {
    fr_entry_info info;
    char shape[FR_MAX_RANK * 21 + 4];
} row;

static bool succeeds(listing *l, fr_status status)
{
    if (status != FR_OK) l->problem = fr_last_error();
    return !l->problem;
}

typedef fr_status text_getter(fr_archive, size_t, char *, size_t, size_t *);

static bool fetch_text(listing *l, text_getter *get, size_t position)
{
    if (!succeeds(l, get(l->archive, position, l->text, l->capacity, &l->length))) return false;
    if (l->length < l->capacity) return true;
    free(l->text);
    l->capacity = l->length + 1;
    l->text = malloc(l->capacity);
    if (!l->text) l->problem = "out of memory";
    return l->text && succeeds(l, get(l->archive, position, l->text, l->capacity, NULL));
}

/* Leaves the name in `text`. */
static bool fetch_row(listing *l, size_t position, row *r)
{
    r->info.struct_size = sizeof r->info;
    if (!succeeds(l, fr_archive_get_entry(l->archive, position, &r->info))) return false;
    char *at = r->shape;
    *at++ = '(';
    for (int64_t axis = 0; axis < r->info.rank; axis++)
        at += sprintf(at, "%s%" PRId64, axis ? ", " : "", r->info.shape[axis]);
    sprintf(at, "%s)", r->info.rank == 1 ? "," : "");
    return fetch_text(l, fr_archive_get_name, position);
}

/* Controls, line breaks and changes of writing direction, any of which could forge output. */
static bool is_unsafe(uint32_t code)
{
    return code < ' ' || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

/* Prints UTF-8 text with escapes, unless `out` is NULL. Returns the characters that it takes. */
static size_t print_escaped(FILE *out, const char *text, size_t length)
{
    static const char special[] = "\\\n\r\t", letters[] = "\\nrt";
    size_t width = 0;
    for (size_t at = 0, size; at < length; at += size) {
        uint32_t code = (unsigned char)text[at];
        size = code < 0x80 ? 1 : code < 0xe0 ? 2 : code < 0xf0 ? 3 : 4;
        if (size > 1) code &= 0x7f >> size;
        for (size_t i = 1; i < size; i++)
            code = code << 6 | (text[at + i] & 0x3f);

        char escape[16] = "";
        const char *found = size == 1 && code ? strchr(special, (int)code) : NULL;
        if (found)
            snprintf(escape, sizeof escape, "\\%c", letters[found - special]);
        else if (is_unsafe(code))
            snprintf(escape, sizeof escape, size == 1 ? "\\x%02" PRIx32 : "\\u%04" PRIx32, code);
        if (out) fwrite(escape[0] ? escape : text + at, 1, escape[0] ? strlen(escape) : size, out);
        width += escape[0] ? strlen(escape) : 1;
    }
    return width;
}

static void widen(int *width, size_t needed)
{
    if (needed > (size_t)*width && needed <= MAX_COLUMN_WIDTH) *width = (int)needed;
}

/* Sets the columns' widths, and gives the bytes of all the arrays. */
static uint64_t measure(listing *l, size_t count)
{
    uint64_t total = 0;
    row r;
    for (size_t i = 0; i < count && fetch_row(l, i, &r); i++) {
        widen(&l->name_width, print_escaped(NULL, l->text, l->length));
        widen(&l->type_width, strlen(r.info.type_name));
        widen(&l->shape_width, strlen(r.shape));
        widen(&l->bytes_width, (size_t)snprintf(NULL, 0, "%" PRIu64, r.info.bytes));
        total += r.info.bytes;
    }
    return total;
}

static void print_arrays(listing *l, size_t count)
{
    printf("\n%-*s  %-*s  %-*s  %*s\n", l->name_width, "name", l->type_width, "type",
           l->shape_width, "shape", l->bytes_width, "bytes");
    row r;
    for (size_t i = 0; i < count && fetch_row(l, i, &r); i++) {
        size_t width = print_escaped(stdout, l->text, l->length);
        int padding = width < (size_t)l->name_width ? l->name_width - (int)width : 0;
        printf("%*s  %-*s  %-*s  %*" PRIu64 "%s%s\n", padding, "", l->type_width, r.info.type_name,
               l->shape_width, r.shape, l->bytes_width, r.info.bytes,
               r.info.is_compressed ? "  compressed" : "",
               r.info.dtype == FR_DTYPE_DEFAULT ? "  (Ferrule lacks this type)" : "");
    }
}

static void print_metadata(listing *l, size_t count)
{
    puts("\nmetadata:");
    for (size_t i = 0; i < count && fetch_text(l, fr_archive_get_metadata_key, i); i++) {
        fputs("  ", stdout);
        print_escaped(stdout, l->text, l->length);
        if (!fetch_text(l, fr_archive_get_metadata_value, i)) return;
        fputs(": ", stdout);
        print_escaped(stdout, l->text, l->length);
        putchar('\n');
    }
}

static void print_archive(listing *l)
{
    static const char *const formats[] = {
        [FR_FORMAT_NPY] = "npy", [FR_FORMAT_NPZ] = "npz", [FR_FORMAT_SAFETENSORS] = "safetensors"};
    fr_archive_info info = {.struct_size = sizeof info};
    if (!succeeds(l, fr_archive_get_info(l->archive, &info))) return;
    uint64_t bytes = measure(l, info.entry_count);
    if (l->problem) return;
    printf("format: %s\n", formats[info.format]);
    printf("arrays: %zu\n", info.entry_count);
    print_size("size:   ", bytes);
    if (info.entry_count) print_arrays(l, info.entry_count);
    if (info.metadata_count && !l->problem) print_metadata(l, info.metadata_count);
}

int inspect(const char *path)
{
    listing l = {.name_width = sizeof "name" - 1,
                 .type_width = sizeof "type" - 1,
                 .shape_width = sizeof "shape" - 1,
                 .bytes_width = sizeof "bytes" - 1};
    if (fr_archive_open(path, &l.archive) != FR_OK) return fail(fr_last_error());
    print_archive(&l);
    int status = l.problem ? fail(l.problem) : EXIT_DONE;
    free(l.text);
    fr_archive_release(l.archive);
    return status;
}
