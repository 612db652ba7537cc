/* Windows that slide along an array's last axes. As in graph/builder.h, failure is sticky. */
#ifndef FR_OPS_WINDOW_H
#define FR_OPS_WINDOW_H

#include "graph/builder.h"

enum { FR_MAX_WINDOW_RANK = 3 };

typedef struct {
    int rank;
    int64_t taps[FR_MAX_WINDOW_RANK], stride[FR_MAX_WINDOW_RANK], dilation[FR_MAX_WINDOW_RANK];
    int64_t before[FR_MAX_WINDOW_RANK], after[FR_MAX_WINDOW_RANK];
} fr_windows;

/* Checks the caller's lists, as nn.h describes them. The default stride is 1. */
bool fr__resolve_windows(fr_builder *b, fr_ints taps, fr_ints stride, fr_ints padding,
                         fr_ints dilation, fr_windows *windows);

/* x's last axes count the windows, and as many more hold their taps. `margin` is what pads it. */
fr_node *fr__windows_of(fr_builder *b, fr_node *x, const fr_windows *windows, fr_node *margin);

/* The transpose of fr__window on an array of this shape: each element is the sum of its taps. */
fr_node *fr__overlap_add(fr_builder *b, fr_node *windows, fr_sliding sliding, fr_ints shape);

#endif
