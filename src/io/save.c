/* Saving checks everything first, then computes the arrays together, and then passes them through
 * the host one at a time. */
#include "base/memory.h"
#include "base/sized.h"
#include "base/utf8.h"
#include "io/formats.h"
#include "ops/array.h"
#include "ops/transfer.h"
#include "schedule/run/evaluate.h"

#include <ferrule/ferrule.h>
#include <inttypes.h>
#include <string.h>

fr_error *fr__fetch_elements(fr_saving *saving, const fr_entry *entry)
{
    fr_array array = saving->arrays[entry - saving->catalog.entries];
    return fr__download("save", array, saving->elements, entry->bytes);
}

/* In either case, whatever the locale. */
static bool has_extension(const char *path, const char *extension)
{
    size_t length = strlen(extension);
    if (strlen(path) < length) return false;
    path += strlen(path) - length;
    for (size_t i = 0; i < length; i++)
        if ((path[i] >= 'A' && path[i] <= 'Z' ? path[i] | ' ' : path[i]) != extension[i])
            return false;
    return true;
}

static const fr_format_writer *writer_for(const char *path)
{
    if (has_extension(path, ".npz")) return &fr__npz_writer;
    return has_extension(path, ".safetensors") ? &fr__safetensors_writer : &fr__npy_writer;
}

static fr_error *check_text(const char *what, size_t position, const char *text)
{
    if (!text) return fr__error(FR_ERROR_ARGUMENT, "save: %s %zu is NULL", what, position);
    if (fr__is_utf8(text, strlen(text))) return NULL;
    return fr__error(FR_ERROR_ARGUMENT, "save: the %s %s is not UTF-8", what,
                     fr__quoted(text).text);
}

static fr_error *add_array(fr_catalog *catalog, const char *name, fr_array array)
{
    fr_array_info info;
    FR_TRY(fr__describe_sound_array("save", array, &info));
    fr_entry *entry = fr__catalog_add(catalog, name);
    if (!entry) return fr__no_memory();
    entry->dtype = info.dtype;
    entry->bytes = (uint64_t)info.size * fr_dtype_size(info.dtype);
    return fr__catalog_set_shape(catalog, entry, (fr_ints){info.shape, info.rank});
}

static fr_error *add_metadata(fr_catalog *catalog, const fr_save_options *options)
{
    if (options->metadata_count && (!options->metadata_keys || !options->metadata_values))
        return fr__error(FR_ERROR_ARGUMENT, "save: the metadata's keys or values are NULL");
    for (size_t i = 0; i < options->metadata_count; i++) {
        const char *key = options->metadata_keys[i], *value = options->metadata_values[i];
        FR_TRY(check_text("metadata key", i, key));
        FR_TRY(check_text("metadata value", i, value));
        FR_TRY(fr__catalog_add_metadata(catalog, key, (fr_string){value, strlen(value)}));
    }
    return NULL;
}

static fr_error *prepare(fr_saving *saving, const fr_format_writer *writer)
{
    FR_TRY(fr__catalog_check_names(&saving->catalog, FR_ERROR_ARGUMENT));
    FR_TRY(writer->prepare(saving));
    uint64_t largest = 0;
    for (size_t i = 0; i < saving->catalog.entry_count; i++)
        if (saving->catalog.entries[i].bytes > largest) largest = saving->catalog.entries[i].bytes;
    saving->elements = fr__alloc_aligned(largest);
    if (saving->elements) return NULL;
    return fr__error(FR_ERROR_NO_MEMORY, "no host memory for an array of %" PRIu64 " bytes",
                     largest);
}

static fr_error *write_catalog(fr_saving *saving, const char *path)
{
    const fr_format_writer *writer = writer_for(path);
    FR_TRY(fr__error_within(prepare(saving, writer), "save '%s'", path));
    FR_TRY(fr__evaluate("save", saving->arrays, saving->catalog.entry_count, true));
    return fr__error_within(fr__file_replace(path, writer->write, saving), "save");
}

/* Frees what saving took, and reports its outcome. */
static fr_status finish(fr_saving *saving, fr_error *error)
{
    fr__catalog_free(&saving->catalog);
    fr__text_free(&saving->header);
    fr__free(saving->elements);
    return fr__report(error);
}

static fr_error *save_one(fr_saving *saving, const char *path)
{
    FR_TRY(add_array(&saving->catalog, "", saving->arrays[0]));
    if (!path) return fr__error(FR_ERROR_ARGUMENT, "save: the path is NULL");
    if (writer_for(path) != &fr__npy_writer)
        return fr__error(FR_ERROR_ARGUMENT,
                         "save '%s': this format holds named arrays; give the array a name, or "
                         "use .npy",
                         path);
    return write_catalog(saving, path);
}

fr_status fr_save(fr_array array, const char *path)
{
    fr_saving saving = {.arrays = &array};
    return finish(&saving, save_one(&saving, path));
}

static fr_error *save_named(fr_saving *saving, const char *const *names, size_t count,
                            const char *path, const fr_save_options *callers_options)
{
    if (!path) return fr__error(FR_ERROR_ARGUMENT, "save: the path is NULL");
    if (writer_for(path) == &fr__npy_writer)
        return fr__error(FR_ERROR_ARGUMENT,
                         "save '%s': named arrays need the extension .npz or .safetensors", path);
    if (count && (!names || !saving->arrays))
        return fr__error(FR_ERROR_ARGUMENT, "save: the list of names or of arrays is NULL");
    for (size_t i = 0; i < count; i++) {
        FR_TRY(check_text("name", i, names[i]));
        FR_TRY(add_array(&saving->catalog, names[i], saving->arrays[i]));
    }
    fr_save_options options;
    FR_TRY(fr__read_sized("save", callers_options, &options, sizeof options));
    FR_TRY(add_metadata(&saving->catalog, &options));
    saving->compress = options.compress;
    return write_catalog(saving, path);
}

fr_status fr_save_archive(const char *const *names, const fr_array *arrays, size_t count,
                          const char *path, const fr_save_options *options)
{
    fr_saving saving = {.arrays = arrays};
    return finish(&saving, save_named(&saving, names, count, path, options));
}
