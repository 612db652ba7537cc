/* Array files of many bytes, entries or pairs of metadata: saved, and loaded. */
#include "case.h"
#include "process.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { NAME_BYTES = 24, KIB_OF_FLOATS = 256 };

static char path[PATH_MAX];

static const char *choose_path(const char *extension)
{
    snprintf(path, sizeof path, "%s/arrays.%s", scratch_folder(), extension);
    return path;
}

static const char **numbered_names(int n)
{
    const char **names = LIST(const char *, n);
    char *text = LIST(char, (size_t)n *NAME_BYTES);
    const int *order = shuffled(n);
    for (int i = 0; i < n; i++, text += NAME_BYTES) {
        snprintf(text, NAME_BYTES, "layer.%d", order[i]);
        names[i] = text;
    }
    return names;
}

/* n KiB that end with 0. */
static fr_array countdown(fr_scope s, int n)
{
    return fr_astype(s, fr_arange(s, (int64_t)n * KIB_OF_FLOATS - 1, -1, -1, FR_INT32), FR_FLOAT32);
}

static void save_npy(fr_scope s, int n)
{
    require(fr_save(countdown(s, n), choose_path("npy")));
}

static void save_one(fr_array x, const char *extension, bool compress)
{
    fr_save_options options = {.struct_size = sizeof options, .compress = compress};
    require(fr_save_archive(&(const char *){"x"}, &x, 1, choose_path(extension), &options));
}

static void save_npz(fr_scope s, int n)
{
    save_one(countdown(s, n), "npz", false);
}

static void save_deflated(fr_scope s, int n)
{
    save_one(countdown(s, n), "npz", true);
}

static void save_safetensors(fr_scope s, int n)
{
    save_one(countdown(s, n), "safetensors", false);
}

static void save_entries(fr_scope s, int n, const char *extension)
{
    fr_array *rows = LIST(fr_array, n);
    for (int i = 0; i < n; i++)
        rows[i] = row_of(s, 0);
    require(fr_save_archive(numbered_names(n), rows, (size_t)n, choose_path(extension), NULL));
}

static void save_npz_entries(fr_scope s, int n)
{
    save_entries(s, n, "npz");
}

static void save_tensor_entries(fr_scope s, int n)
{
    save_entries(s, n, "safetensors");
}

static void save_metadata(fr_scope s, int n)
{
    const char **texts = numbered_names(n);
    fr_save_options options = {sizeof options, false, texts, texts, (size_t)n};
    fr_array x = row_of(s, 0);
    require(fr_save_archive(texts, &x, 1, choose_path("safetensors"), &options));
}

/* All that was saved last, by name. */
static void load(fr_scope s, int n)
{
    (void)n;
    fr_archive archive;
    fr_archive_info info = {.struct_size = sizeof info};
    require(fr_archive_open(path, &archive));
    require(fr_archive_get_info(archive, &info));
    char name[NAME_BYTES], value[NAME_BYTES];
    for (size_t i = 0; i < info.entry_count; i++) {
        require(fr_archive_get_name(archive, i, name, sizeof name, NULL));
        require_last(fr_archive_load(s, archive, name), 0);
    }
    for (size_t i = 0; i < info.metadata_count; i++) {
        require(fr_archive_get_metadata_key(archive, i, name, sizeof name, NULL));
        require(fr_archive_get_metadata_value(archive, i, value, sizeof value, NULL));
        if (strcmp(name, value) != 0) fail("the key %s has the value %s", name, value);
    }
    require(fr_archive_release(archive));
}

const scale_case file_cases[] = {
    {"save_npy", 2048, save_npy, NULL},
    {"load_npy", 2048, load, save_npy},
    {"save_npz", 2048, save_npz, NULL},
    {"load_npz", 2048, load, save_npz},
    {"save_deflated", 32, save_deflated, NULL},
    {"load_deflated", 32, load, save_deflated},
    {"save_safetensors", 2048, save_safetensors, NULL},
    {"load_safetensors", 2048, load, save_safetensors},
    {"save_npz_entries", 1000, save_npz_entries, NULL},
    {"load_npz_entries", 1000, load, save_npz_entries},
    {"save_safetensors_entries", 1000, save_tensor_entries, NULL},
    {"load_safetensors_entries", 1000, load, save_tensor_entries},
    {"save_metadata", 5000, save_metadata, NULL},
    {"load_metadata", 5000, load, save_metadata},
    {0},
};
