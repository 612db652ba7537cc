#include "support/scratch.h"

#include <dirent.h>
#include <ftw.h>
#include <grp.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOBODY = 65534 };

static char root[256];
static pid_t owner; /* A forked child leaves its parent's files. */

static int remove_one(const char *path, const struct stat *facts, int kind, struct FTW *walk)
{
    (void)facts, (void)kind, (void)walk;
    remove(path);
    return 0;
}

static void remove_root(void)
{
    if (getpid() == owner) nftw(root, remove_one, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_enter(void)
{
    static char folder[sizeof root + 16];
    static int folders;
    if (!root[0]) {
        const char *parent = getenv("TMPDIR");
        snprintf(root, sizeof root, "%s/ferrule-test-XXXXXX",
                 parent && parent[0] == '/' ? parent : "/tmp");
        if (!mkdtemp(root) || chmod(root, 0711) != 0) abort();
        owner = getpid();
        atexit(remove_root);
    }
    snprintf(folder, sizeof folder, "%s/%d", root, folders++);
    if (mkdir(folder, 0755) != 0 || chdir(folder) != 0) abort();
    return folder;
}

bool scratch_write(const char *path, const void *bytes, size_t count)
{
    FILE *file = fopen(path, "wb");
    if (!file) return false;
    bool written = fwrite(bytes, 1, count, file) == count;
    return fclose(file) == 0 && written;
}

char *scratch_read(const char *path, size_t *count)
{
    struct stat facts;
    FILE *file = stat(path, &facts) == 0 ? fopen(path, "rb") : NULL;
    if (!file) return NULL;
    char *bytes = calloc((size_t)facts.st_size + 1, 1);
    if (bytes) *count = fread(bytes, 1, (size_t)facts.st_size, file);
    fclose(file);
    return bytes;
}

bool scratch_holds(const char *path, const char *text)
{
    size_t count = 0;
    char *bytes = scratch_read(path, &count);
    bool same = bytes && count == strlen(text) && strcmp(bytes, text) == 0;
    free(bytes);
    return same;
}

int scratch_count(const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing) return -1;
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(listing));)
        count += strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
    closedir(listing);
    return count;
}

static bool drop_privileges(void)
{
    return geteuid() != 0 || (chown(".", NOBODY, NOBODY) == 0 && setgroups(0, NULL) == 0 &&
                              setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
}

#ifdef __SANITIZE_ADDRESS__
/* The calling thread is among them. */
static int count_awake_threads(void)
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (const struct dirent *task; tasks && (task = readdir(tasks));) {
        char path[PATH_MAX], line[256] = "";
        snprintf(path, sizeof path, "/proc/self/task/%s/stat", task->d_name);
        FILE *file = task->d_name[0] == '.' ? NULL : fopen(path, "r");
        if (!file) continue;
        count += fgets(line, sizeof line, file) && !strstr(line, ") S ");
        fclose(file);
    }
    if (tasks) closedir(tasks);
    return count;
}

/* Unlike libc's allocator, GCC's ASan does not take its locks for a fork. A child hangs if another
 * thread was allocating just then. */
static void prepare_to_fork(void)
{
    for (int i = 0; i < 5000 && count_awake_threads() > 1; i++)
        usleep(1000);
}
#else
static void prepare_to_fork(void)
{
}
#endif

bool scratch_in_child(bool (*body)(void), bool unprivileged)
{
    prepare_to_fork();
    pid_t child = fork();
    if (child == 0) _exit((!unprivileged || drop_privileges()) && body() ? 0 : 1);
    int status = -1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}
