#include "base/library.h"

#include "base/lifecycle.h"
#include "base/memory.h"
#include "base/thread.h"

#include <dlfcn.h>
#include <errno.h>
#include <ferrule/device.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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

/* The loader gives its cause only as words. */
static bool tells_of_shortage(const char *reason)
{
    static const int causes[] = {EMFILE, ENFILE, ENOMEM};
    for (size_t i = 0; i < FR_COUNT(causes); i++)
        if (strstr(reason, strerror(causes[i]))) return true;
    return false;
}

/* Fails only for a shortage. Otherwise, why the file did not load goes to `absence`, unless NULL.
 */
static fr_error *try_file(const char *path, void **library, fr_error **absence)
{
    FR_TRY(fr__begin_loading());
    *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    fr__end_loading(*library);
    const char *reason = *library ? NULL : dlerror();
    if (reason && tells_of_shortage(reason)) return fr__error(FR_ERROR_NO_MEMORY, "%s", reason);
    if (reason && absence && !*absence) *absence = fr__error(FR_ERROR_UNAVAILABLE, "%s", reason);
    return NULL;
}

static fr_error *try_added_folders(const char *const *names, size_t count, void **library)
{
    for (const added_folder *folder = added_folders; folder && !*library; folder = folder->next) {
        for (size_t i = 0; i < count && !*library; i++) {
            char path[PATH_MAX];
            int length = snprintf(path, sizeof path, "%s/%s", folder->path, names[i]);
            if (!strchr(names[i], '/') && length < (int)sizeof path)
                FR_TRY(try_file(path, library, NULL));
        }
    }
    return NULL;
}

fr_error *fr__library_open(const char *const *names, size_t count, void **library)
{
    *library = NULL;
    fr_error *absence = NULL, *shortage = try_added_folders(names, count, library);
    for (size_t i = 0; i < count && !*library && !shortage; i++)
        shortage = try_file(names[i], library, &absence);
    if (!*library && !shortage) return absence ? absence : fr__static_error(FR_ERROR_UNAVAILABLE);
    fr__error_release(absence);
    return shortage;
}

enum { UNTRIED = 0, SETTLED = -1 };

/* There is no lock for a fork to leave held: a child takes over from a thread that it lacks. */
fr_error *fr__load_once(fr_loading *loading, fr_error *(*load)(void))
{
    for (int state; (state = loading->state) != SETTLED;) {
        int self = (int)getpid();
        if (state == self || !atomic_compare_exchange_strong(&loading->state, &state, self)) {
            fr__sleep_briefly();
            continue;
        }
        FR_DEFER_CANCELLATION;
        fr_error *error = load();
        bool may_pass = error && error->status == FR_ERROR_NO_MEMORY;
        if (!may_pass) loading->error = error;
        loading->state = may_pass ? UNTRIED : SETTLED;
        if (may_pass) return error;
    }
    return fr__error_retain(loading->error);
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
