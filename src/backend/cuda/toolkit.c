#include "backend/cuda/toolkit.h"

#include "base/library.h"
#include "base/lifecycle.h"
#include "base/system.h"

#include <stdio.h>
#include <string.h>

enum { MAX_PATH_BYTES = 4096, MAX_NAME_BYTES = 64 };

/* The major versions whose ABI api.h describes, newest first. */
static const struct {
    int major, oldest_architecture;
    const char *wheel_suffix;
} releases[] = {{13, 75, ""}, {12, 50, "-cu12"}};

typedef struct {
    char files[FR_COUNT(releases)][MAX_NAME_BYTES];
    size_t file_count;
    const fr_toolkit_library *wanted; /* NULL takes any file that loads. */
    fr_cuda_target target;
    void *result;
    fr_error *not_loaded, *refused, *shortage; /* The first of each. */
} search;

/* Consumes `error`. */
static void note(search *s, fr_error **kind, fr_error *error)
{
    fr__error_keep_first(error->status == FR_ERROR_NO_MEMORY ? &s->shortage : kind, error);
}

static fr_error *offer(const search *s, void *library)
{
    if (!s->wanted) return NULL;
    FR_TRY(fr__enter_vendor_code());
    fr_error *refusal = s->wanted->accept(library, s->target, s->result);
    fr__leave_vendor_code();
    return refusal;
}

/* The folder is the first `length` bytes of `root`, then `below`. */
static bool try_folder(search *s, const char *root, size_t length, const char *below)
{
    char path[MAX_PATH_BYTES];
    if (length + strlen(below) + MAX_NAME_BYTES > sizeof path) return false;
    for (size_t i = 0; i < s->file_count; i++) {
        snprintf(path, sizeof path, "%.*s%s%s", (int)length, root, below, s->files[i]);
        void *library;
        fr_error *error = fr__library_open((const char *[]){path}, 1, &library);
        if (error) {
            note(s, &s->not_loaded, error);
            continue;
        }
        error = offer(s, library);
        if (!error) return true;
        note(s, &s->refused, fr__error_within(error, "%s", path));
    }
    return false;
}

static bool try_toolkit(search *s, const char *root)
{
    return root && (try_folder(s, root, strlen(root), "/lib64/") ||
                    try_folder(s, root, strlen(root), "/lib/"));
}

static bool try_beside_nvcc(search *s)
{
    char nvcc[MAX_PATH_BYTES];
    for (const char *rest = fr__getenv("PATH");
         fr__next_on_path(&rest, "nvcc", nvcc, sizeof nvcc);) {
        size_t length = strlen(nvcc) - strlen("/nvcc");
        if (try_folder(s, nvcc, length, "/../lib64/") || try_folder(s, nvcc, length, "/../lib/"))
            return true;
    }
    return false;
}

static bool try_everywhere(search *s)
{
    const char *chosen = fr__getenv("FERRULE_CUDA_LIBRARY_DIR");
    return (chosen && try_folder(s, chosen, strlen(chosen), "/")) || try_folder(s, "", 0, "") ||
           try_toolkit(s, fr__getenv("CUDA_HOME")) || try_toolkit(s, fr__getenv("CUDA_PATH")) ||
           try_toolkit(s, "/usr/local/cuda") || try_beside_nvcc(s);
}

static void end_search(search *s)
{
    fr__error_release(s->not_loaded);
    fr__error_release(s->refused);
    fr__error_release(s->shortage);
}

static bool release_suits(size_t release, fr_cuda_target target)
{
    return (!target.driver_version || releases[release].major <= target.driver_version / 1000) &&
           (!target.architecture || releases[release].oldest_architecture <= target.architecture);
}

fr_error *fr__toolkit_load(const fr_toolkit_library *wanted, fr_cuda_target target, void *result)
{
    search s = {.wanted = wanted, .target = target, .result = result};
    size_t best = FR_COUNT(releases) - 1;
    for (size_t i = 0; i < FR_COUNT(releases); i++) {
        if (!release_suits(i, target)) continue;
        if (!s.file_count) best = i;
        snprintf(s.files[s.file_count++], MAX_NAME_BYTES, "%s.%d", wanted->stem,
                 releases[i].major - wanted->lag);
    }
    fr_error *error = NULL;
    if (!try_everywhere(&s)) {
        const fr_error *cause = s.refused ? s.refused : s.not_loaded;
        if (s.shortage)
            error = fr__error_retain(s.shortage);
        else
            error = fr__error(FR_ERROR_UNAVAILABLE,
                              "%s; install the CUDA %d toolkit, or the Python package %s%s and set "
                              "FERRULE_CUDA_LIBRARY_DIR to its lib folder",
                              cause ? cause->message : wanted->stem, releases[best].major,
                              wanted->wheel, releases[best].wheel_suffix);
    }
    end_search(&s);
    return error;
}

bool fr__toolkit_preload(const char *file)
{
    search s = {.file_count = 1};
    snprintf(s.files[0], MAX_NAME_BYTES, "%s", file);
    bool found = try_everywhere(&s);
    end_search(&s);
    return found;
}
