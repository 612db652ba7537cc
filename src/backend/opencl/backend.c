/* The OpenCL back end, for devices of version 1.2 and later. */
#include "backend/opencl/opencl.h"
#include "backend/opencl/pocl.h"
#include "base/system.h"
#include "emit/emit.h"

static void emit(void *context, const fr_ir *ir, fr_text *source)
{
    const fr_opencl_context *c = context;
    fr__emit(&fr__opencl_c, ir, source);
    /* Its binary is for one shape of group, and the disk cache goes by the source. */
    if (c->is_pocl_processor && ir->form == FR_IR_NATIVE)
        fr__text_printf(source, "\n\n// %s\n", fr__pocl_form(ir->group_shape, false).text);
}

/* Where PoCL's source is its binary, all the work can be left to `load`. */
static fr_error *compile(void *context, const char *source, fr_text *binary)
{
    if (!fr__pocl_obstacle(context)) return fr__opencl_compile(context, source, binary);
    fr__text_append(binary, source, strlen(source));
    return binary->failed ? fr__no_memory() : NULL;
}

static const fr_component components[] = {
    {"OpenCL", fr__opencl_probe},
    {"CLBlast", fr__clblast_probe},
};

const fr_backend fr__opencl_backend = {
    .name = "opencl",
    .components = components,
    .component_count = FR_COUNT(components),
    .count_devices = fr__opencl_count_devices,
    /* Listing devices loads every driver, and a CPU's can take long, or even abort. */
    .may_have_gpu = fr__has_gpu_device_file,
    .is_gpu = fr__opencl_is_gpu,
    .open = fr__opencl_open,
    .listen = fr__opencl_listen,
    .open_queue = fr__opencl_open_queue,
    .allocate = fr__opencl_allocate,
    .free = fr__opencl_free,
    .write = fr__opencl_write,
    .read = fr__opencl_read,
    .copy_out = fr__opencl_copy_out,
    .zero = fr__opencl_zero,
    .emit = emit,
    .compile = compile,
    .compile_apart = fr__opencl_compile_apart,
    .load = fr__opencl_load,
    .unload = fr__opencl_unload,
    .launch = fr__opencl_launch,
    .flush = fr__opencl_flush,
    .synchronize = fr__opencl_synchronize,
    .timer = &fr__opencl_timer,
    .sharing = &fr__opencl_sharing,
    .can_multiply = fr__opencl_can_multiply,
    .multiply = fr__opencl_multiply,
};
