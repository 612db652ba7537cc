/* Devices, their memory and counters, and the drivers and libraries behind them. */
#ifndef FERRULE_DEVICE_H
#define FERRULE_DEVICE_H

#include <ferrule/types.h>

FR_BEGIN_DECLS

/* Stands for the default device in any call: the one that FERRULE_DEVICE names, or else the best
 * GPU that works, or else the CPU. It is chosen on first use and needs no release. */
#define FR_DEFAULT_DEVICE (FR_LITERAL(fr_device){0})

/* Opens "cpu", "cuda:N" or "opencl:N". Without a number, the back end's first GPU, or else its
 * first device. Handles opened for one device share its memory and default stream. */
FR_API fr_status fr_device_open(const char *name, fr_device *device);
FR_API fr_status fr_device_release(fr_device device);

/* Counts the devices of the back end "cpu", "cuda" or "opencl". Loads its driver. */
FR_API fr_status fr_device_count(const char *backend, size_t *count);

typedef struct fr_device_info {
    uint32_t struct_size;
    char name[32];         /* What fr_device_open takes, such as "cuda:0". */
    char description[128]; /* The maker's name for it. */
    bool is_gpu;
    bool has_float64;
    bool has_atomics64;
    uint32_t compute_units;
    uint32_t max_group_size;     /* The most work-items in a custom kernel's group. */
    uint32_t subgroup_size;      /* 0 where custom kernels' subgroups have to be emulated. */
    uint64_t local_memory_bytes; /* 0 where it is ordinary memory, as on the CPU. */
    uint64_t memory_bytes;
    uint64_t max_allocation_bytes;
} fr_device_info;

FR_API fr_status fr_device_get_info(fr_device device, fr_device_info *info);

typedef struct fr_stats {
    uint32_t struct_size;
    uint64_t kernels_launched; /* A vendor library's matrix product counts as one. */
    /* Not counting those found in a cache. The CPU counts a kernel once, as it is first
     * interpreted; building machine code for it later adds nothing. */
    uint64_t kernels_compiled;
    uint64_t plans_built;     /* Evaluations that missed the plan cache. */
    uint64_t temporary_bytes; /* Running total of memory that evaluations used for no array. */
    uint64_t live_handles;    /* In the whole process. */
    uint64_t bytes_in_use;
    uint64_t bytes_peak;   /* The most bytes_in_use has been since fr_device_reset_peak. */
    uint64_t bytes_cached; /* Free, and kept for reuse. */
} fr_stats;

FR_API fr_status fr_device_get_stats(fr_device device, fr_stats *stats);
FR_API fr_status fr_device_reset_peak(fr_device device);

/* Caps the memory that Ferrule holds on the device, in use and cached together. 0 removes the cap.
 * Existing arrays stay; work that would pass the cap gives FR_ERROR_NO_MEMORY. */
FR_API fr_status fr_device_set_memory_limit(fr_device device, uint64_t bytes);

/* Gives cached memory back to the driver, after waiting for the work that last used it. */
FR_API fr_status fr_device_trim(fr_device device);

/* Something that Ferrule loads on first use: a back end's driver, or a vendor library. */
typedef struct fr_component_info {
    uint32_t struct_size;
    char backend[16]; /* The back end that uses it. */
    char name[32];
    bool is_available;
    char detail[512]; /* Its version; or why it is unavailable, and what to install. */
} fr_component_info;

FR_API size_t fr_component_count(void);

/* Tries to load the component. Its absence is reported in `info`, and is not a failure. */
FR_API fr_status fr_component_get_info(size_t index, fr_component_info *info);

/* Has vendor libraries sought in this folder, an absolute path, before the loader's own path. It
 * affects only those not sought yet. Folders are tried in the order of adding. */
FR_API fr_status fr_add_library_folder(const char *folder);

FR_END_DECLS

#endif
