#include "activity.h"

fr_device_info device = {.struct_size = sizeof device};
int64_t repertoire;

int64_t draw(uint64_t *random, int64_t count)
{
    *random = *random * 6364136223846793005u + 1442695040888963407u;
    return (int64_t)(*random >> 33) % count;
}

uint64_t draw_structure(host *h)
{
    return (uint64_t)draw(&h->random, repertoire ? repertoire : INT32_MAX);
}

/* Kernels specialise on extents up to 16, on alignment, and on a row's length to a power of two. */
void perform(host *h, void (*run)(host *h))
{
    h->rows = repertoire ? 65 + draw(&h->random, 64) : 2 + draw(&h->random, 40);
    h->columns = repertoire ? 36 + 4 * draw(&h->random, 7) : 2 + draw(&h->random, 70);
    h->scope = fr_scope_open(FR_DEFAULT_STREAM);
    run(h);
    require(fr_scope_close(h->scope));
}

fr_array matrix(host *h, float rest, float last)
{
    float values[MAX_ELEMENTS];
    int64_t count = h->rows * h->columns;
    for (int64_t i = 0; i < count; i++)
        values[i] = rest;
    values[count - 1] = last;
    return fr_from_host(op(h), values, (size_t)count * sizeof *values,
                        FR_SHAPE(h->rows, h->columns), FR_FLOAT32);
}

fr_array plus(host *h, fr_array x, double number)
{
    fr_array scalar = fr_float(op(h), number);
    return fr_add(op(h), x, scalar);
}

void check_last(const char *what, fr_array x, double wanted)
{
    float values[MAX_ELEMENTS];
    fr_array_info info = {.struct_size = sizeof info};
    require(fr_array_get_info(x, &info));
    if (info.size < 1 || info.size > MAX_ELEMENTS) fail("%s has %d elements", what, (int)info.size);
    require(fr_to_host(x, values, (size_t)info.size * sizeof *values));
    require_value(what, values[info.size - 1], wanted);
}

void spot_check(host *h, const char *what, fr_array x, double wanted)
{
    if (draw(&h->random, 4) == 0)
        check_last(what, x, wanted);
    else
        require(fr_async_eval(&x, 1));
}
