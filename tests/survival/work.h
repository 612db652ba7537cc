/* Work for hosts to do. Each piece gives the first error that it meets, and fails the test if the
 * library reports success and gives a wrong value. It releases what it made, except for arrays. */
#ifndef FR_TESTS_SURVIVAL_WORK_H
#define FR_TESTS_SURVIVAL_WORK_H

#include "support/arrays.h"
#include "support/events.h"

enum { FEW = 1024, MANY = 1 << 20 };

/* False on a driver whose kernels do nothing. */
bool has_values(void);

/* Whether FERRULE_DEVICE names this back end. It does not use the library. */
bool runs_on(const char *backend);

/* Whether to run what costs a vendor's compiler several more kernels. */
bool affords_kernels(void);

/* 0, 1, 2, ... as stored float32, and those times 1.25. Most tests need only that one kernel. */
fr_array counting(fr_scope s, int count);
fr_array scaled(fr_scope s, fr_array x);
fr_status read_multiples(fr_array x, int count, float factor);

/* Makes, scales and reads an array. */
fr_status compute(fr_scope s, int count);

/* The same in a scope of its own, which must succeed. A NULL name is the default device. */
bool computes_on(const char *device, int count);

/* Makes, launches and reads a custom kernel, which multiplies by `factor`. */
fr_status compute_custom(fr_scope s, int factor);

enum { NPY, NPZ, COMPRESSED_NPZ, SAFETENSORS, FORMAT_COUNT };
extern const char *const format_paths[FORMAT_COUNT];

/* One array, at that path in the working folder. */
fr_status save_as(int format, fr_array x);
fr_array load_as(fr_scope s, int format);

/* Uses every part of the library, with files in the working folder. Fails the test unless each
 * part succeeds, or gives an error that `is_excused`, which may be NULL. Gives how many did that.
 */
int tour(bool (*is_excused)(fr_status status));

#define TRY(call)                             \
    do {                                      \
        fr_status status_ = (call);           \
        if (status_ != FR_OK) return status_; \
    } while (0)

#endif
