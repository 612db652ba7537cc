/* ferrule-bench: what Ferrule costs a host in C. compare.py times whole programs. */
#include "completion.h"
#include "measure.h"
#include "overhead.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
    "usage: ferrule-bench [--quick] [recording] [evaluation] [completion]\n"
    "\n"
    "Times the named parts, or all, on the device that FERRULE_DEVICE names.\n"
    "  --quick  few repeats: a test, not a measurement\n";

typedef struct {
    bool quick, recording, evaluation, completion;
} options;

static options parse_options(int argc, char **argv)
{
    options o = {0};
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "--quick") == 0) {
            o.quick = true;
        } else if (strcmp(argv[i], "recording") == 0) {
            o.recording = true;
        } else if (strcmp(argv[i], "evaluation") == 0) {
            o.evaluation = true;
        } else if (strcmp(argv[i], "completion") == 0) {
            o.completion = true;
        } else if (strcmp(argv[i], "--help") == 0) {
            fputs(usage, stdout);
            exit(EXIT_SUCCESS);
        } else {
            fprintf(stderr, "ferrule-bench: '%s' is neither an option nor a part\n%s", argv[i],
                    usage);
            exit(2);
        }
    }
    if (!o.recording && !o.evaluation && !o.completion)
        o.recording = o.evaluation = o.completion = true;
    return o;
}

/* -1 for another back end's device. */
static int cuda_ordinal(const fr_device_info *device)
{
    return strncmp(device->name, "cuda:", 5) == 0 ? (int)strtol(device->name + 5, NULL, 10) : -1;
}

int main(int argc, char **argv)
{
    setvbuf(stdout, NULL, _IOLBF, 0);
    options o = parse_options(argc, argv);
    fr_device_info device = {.struct_size = sizeof device};
    require(fr_device_get_info(FR_DEFAULT_DEVICE, &device));
    printf("Ferrule %s on %s (%s)\n", fr_version(), device.name, device.description);
    if (o.recording) report_recording(o.quick);
    if (o.evaluation) report_evaluation(cuda_ordinal(&device), o.quick);
    if (o.completion) report_completion(o.quick);
    return EXIT_SUCCESS;
}
