/* A .safetensors file is the header's length in eight little-endian bytes, the header, and the
 * arrays' little-endian elements, with nothing between or after them. The header is JSON:
 *
 *     {"__metadata__": {KEY: VALUE, ...},
 *      NAME: {"dtype": "F32", "shape": [2, 3], "data_offsets": [BEGIN, END]}, ...} */
#include "base/utf8.h"
#include "graph/builder.h"
#include "io/bytes.h"
#include "io/formats.h"
#include "io/json.h"

#include <inttypes.h>
#include <string.h>

#define METADATA "__metadata__"

enum { LENGTH_BYTES = 8, DATA_ALIGNMENT = 8 };

static const char *const type_codes[FR_DTYPE_COUNT] = {
    [FR_BOOL] = "BOOL",   [FR_INT8] = "I8",       [FR_INT16] = "I16",     [FR_INT32] = "I32",
    [FR_INT64] = "I64",   [FR_UINT8] = "U8",      [FR_UINT16] = "U16",    [FR_UINT32] = "U32",
    [FR_UINT64] = "U64",  [FR_FLOAT16] = "F16",   [FR_BFLOAT16] = "BF16", [FR_FLOAT32] = "F32",
    [FR_FLOAT64] = "F64", [FR_COMPLEX64] = "C64",
};

static fr_error *check_header_size(uint64_t bytes)
{
    if (bytes <= FR_MAX_LIST_BYTES) return NULL;
    return fr__error(FR_ERROR_LIMIT,
                     "the header is too large: %" PRIu64 " bytes, past the limit of %d", bytes,
                     FR_MAX_LIST_BYTES);
}

typedef struct {
    fr_catalog *catalog;
    bool has_metadata;
    fr_entry *entry;      /* The one being read, */
    unsigned seen_fields; /* and a bit for each of its fields so far. */
} parser;

static bool spells(fr_string string, const char *word)
{
    return string.length == strlen(word) && strcmp(string.data, word) == 0;
}

static fr_error *refuse_nul(fr_string string)
{
    if (strlen(string.data) == string.length) return NULL;
    return fr__error(FR_ERROR_FORMAT, "the name %s goes on after a NUL",
                     fr__quoted(string.data).text);
}

static fr_error *parse_type(fr_json *json, parser *p)
{
    fr_string code;
    FR_TRY(fr__json_string(json, &code));
    p->entry->type_name = code.data;
    for (int dtype = 0; dtype < FR_DTYPE_COUNT; dtype++)
        if (type_codes[dtype] && spells(code, type_codes[dtype])) p->entry->dtype = (fr_dtype)dtype;
    return refuse_nul(code);
}

typedef struct {
    int64_t items[FR_MAX_RANK], count;
} numbers;

static fr_error *parse_number(fr_json *json, void *context)
{
    numbers *list = context;
    if (list->count == FR_MAX_RANK)
        return fr__error(FR_ERROR_LIMIT, "it has more than %d axes or offsets", FR_MAX_RANK);
    return fr__json_count(json, &list->items[list->count++]);
}

static fr_error *parse_shape(fr_json *json, parser *p)
{
    numbers shape = {.count = 0};
    FR_TRY(fr__json_array(json, parse_number, &shape));
    return fr__catalog_set_shape(p->catalog, p->entry, (fr_ints){shape.items, shape.count});
}

/* Until check_layout, the span's offset counts from the start of the data. */
static fr_error *parse_offsets(fr_json *json, parser *p)
{
    numbers offsets = {.count = 0};
    FR_TRY(fr__json_array(json, parse_number, &offsets));
    if (offsets.count != 2 || offsets.items[0] > offsets.items[1])
        return fr__error(FR_ERROR_FORMAT,
                         "the header is damaged: the offsets %s are not a beginning and an end",
                         fr__shape_text((fr_ints){offsets.items, offsets.count}).text);
    p->entry->bytes = (uint64_t)(offsets.items[1] - offsets.items[0]);
    p->entry->span = fr__plain_span((uint64_t)offsets.items[0], p->entry->bytes);
    return NULL;
}

static const struct {
    const char *key;
    fr_error *(*parse)(fr_json *json, parser *p);
} fields[] = {{"dtype", parse_type}, {"shape", parse_shape}, {"data_offsets", parse_offsets}};

static fr_error *repeated(const char *key)
{
    return fr__error(FR_ERROR_FORMAT, "the header is damaged: '%s' is repeated", key);
}

/* Other fields are ignored, as they are by the format's own reader. */
static fr_error *parse_field(fr_json *json, fr_string key, void *context)
{
    parser *p = context;
    for (size_t i = 0; i < FR_COUNT(fields); i++) {
        if (!spells(key, fields[i].key)) continue;
        if (p->seen_fields >> i & 1) return repeated(key.data);
        p->seen_fields |= 1u << i;
        return fields[i].parse(json, p);
    }
    return fr__json_skip(json);
}

static fr_error *parse_entry(fr_json *json, parser *p)
{
    fr_entry *entry = p->entry;
    p->seen_fields = 0;
    FR_TRY(fr__json_object(json, parse_field, p));
    for (size_t i = 0; i < FR_COUNT(fields); i++)
        if (!(p->seen_fields >> i & 1))
            return fr__error(FR_ERROR_FORMAT, "the header is damaged: it lacks '%s'",
                             fields[i].key);
    entry->is_swapped = FR_IS_BIG_ENDIAN;
    if (entry->dtype == FR_DTYPE_DEFAULT) return NULL;
    uint64_t needed;
    FR_TRY(fr__entry_size(entry, &needed));
    if (needed == entry->bytes) return NULL;
    return fr__error(FR_ERROR_FORMAT,
                     "the header is damaged: %s of shape %s needs %" PRIu64
                     " bytes, but the offsets span %" PRIu64,
                     entry->type_name, fr__shape_text(entry->shape).text, needed, entry->bytes);
}

static fr_error *parse_pair(fr_json *json, fr_string key, void *catalog)
{
    fr_string value;
    FR_TRY(refuse_nul(key));
    FR_TRY(fr__json_string(json, &value));
    return fr__catalog_add_metadata(catalog, key.data, value);
}

static fr_error *parse_member(fr_json *json, fr_string name, void *context)
{
    parser *p = context;
    if (spells(name, METADATA)) {
        if (p->has_metadata) return repeated(METADATA);
        p->has_metadata = true;
        if (fr__json_accept(json, "null")) return NULL;
        return fr__error_within(fr__json_object(json, parse_pair, p->catalog), "metadata");
    }
    FR_TRY(refuse_nul(name));
    p->entry = fr__catalog_add(p->catalog, name.data);
    return p->entry ? fr__entry_error(p->entry, parse_entry(json, p)) : fr__no_memory();
}

/* The arrays must tile the `bytes` of the file that start at `offset`. */
static fr_error *check_layout(fr_catalog *catalog, uint64_t offset, uint64_t bytes)
{
    fr_entry **sorted = fr__catalog_sorted(catalog, fr__compare_spans);
    if (!sorted) return fr__no_memory();
    uint64_t end = 0;
    for (size_t i = 0; i < catalog->entry_count; i++) {
        fr_span *span = &sorted[i]->span;
        if (span->offset != end)
            return fr__entry_error(
                sorted[i],
                fr__error(FR_ERROR_FORMAT,
                          "the header is damaged: the data begins at %" PRIu64 ", not %" PRIu64
                          ", and so %s",
                          span->offset, end,
                          span->offset < end ? "overlaps another array's" : "leaves a gap"));
        end += span->bytes;
        span->offset += offset;
    }
    if (bytes < end) return fr__truncated("data", end, bytes);
    if (bytes == end) return NULL;
    return fr__error(FR_ERROR_FORMAT,
                     "the file is damaged: its last %" PRIu64 " bytes belong to no array",
                     bytes - end);
}

fr_error *fr__safetensors_read(const fr_file *file, fr_catalog *catalog)
{
    fr_reader reader = {.file = file, .span = fr__plain_span(0, file->size)};
    unsigned char stored_length[LENGTH_BYTES];
    FR_TRY(fr__read(&reader, "header's length", stored_length, LENGTH_BYTES));
    uint64_t length = fr__get_little(stored_length, LENGTH_BYTES);
    FR_TRY(check_header_size(length));
    FR_TRY(fr__read_block(&reader, "header", length, &catalog->header));

    char *text = catalog->header;
    fr_json json = {text, text, text + length, 0};
    FR_TRY(fr__json_object(&json, parse_member, &(parser){.catalog = catalog}));
    FR_TRY(fr__json_end(&json));
    return check_layout(catalog, reader.position, file->size - reader.position);
}

/* The widest types come first, so that every element is aligned. Otherwise the order is kept. */
static int compare_widths(const void *first, const void *second)
{
    const fr_entry *a = *(fr_entry *const *)first, *b = *(fr_entry *const *)second;
    int narrower = (int)fr_dtype_size(b->dtype) - (int)fr_dtype_size(a->dtype);
    return narrower ? narrower : (a > b) - (a < b);
}

static fr_error *check_entry(const fr_entry *entry)
{
    if (strcmp(entry->name, METADATA) == 0)
        return fr__error(FR_ERROR_ARGUMENT, ".safetensors keeps this name for its metadata");
    if (type_codes[entry->dtype]) return NULL;
    return fr__error(FR_ERROR_TYPE,
                     ".safetensors has no code for %s; convert the array to complex64, or use .npz",
                     fr_dtype_name(entry->dtype));
}

static void print_metadata(fr_text *text, const fr_catalog *catalog)
{
    fr__text_printf(text, "\"" METADATA "\":{");
    for (size_t i = 0; i < catalog->metadata_count; i++) {
        if (i) fr__text_printf(text, ",");
        fr__text_append_json(text, catalog->metadata[i].key);
        fr__text_printf(text, ":");
        fr__text_append_json(text, catalog->metadata[i].value.data);
    }
    fr__text_printf(text, "}");
}

static void print_entry(fr_text *text, const fr_entry *entry)
{
    fr__text_append_json(text, entry->name);
    fr__text_printf(text, ":{\"dtype\":\"%s\",\"shape\":[", type_codes[entry->dtype]);
    for (int64_t axis = 0; axis < entry->shape.count; axis++)
        fr__text_printf(text, "%s%" PRId64, axis ? "," : "", entry->shape.items[axis]);
    fr__text_printf(text, "],\"data_offsets\":[%" PRIu64 ",%" PRIu64 "]}", entry->span.offset,
                    entry->span.offset + entry->bytes);
}

static fr_error *print_header(fr_text *text, const fr_catalog *catalog)
{
    fr__append_little(text, LENGTH_BYTES, 0);
    fr__text_printf(text, "{");
    if (catalog->metadata_count) print_metadata(text, catalog);
    for (size_t i = 0; i < catalog->entry_count; i++) {
        if (i || catalog->metadata_count) fr__text_printf(text, ",");
        print_entry(text, &catalog->entries[i]);
    }
    fr__text_printf(text, "}%*s", (int)(DATA_ALIGNMENT - 1 - text->length % DATA_ALIGNMENT), "");
    if (text->failed) return fr__no_memory();
    fr__set_little(text->data, LENGTH_BYTES, text->length - LENGTH_BYTES);
    return check_header_size(text->length - LENGTH_BYTES);
}

static fr_error *prepare(fr_saving *saving)
{
    fr_catalog *catalog = &saving->catalog;
    if (saving->compress)
        return fr__error(FR_ERROR_ARGUMENT, ".safetensors cannot be compressed; use .npz");
    fr_entry **sorted = fr__catalog_sorted(catalog, compare_widths);
    if (!sorted) return fr__no_memory();
    uint64_t offset = 0;
    for (size_t i = 0; i < catalog->entry_count; i++) {
        FR_TRY(fr__entry_error(sorted[i], check_entry(sorted[i])));
        sorted[i]->span = fr__plain_span(offset, sorted[i]->bytes);
        offset += sorted[i]->bytes;
    }
    return print_header(&saving->header, catalog);
}

static fr_error *write_file(fr_output *output, void *context)
{
    fr_saving *saving = context;
    fr_entry **sorted = fr__catalog_sorted(&saving->catalog, fr__compare_spans);
    if (!sorted) return fr__no_memory();
    FR_TRY(fr__output_write(output, &(fr_piece){saving->header.data, saving->header.length}, 1));
    for (size_t i = 0; i < saving->catalog.entry_count; i++) {
        FR_TRY(fr__fetch_elements(saving, sorted[i]));
        if (FR_IS_BIG_ENDIAN) fr__swap_bytes(saving->elements, sorted[i]->bytes, sorted[i]->dtype);
        FR_TRY(fr__output_write(output, &(fr_piece){saving->elements, sorted[i]->bytes}, 1));
    }
    return NULL;
}

const fr_format_writer fr__safetensors_writer = {prepare, write_file};
