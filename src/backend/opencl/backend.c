/* The OpenCL back end, for devices of version 1.2 and later. */
#include "backend/opencl/opencl.h"
#include "backend/users_kernel.h"
#include "base/system.h"

static void emit(void *context, const fr_ir *ir, fr_text *source)
{
    (void)context;
    fr__emit(&fr__opencl_c, ir, source);
}

static fr_error *compile_apart(void *context, const fr_ir *ir, const char *source, fr_text *binary)
{
    const fr_opencl_context *c = context;
    fr_compile_job job = {
        {FR_VENDOR_OPENCL, c->listed_index, .is_native = ir->form == FR_IR_NATIVE},
        {[FR_JOB_IDENTITY] = c->identity,
         [FR_JOB_ENTRY] = fr__entry_name(ir),
         [FR_JOB_SOURCE] = source},
    };
    fr__launched_group(ir, job.numbers.group);
    return fr__helper_compile(&c->helper, job, binary);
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
    .compile = fr__opencl_compile,
    .compile_apart = compile_apart,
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
