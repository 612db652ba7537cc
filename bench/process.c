#include "process.h"

#include "measure.h"

#include <dirent.h>
#include <ftw.h>
#include <limits.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Only a sanitizer, which replaces the allocator, defines it. */
__attribute__((weak)) size_t
sanitized_bytes(void) __asm__("__sanitizer_get_current_allocated_bytes");

double cpu_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

void trim_heap(void)
{
    malloc_trim(0);
}

static FILE *open_to_read(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file) fail("cannot read %s", path);
    return file;
}

/* 0 if it is missing. */
static int64_t status_field(const char *name)
{
    FILE *file = open_to_read("/proc/self/status");
    int64_t value = 0;
    for (char line[256]; fgets(line, sizeof line, file);)
        if (strncmp(line, name, strlen(name)) == 0) value = strtoll(line + strlen(name), NULL, 10);
    fclose(file);
    return value;
}

int64_t resident_bytes(void)
{
    return 1024 * status_field("VmRSS:");
}

int64_t peak_resident_bytes(void)
{
    return 1024 * status_field("VmHWM:");
}

bool reset_peak_resident_bytes(void)
{
    FILE *file = fopen("/proc/self/clear_refs", "we");
    if (!file) return false;
    fputs("5", file);
    return fclose(file) == 0 && peak_resident_bytes() > 0;
}

bool has_sanitizer(void)
{
    return sanitized_bytes;
}

int64_t heap_bytes(void)
{
    if (has_sanitizer()) return (int64_t)sanitized_bytes();
#if __GLIBC_PREREQ(2, 33)
    struct mallinfo2 heap = mallinfo2();
#else
    struct mallinfo heap = mallinfo();
#endif
    return (int64_t)heap.uordblks + (int64_t)heap.hblkhd;
}

static int64_t entries_in(const char *path)
{
    DIR *folder = opendir(path);
    if (!folder) fail("cannot list %s", path);
    int64_t count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

int64_t thread_count(void)
{
    return entries_in("/proc/self/task");
}

int64_t descriptor_count(void)
{
    return entries_in("/proc/self/fd") - 1; /* The listing has one. */
}

int64_t mapping_count(void)
{
    FILE *file = open_to_read("/proc/self/maps");
    int64_t count = 0;
    for (int c; (c = fgetc(file)) != EOF;)
        count += c == '\n';
    fclose(file);
    return count;
}

static char scratch[PATH_MAX / 2];

static int remove_one(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status;
    (void)type;
    (void)place;
    return remove(path);
}

static void remove_scratch(void)
{
    enum { OPEN_FOLDERS = 8 };
    nftw(scratch, remove_one, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_folder(void)
{
    if (scratch[0]) return scratch;
    const char *parent = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/ferrule-bench-XXXXXX", parent ? parent : "/tmp");
    if (!mkdtemp(scratch) || atexit(remove_scratch) != 0)
        fail("cannot make the folder %s", scratch);
    return scratch;
}
