/* Fourier transforms as generated kernels: fft.c chains the steps, and lower_fft.c writes them. */
#ifndef FR_SCHEDULE_ROUTINES_FFT_H
#define FR_SCHEDULE_ROUTINES_FFT_H

#include "schedule/scheduler.h"

/* Dense rows of complex numbers in the memory of a term. Places count real numbers. */
typedef struct {
    fr_term *term;
    int64_t count, length;
    int64_t step;     /* From one number to the next. */
    int64_t parts[2]; /* Of the first number. A part at FR_NONE is read as 0, and not written. */
} fr_fft_rows;

/* A step reads rows x and writes rows y. The chirp c[k] is exp(-pi i k^2 / n). */
typedef enum {
    FR_STEP_PASS,      /* Joins transforms of length n, `radix` at a time, in Stockham's order. */
    FR_STEP_CHIRP,     /* y[k] = x[k] c[k] below n, then zeros. */
    FR_STEP_FILTER,    /* y[k] = y[-k] = conj(c[k]) / length below n, with zeros between. No x. */
    FR_STEP_PRODUCT,   /* y[k] = x[k] filter[k]. */
    FR_STEP_UNPACK,    /* Half the spectrum of n reals, from that of their pairs as numbers. */
    FR_STEP_PACK,      /* The reverse, times 2. */
    FR_STEP_HERMITIAN, /* The spectrum of n reals, cut or completed to the length of y. */
} fr_fft_step_kind;

typedef struct {
    fr_fft_step_kind kind;
    int64_t n;
    fr_fft_rows x, y, filter;
    int radix;
} fr_fft_step;

/* Rewrites a routine's term into steps. */
void fr__generate_fft(fr_scheduler *s, fr_term *term, const fr_routine *routine);

/* For a term whose settings are a step. */
void fr__lower_fft_step(fr_scheduler *s, const fr_term *term, fr_step *step, fr_ir *ir);

#endif
