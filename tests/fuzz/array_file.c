#include "fuzz/array_file.h"

#include "base/utf8.h"
#include "io/deflate.h"
#include "support/scratch.h"

#include <stdlib.h>
#include <string.h>

/* What a file may take: buffers of a fixed size, and so much for each of its bytes. */
enum { FIXED_BYTES = 256 << 10, LISTING_RATIO = 32, GROWTH_RATIO = 3 };

enum { MOST_ITEMS = 16 };

static const char *const saved_paths[] = {
    [FR_FORMAT_NPY] = "saved.npy",
    [FR_FORMAT_NPZ] = "saved.npz",
    [FR_FORMAT_SAFETENSORS] = "saved.safetensors",
};

/* As much of a file as could be loaded. */
typedef struct {
    fr_file_format format;
    char *names[MOST_ITEMS], *keys[MOST_ITEMS], *values[MOST_ITEMS];
    fr_array arrays[MOST_ITEMS];
    size_t count, metadata_count;
    bool is_compressed, has_refusals;
} contents;

void prepare_array_files(void)
{
    make_memory_file(INPUT_PATH);
    for (int format = FR_FORMAT_NPY; format <= FR_FORMAT_SAFETENSORS; format++)
        make_memory_file(saved_paths[format]);
}

void expect_file_refusal(fr_status status)
{
    expect_refusal(status, fr_last_error(),
                   STATUS_BIT(FR_ERROR_FORMAT) | STATUS_BIT(FR_ERROR_LIMIT));
}

static fr_array_info info_of(fr_array array)
{
    fr_array_info info = {.struct_size = sizeof info};
    EXPECT_OK(fr_array_get_info(array, &info));
    return info;
}

uint8_t *elements_of(fr_array array, size_t *bytes)
{
    fr_array_info info = info_of(array);
    *bytes = (size_t)info.size * fr_dtype_size(info.dtype);
    uint8_t *elements = malloc(*bytes + 1);
    EXPECT(elements);
    EXPECT_OK(fr_to_host(array, elements, *bytes));
    for (size_t i = 0; info.dtype == FR_BOOL && i < *bytes; i++)
        elements[i] = elements[i] != 0;
    return elements;
}

static void expect_layout(fr_array array, fr_dtype dtype, int64_t rank, const int64_t *shape)
{
    fr_array_info info = info_of(array);
    EXPECT(info.dtype == dtype && info.rank == rank);
    EXPECT(memcmp(info.shape, shape, (size_t)rank * sizeof *shape) == 0);
}

void expect_same_array(fr_array a, fr_array b)
{
    fr_array_info info = info_of(a);
    expect_layout(b, info.dtype, info.rank, info.shape);
    size_t bytes;
    uint8_t *first = elements_of(a, &bytes), *second = elements_of(b, &bytes);
    EXPECT(memcmp(first, second, bytes) == 0);
    free(first);
    free(second);
}

typedef fr_status text_getter(fr_archive, size_t, char *, size_t, size_t *);

static char *text_at(text_getter *get, fr_archive archive, size_t position)
{
    size_t length = 0;
    EXPECT_OK(get(archive, position, NULL, 0, &length));
    char *text = malloc(length + 1);
    EXPECT(text);
    EXPECT_OK(get(archive, position, text, length + 1, NULL));
    EXPECT(fr__is_utf8(text, length));
    EXPECT(get == fr_archive_get_metadata_value || strlen(text) == length);
    return text;
}

static void load_entry(fr_scope scope, fr_archive archive, size_t position, size_t size,
                       contents *c)
{
    fr_entry_info entry = {.struct_size = sizeof entry};
    EXPECT_OK(fr_archive_get_entry(archive, position, &entry));
    uint64_t most_bytes = entry.is_compressed ? (size + 1) * FR_MAX_DEFLATE_RATIO : size;
    EXPECT(entry.bytes <= most_bytes);
    char *name = text_at(fr_archive_get_name, archive, position);

    watch_memory();
    fr_array array = fr_archive_load(scope, archive, name);
    expect_memory_within(FIXED_BYTES + GROWTH_RATIO * most_bytes);
    fr_status status = fr_array_status(array);
    if (status != FR_OK) {
        expect_file_refusal(status);
        c->has_refusals = true;
        free(name);
        return;
    }
    expect_layout(array, entry.dtype, entry.rank, entry.shape);
    EXPECT((uint64_t)info_of(array).size * fr_dtype_size(entry.dtype) == entry.bytes);
    c->is_compressed |= entry.is_compressed;
    c->names[c->count] = name;
    c->arrays[c->count++] = array;
}

static bool load_contents(fr_scope scope, const char *path, size_t size, contents *c)
{
    fr_archive archive;
    watch_memory();
    fr_status status = fr_archive_open(path, &archive);
    expect_memory_within(FIXED_BYTES + LISTING_RATIO * size);
    if (status != FR_OK) {
        expect_file_refusal(status);
        return false;
    }
    fr_archive_info info = {.struct_size = sizeof info};
    EXPECT_OK(fr_archive_get_info(archive, &info));
    c->format = info.format;
    for (size_t i = 0; i < info.entry_count && i < MOST_ITEMS; i++)
        load_entry(scope, archive, i, size, c);
    for (size_t i = 0; i < info.metadata_count && i < MOST_ITEMS; i++, c->metadata_count++) {
        c->keys[i] = text_at(fr_archive_get_metadata_key, archive, i);
        c->values[i] = text_at(fr_archive_get_metadata_value, archive, i);
    }
    EXPECT_OK(fr_archive_release(archive));
    return true;
}

static void free_contents(contents *c)
{
    for (size_t i = 0; i < MOST_ITEMS; i++) {
        free(c->names[i]);
        free(c->keys[i]);
        free(c->values[i]);
    }
}

static void save_contents(const contents *c, const char *path)
{
    fr_save_options options = {sizeof options, c->is_compressed, (const char *const *)c->keys,
                               (const char *const *)c->values, c->metadata_count};
    if (c->format == FR_FORMAT_NPY)
        EXPECT_OK(fr_save(c->arrays[0], path));
    else
        EXPECT_OK(
            fr_save_archive((const char *const *)c->names, c->arrays, c->count, path, &options));
}

static void check_round_trip(fr_scope scope, const contents *c)
{
    const char *path = saved_paths[c->format];
    save_contents(c, path);
    size_t size = 0;
    free(scratch_read(path, &size));
    contents again = {0};
    EXPECT_THAT(load_contents(scope, path, size, &again) && !again.has_refusals,
                "what was saved does not load: %s", fr_last_error());
    EXPECT(again.format == c->format && again.count == c->count);
    EXPECT(again.metadata_count == c->metadata_count);
    for (size_t i = 0; i < c->count; i++) {
        EXPECT(strcmp(again.names[i], c->names[i]) == 0);
        expect_same_array(again.arrays[i], c->arrays[i]);
    }
    for (size_t i = 0; i < c->metadata_count; i++)
        EXPECT(!strcmp(again.keys[i], c->keys[i]) && !strcmp(again.values[i], c->values[i]));
    free_contents(&again);
}

bool check_array_file(const uint8_t *data, size_t size)
{
    EXPECT(scratch_write(INPUT_PATH, data, size));
    fr_scope scope = fr_scope_open(FR_DEFAULT_STREAM);
    contents c = {0};
    if (load_contents(scope, INPUT_PATH, size, &c) && (c.count || c.format != FR_FORMAT_NPY))
        check_round_trip(scope, &c);
    free_contents(&c);
    EXPECT_OK(fr_scope_close(scope));
    return c.count && !c.has_refusals;
}
