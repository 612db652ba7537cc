/* What a custom kernel's handle names, and its variants, each made ready for one device. */
#ifndef FR_RUNTIME_USER_KERNEL_H
#define FR_RUNTIME_USER_KERNEL_H

#include "lang/program.h"
#include "runtime/kernel.h"

typedef struct fr_user_kernel {
    atomic_long refs; /* Its handle, its variants, and calls that have dropped the handle lock. */
    fr_custom_program *program;
    fr_custom_program *_Atomic program_without_float64; /* NULL until a device needs it. */
    fr_source source;                                   /* For making that. */
    fr_arena arena;                                     /* Holds what the source points to. */

    /* Under the handle lock. */
    struct fr_user_variant *variants; /* The one used last comes first. */
    uint32_t most_chosen_items; /* Of a group that is chosen for it; 0 until one was too large. */
    bool is_closed;
} fr_user_kernel;

typedef struct fr_user_variant {
    atomic_long refs;
    fr_user_kernel *owner;
    struct fr_user_variant *next;
    fr_custom_variant *lowered;
    fr_kernel_state *kernel; /* It has the IR, and names the device. */
    uint64_t report_bytes;   /* 0 if it writes no report on this device. */
    bool may_loop;
    fr_variant_request request;
    uint64_t local_bytes[]; /* The request's. */
} fr_user_variant;

/* With one reference. It borrows nothing. Call under no lock. */
fr_error *fr__user_kernel_create(const fr_source *source, const char *name,
                                 fr_user_kernel **kernel);

static inline fr_user_kernel *fr__user_kernel_retain(fr_user_kernel *kernel)
{
    kernel->refs++;
    return kernel;
}

static inline fr_user_variant *fr__user_variant_retain(fr_user_variant *variant)
{
    variant->refs++;
    return variant;
}

/* Both accept NULL, and are safe under any lock. */
void fr__user_kernel_release(fr_user_kernel *kernel);
void fr__user_variant_release(fr_user_variant *variant);

/* Under the handle lock, once its handle is closed: lets go of its variants, which hold it. */
void fr__user_kernel_close(fr_user_kernel *kernel);

/* The program that the device runs; NULL until fr__make_program_for, called under no lock, has
 * succeeded. */
const fr_custom_program *fr__program_for(const fr_user_kernel *kernel,
                                         const fr_device_state *device);
fr_error *fr__make_program_for(fr_user_kernel *kernel, const fr_device_state *device);

/* Lowers that program, and checks it against the device. Call under no lock. */
fr_error *fr__user_variant_create(fr_user_kernel *kernel, fr_device_state *device,
                                  const fr_variant_request *request, fr_user_variant **variant);

/* The kernel's bounded cache, under the handle lock. A found variant is borrowed. */
fr_user_variant *fr__user_variant_find(fr_user_kernel *kernel, const fr_device_state *device,
                                       const fr_variant_request *request);
void fr__user_variant_keep(fr_user_variant *variant);

static inline const fr_custom_program *fr__program_of(const fr_user_variant *variant)
{
    return variant->lowered->program;
}

/* Whether a kernel can be given memory from some way into a block. */
static inline bool fr__has_addresses(const fr_device_state *device)
{
    return !device->backend->sharing || device->backend->sharing->locate;
}

#endif
