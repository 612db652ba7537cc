/* ferrule-soak: mixed work, for long, must leave the process no larger in its second half than in
 * its first, in which the caches fill. */
#include "activity.h"
#include "gauges.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: ferrule-soak [--operations N] [--repertoire N] [ACTIVITY]...\n"
    "\n"
    "Mixes the named activities, or all, on the device that FERRULE_DEVICE names, and fails if\n"
    "memory, handles, descriptors, mappings or threads grow.\n"
    "  --operations N  how many calls that make an array; ten million unless given\n"
    "  --repertoire N  how many different expressions there are, or 0 for no end of them;\n"
    "                  unless given, 0 on the CPU and 32 where kernels must be compiled\n"
    "\n"
    "The activities are:";

enum { MAX_ACTIVITIES = 32, ROWS = 10, READINGS_A_ROW = 20, COMPILED_REPERTOIRE = 32 };

typedef struct {
    const activity *items[MAX_ACTIVITIES];
    int count, weight;
} mix;

/* NULL names all. Gives whether there was one. */
static bool add_named(mix *m, const char *name)
{
    const activity *const lists[] = {computations, objects};
    int before = m->count;
    for (size_t i = 0; i < COUNT(lists); i++) {
        for (const activity *a = lists[i]; a->name && m->count < MAX_ACTIVITIES; a++) {
            if (name && strcmp(name, a->name) != 0) continue;
            m->items[m->count++] = a;
            m->weight += a->weight;
        }
    }
    return m->count > before;
}

__attribute__((noreturn)) static void refuse_arguments(void)
{
    mix all = {0};
    add_named(&all, NULL);
    fputs(usage, stderr);
    for (int i = 0; i < all.count; i++)
        fprintf(stderr, "%s%s", i % 8 ? " " : "\n  ", all.items[i]->name);
    fputc('\n', stderr);
    exit(2);
}

static int64_t number_from(const char *text)
{
    char *end = NULL;
    int64_t number = text ? strtoll(text, &end, 10) : -1;
    if (number < 0 || end == text || *end) refuse_arguments();
    return number;
}

static const activity *choose(const mix *m, host *h)
{
    int64_t place = draw(&h->random, m->weight);
    int i = 0;
    while ((place -= m->items[i]->weight) >= 0)
        i++;
    return m->items[i];
}

static bool stays_flat(const mix *m, int64_t operations)
{
    host h = {.random = 1};
    readings halves[2] = {0};
    print_heading();
    for (int row = 0, taken = 0; row < ROWS; row++) {
        readings r = {0};
        while (taken < (row + 1) * READINGS_A_ROW) {
            int64_t until = operations * ++taken / ROWS / READINGS_A_ROW;
            while (h.operations < until)
                perform(&h, choose(m, &h)->run);
            take_readings(&r);
        }
        print_readings(h.operations, &r);
        merge_readings(&halves[row >= ROWS / 2], &r);
    }
    return are_flat(&halves[0], &halves[1]);
}

static void require_nothing_left(void)
{
    require(fr_stream_synchronize(FR_DEFAULT_STREAM));
    require(fr_device_trim(FR_DEFAULT_DEVICE));
    fr_stats stats = {.struct_size = sizeof stats};
    require(fr_device_get_stats(FR_DEFAULT_DEVICE, &stats));
    if (stats.live_handles || stats.bytes_in_use || stats.bytes_cached)
        fail("%.0f handles and %.0f bytes of the device's are left", (double)stats.live_handles,
             (double)(stats.bytes_in_use + stats.bytes_cached));
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    mix m = {0};
    int64_t operations = 10000000;
    repertoire = -1;
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--operations") == 0)
            operations = number_from(argv[++i]);
        else if (strcmp(argv[i], "--repertoire") == 0)
            repertoire = number_from(argv[++i]);
        else if (!add_named(&m, argv[i]))
            refuse_arguments();
    }
    if (!m.count) add_named(&m, NULL);
    require(fr_device_get_info(FR_DEFAULT_DEVICE, &device));
    if (repertoire < 0) repertoire = strcmp(device.name, "cpu") == 0 ? 0 : COMPILED_REPERTOIRE;
    printf("Ferrule %s on %s (%s)\n", fr_version(), device.name, device.description);

    for (int i = 0; i < m.count; i++)
        if (m.items[i]->begin) m.items[i]->begin();
    bool is_flat = stays_flat(&m, operations);
    for (int i = 0; i < m.count; i++)
        if (m.items[i]->end) m.items[i]->end();
    require_nothing_left();
    if (!is_flat) fail("the process grew");
    return EXIT_SUCCESS;
}
