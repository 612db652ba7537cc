/* Fourier transforms on nodes. */
#ifndef FR_OPS_FFT_H
#define FR_OPS_FFT_H

#include "backend/fft.h"
#include "graph/builder.h"

/* Transforms the rows of x, which may be NULL, at length n; and moves them to `axis`. */
fr_node *fr__transform_rows(fr_builder *b, fr_node *x, fr_fft_variant variant, int64_t n, int axis);

#endif
