#include "base/library.h"

#include "base/lifecycle.h"
#include "base/memory.h"

#include <dlfcn.h>
#include <ferrule/device.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct added_folder {
    struct added_folder *_Atomic next;
    char path[];
} added_folder;

static added_folder *_Atomic added_folders;

fr_status fr_add_library_folder(const char *folder)
{
    if (!folder || folder[0] != '/')
        return fr__report(fr__error(FR_ERROR_ARGUMENT,
                                    "add_library_folder: \"%.256s\" is not an absolute path",
                                    folder ? folder : ""));
    size_t bytes = strlen(folder) + 1;
    added_folder *added = fr__alloc_zeroed(1, sizeof *added + bytes);
    if (!added) return fr__report(fr__no_memory());
    memcpy(added->path, folder, bytes);
    added_folder *_Atomic *link = &added_folders;
    for (added_folder *found = NULL; !atomic_compare_exchange_strong(link, &found, added);
         found = NULL)
        link = &found->next;
    return FR_OK;
}

static void *open_file(const char *path)
{
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (library) fr__outrank_library_handlers();
    return library;
}

static void *open_in_added_folders(const char *const *names, size_t count)
{
    void *library = NULL;
    for (const added_folder *folder = added_folders; folder && !library; folder = folder->next) {
        for (size_t i = 0; i < count && !library; i++) {
            char path[PATH_MAX];
            int length = snprintf(path, sizeof path, "%s/%s", folder->path, names[i]);
            if (!strchr(names[i], '/') && length < (int)sizeof path) library = open_file(path);
        }
    }
    return library;
}

fr_error *fr__library_open(const char *const *names, size_t count, void **library)
{
    fr_error *first = NULL;
    *library = open_in_added_folders(names, count);
    for (size_t i = 0; i < count && !*library; i++) {
        *library = open_file(names[i]);
        const char *reason = *library ? NULL : dlerror();
        if (reason && !first) first = fr__error(FR_ERROR_UNAVAILABLE, "%s", reason);
    }
    if (!*library) return first ? first : fr__static_error(FR_ERROR_UNAVAILABLE);
    fr__error_release(first);
    return NULL;
}

void *fr__library_of_process(void)
{
    return dlopen(NULL, RTLD_NOW);
}

void *fr__library_symbol(void *library, const char *name)
{
    return dlsym(library, name);
}

void fr__library_path(const void *function, fr_text *path)
{
    Dl_info found;
    char absolute[PATH_MAX];
    if (dladdr(function, &found) && found.dli_fname && realpath(found.dli_fname, absolute))
        fr__text_printf(path, "%s", absolute);
}

fr_error *fr__library_bind(void *library, const fr_symbol *symbols, size_t count, void *table)
{
    for (size_t i = 0; i < count; i++) {
        void *address = fr__library_symbol(library, symbols[i].name);
        if (!address)
            return fr__error(FR_ERROR_UNAVAILABLE, "the library lacks %s", symbols[i].name);
        memcpy((char *)table + symbols[i].offset, &address, sizeof address);
    }
    return NULL;
}
