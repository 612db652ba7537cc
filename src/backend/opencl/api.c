#include "backend/opencl/api.h"

#include "base/library.h"

fr_cl_api fr__cl;
const char *fr__cl_preferred_library;

#define FR_SLOT(name, ...) {"cl" #name, offsetof(fr_cl_api, name)},
static const fr_symbol symbols[] = {FR_CL_CALLS(FR_SLOT)};
#undef FR_SLOT

/* Functions already in the process come first. They are what the host and CLBlast call, and a tool
 * such as Oclgrind puts its own there by preloading them. */
fr_error *fr__cl_load(void)
{
    static const char *const names[] = {"libOpenCL.so.1", "libOpenCL.so"};
    static bool is_loaded;
    if (is_loaded) return NULL;
    void *library = NULL;
    if (fr__cl_preferred_library && *fr__cl_preferred_library)
        fr__error_release(fr__library_open(&fr__cl_preferred_library, 1, &library));
    if (!library) library = fr__library_of_process();
    fr_error *error = NULL;
    if (!library || !fr__library_symbol(library, symbols[0].name))
        error = fr__library_open(names, FR_COUNT(names), &library);
    if (!error) error = fr__library_bind(library, symbols, FR_COUNT(symbols), &fr__cl);
    is_loaded = !error;
    if (is_loaded || error->status == FR_ERROR_NO_MEMORY) return error;
    fr_error *advice = fr__error(FR_ERROR_UNAVAILABLE,
                                 "no OpenCL 1.2 loader (%s); install ocl-icd-libopencl1 and a "
                                 "driver: your GPU vendor's, or pocl-opencl-icd for the processor",
                                 error->message);
    fr__error_release(error);
    return advice;
}

static const char *error_name(int32_t code)
{
#define FR_ROW(name, value) \
    case value: return "CL_" #name;
    switch (code) {
        FR_CL_ERRORS(FR_ROW)
    default: return "error";
    }
#undef FR_ROW
}

fr_error *fr__cl_check(int32_t code, const char *call, fr_status status)
{
    if (code == FR_CL_SUCCESS) return NULL;
    if (fr__cl_lacks_memory(code) && status != FR_ERROR_DEVICE_LOST) status = FR_ERROR_NO_MEMORY;
    /* A queue is retained while it is used, so it turns invalid only when a fault has killed its
     * context. And once a command has failed, OpenCL promises nothing more of that. */
    if (code == FR_CL_INVALID_COMMAND_QUEUE ||
        code == FR_CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        status = FR_ERROR_DEVICE_LOST;
    return fr__error(status, "%s failed with %s (%d)", call, error_name(code), code);
}
