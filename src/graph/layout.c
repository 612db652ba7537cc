#include "graph/layout.h"

void fr__dense_strides(fr_ints shape, int64_t *strides)
{
    int64_t stride = 1;
    for (int64_t axis = shape.count - 1; axis >= 0; axis--) {
        strides[axis] = shape.items[axis] == 1 ? 0 : stride;
        stride *= shape.items[axis];
    }
}

bool fr__is_dense(fr_ints shape, const int64_t *strides)
{
    int64_t stride = 1;
    for (int64_t axis = shape.count - 1; axis >= 0; axis--) {
        if (shape.items[axis] != 1 && strides[axis] != stride) return false;
        stride *= shape.items[axis];
    }
    return true;
}

/* Works from the last axis, carving the new axes out of runs of evenly spaced elements. */
static bool reshape_strides(fr_ints shape, fr_ints old_shape, const int64_t *old_strides,
                            int64_t *strides)
{
    int64_t old_axis = old_shape.count - 1, run = 1, stride = 0;
    for (int64_t axis = shape.count - 1; axis >= 0; axis--) {
        int64_t extent = shape.items[axis];
        for (; run % extent != 0; old_axis--) {
            if (old_axis < 0) return false;
            if (old_shape.items[old_axis] == 1) continue;
            if (run == 1) stride = old_strides[old_axis];
            if (old_strides[old_axis] != stride * run) return false;
            run *= old_shape.items[old_axis];
        }
        strides[axis] = extent == 1 ? 0 : stride;
        stride *= extent;
        run /= extent;
    }
    return true;
}

static void window_strides(fr_ints shape, fr_sliding sliding, const int64_t *old_strides,
                           int64_t *strides)
{
    int64_t last = shape.count - 1, along = old_strides[sliding.axis];
    memcpy(strides, old_strides, (size_t)last * sizeof *strides);
    strides[sliding.axis] = shape.items[sliding.axis] == 1 ? 0 : along * sliding.step;
    strides[last] = shape.items[last] == 1 ? 0 : along * sliding.dilation;
}

bool fr__view_strides(fr_node_kind kind, fr_ints shape, const int64_t *attributes,
                      fr_ints input_shape, const int64_t *input_strides, int64_t *strides)
{
    if (kind == FR_NODE_RESHAPE) return reshape_strides(shape, input_shape, input_strides, strides);
    if (kind == FR_NODE_WINDOW) {
        window_strides(shape, fr__sliding_of(attributes), input_strides, strides);
        return true;
    }
    int64_t added = shape.count - input_shape.count;
    for (int64_t axis = 0; axis < shape.count; axis++) {
        if (shape.items[axis] == 1 || axis < added)
            strides[axis] = 0;
        else if (kind == FR_NODE_PERMUTE)
            strides[axis] = input_strides[attributes[axis]];
        else if (kind == FR_NODE_SLICE)
            strides[axis] = input_strides[axis] * attributes[axis];
        else
            strides[axis] = input_strides[axis - added];
    }
    return true;
}
