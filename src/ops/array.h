/* An array's properties, for functions that report errors under their own names. */
#ifndef FR_OPS_ARRAY_H
#define FR_OPS_ARRAY_H

#include "base/error.h"

#include <ferrule/array.h>

/* As fr_array_get_info, but an array that has failed late fails too. Call under no lock. */
fr_error *fr__describe_sound_array(const char *operation, fr_array array, fr_array_info *info);

#endif
