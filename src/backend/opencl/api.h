/* The part of OpenCL 1.2 that Ferrule uses. A test checks these lists against the real header. */
#ifndef FR_BACKEND_OPENCL_API_H
#define FR_BACKEND_OPENCL_API_H

#include "base/error.h"

typedef struct _cl_platform_id *fr_cl_platform;
typedef struct _cl_device_id *fr_cl_device;
typedef struct _cl_context *fr_cl_context;
typedef struct _cl_command_queue *fr_cl_queue;
typedef struct _cl_mem *fr_cl_mem;
typedef struct _cl_program *fr_cl_program;
typedef struct _cl_kernel *fr_cl_kernel;
typedef struct _cl_event *fr_cl_event;

#define FR_CL_ERRORS(X)                               \
    X(DEVICE_NOT_FOUND, -1)                           \
    X(DEVICE_NOT_AVAILABLE, -2)                       \
    X(COMPILER_NOT_AVAILABLE, -3)                     \
    X(MEM_OBJECT_ALLOCATION_FAILURE, -4)              \
    X(OUT_OF_RESOURCES, -5)                           \
    X(OUT_OF_HOST_MEMORY, -6)                         \
    X(BUILD_PROGRAM_FAILURE, -11)                     \
    X(EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST, -14) \
    X(INVALID_VALUE, -30)                             \
    X(INVALID_DEVICE, -33)                            \
    X(INVALID_CONTEXT, -34)                           \
    X(INVALID_COMMAND_QUEUE, -36)                     \
    X(INVALID_MEM_OBJECT, -38)                        \
    X(INVALID_BINARY, -42)                            \
    X(INVALID_BUILD_OPTIONS, -43)                     \
    X(INVALID_PROGRAM_EXECUTABLE, -45)                \
    X(INVALID_KERNEL_NAME, -46)                       \
    X(INVALID_ARG_INDEX, -49)                         \
    X(INVALID_ARG_SIZE, -51)                          \
    X(INVALID_KERNEL_ARGS, -52)                       \
    X(INVALID_WORK_GROUP_SIZE, -54)                   \
    X(INVALID_OPERATION, -59)                         \
    X(INVALID_BUFFER_SIZE, -61)                       \
    X(INVALID_GLOBAL_WORK_SIZE, -63)                  \
    X(PLATFORM_NOT_FOUND_KHR, -1001)

#define FR_CL_CONSTANTS(X)                         \
    X(SUCCESS, 0)                                  \
    X(RUNNING, 1)                                  \
    X(COMPLETE, 0)                                 \
    X(PLATFORM_VERSION, 0x0901)                    \
    X(PLATFORM_NAME, 0x0902)                       \
    X(DEVICE_TYPE_CPU, 1 << 1)                     \
    X(DEVICE_TYPE_GPU, 1 << 2)                     \
    X(DEVICE_TYPE_ACCELERATOR, 1 << 3)             \
    X(DEVICE_TYPE, 0x1000)                         \
    X(DEVICE_MAX_COMPUTE_UNITS, 0x1002)            \
    X(DEVICE_MAX_WORK_GROUP_SIZE, 0x1004)          \
    X(DEVICE_MAX_WORK_ITEM_SIZES, 0x1005)          \
    X(DEVICE_MAX_MEM_ALLOC_SIZE, 0x1010)           \
    X(DEVICE_MAX_PARAMETER_SIZE, 0x1017)           \
    X(DEVICE_SINGLE_FP_CONFIG, 0x101B)             \
    X(DEVICE_GLOBAL_MEM_SIZE, 0x101F)              \
    X(DEVICE_MAX_CONSTANT_BUFFER_SIZE, 0x1020)     \
    X(DEVICE_LOCAL_MEM_SIZE, 0x1023)               \
    X(DEVICE_AVAILABLE, 0x1027)                    \
    X(DEVICE_COMPILER_AVAILABLE, 0x1028)           \
    X(DEVICE_NAME, 0x102B)                         \
    X(DRIVER_VERSION, 0x102D)                      \
    X(DEVICE_VERSION, 0x102F)                      \
    X(DEVICE_EXTENSIONS, 0x1030)                   \
    X(DEVICE_PLATFORM, 0x1031)                     \
    X(DEVICE_HOST_UNIFIED_MEMORY, 0x1035)          \
    X(DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, 0x4000)  \
    X(FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, 1 << 7)    \
    X(CONTEXT_PLATFORM, 0x1084)                    \
    X(QUEUE_CONTEXT, 0x1090)                       \
    X(QUEUE_DEVICE, 0x1091)                        \
    X(QUEUE_REFERENCE_COUNT, 0x1092)               \
    X(QUEUE_PROPERTIES, 0x1093)                    \
    X(QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 1 << 0) \
    X(QUEUE_PROFILING_ENABLE, 1 << 1)              \
    X(PROFILING_COMMAND_END, 0x1283)               \
    X(MEM_READ_WRITE, 1 << 0)                      \
    X(MEM_WRITE_ONLY, 1 << 1)                      \
    X(MEM_READ_ONLY, 1 << 2)                       \
    X(MEM_USE_HOST_PTR, 1 << 3)                    \
    X(MEM_ALLOC_HOST_PTR, 1 << 4)                  \
    X(MAP_READ, 1 << 0)                            \
    X(MAP_WRITE, 1 << 1)                           \
    X(MEM_OBJECT_BUFFER, 0x10F0)                   \
    X(MEM_TYPE, 0x1100)                            \
    X(MEM_FLAGS, 0x1101)                           \
    X(MEM_SIZE, 0x1102)                            \
    X(MEM_HOST_PTR, 0x1103)                        \
    X(MEM_CONTEXT, 0x1106)                         \
    X(PROGRAM_BINARY_SIZES, 0x1165)                \
    X(PROGRAM_BINARIES, 0x1166)                    \
    X(PROGRAM_NUM_DEVICES, 0x1162)                 \
    X(PROGRAM_DEVICES, 0x1163)                     \
    X(PROGRAM_BUILD_LOG, 0x1183)                   \
    X(KERNEL_NUM_ARGS, 0x1191)                     \
    X(KERNEL_ARG_ADDRESS_QUALIFIER, 0x1196)        \
    X(KERNEL_ARG_ADDRESS_GLOBAL, 0x119B)           \
    X(KERNEL_ARG_ADDRESS_LOCAL, 0x119C)            \
    X(KERNEL_ARG_ADDRESS_CONSTANT, 0x119D)         \
    X(KERNEL_ARG_ADDRESS_PRIVATE, 0x119E)          \
    X(KERNEL_LOCAL_MEM_SIZE, 0x11B2)               \
    X(EVENT_COMMAND_EXECUTION_STATUS, 0x11D3)

#define FR_ROW(name, value) FR_CL_##name = (value),
enum { FR_CL_ERRORS(FR_ROW) FR_CL_CONSTANTS(FR_ROW) };
#undef FR_ROW

/* How the parameters of every query, and of every command, end. */
#define FR_CL_ANSWER uint32_t, size_t, void *, size_t *
#define FR_CL_EVENTS uint32_t, const fr_cl_event *, fr_cl_event *
/* Two origins, a region, and each side's pitches of rows and of slices. */
#define FR_CL_RECTANGLES \
    const size_t *, const size_t *, const size_t *, size_t, size_t, size_t, size_t

/* name, result, parameters */
#define FR_CL_CALLS(X)                                                                             \
    X(GetPlatformIDs, int32_t, uint32_t, fr_cl_platform *, uint32_t *)                             \
    X(GetPlatformInfo, int32_t, fr_cl_platform, FR_CL_ANSWER)                                      \
    X(GetDeviceIDs, int32_t, fr_cl_platform, uint64_t, uint32_t, fr_cl_device *, uint32_t *)       \
    X(GetDeviceInfo, int32_t, fr_cl_device, FR_CL_ANSWER)                                          \
    X(CreateContext, fr_cl_context, const intptr_t *, uint32_t, const fr_cl_device *,              \
      void (*)(const char *, const void *, size_t, void *), void *, int32_t *)                     \
    X(RetainContext, int32_t, fr_cl_context)                                                       \
    X(ReleaseContext, int32_t, fr_cl_context)                                                      \
    X(CreateCommandQueue, fr_cl_queue, fr_cl_context, fr_cl_device, uint64_t, int32_t *)           \
    X(GetCommandQueueInfo, int32_t, fr_cl_queue, FR_CL_ANSWER)                                     \
    X(RetainCommandQueue, int32_t, fr_cl_queue)                                                    \
    X(ReleaseCommandQueue, int32_t, fr_cl_queue)                                                   \
    X(CreateBuffer, fr_cl_mem, fr_cl_context, uint64_t, size_t, void *, int32_t *)                 \
    X(GetMemObjectInfo, int32_t, fr_cl_mem, FR_CL_ANSWER)                                          \
    X(RetainMemObject, int32_t, fr_cl_mem)                                                         \
    X(ReleaseMemObject, int32_t, fr_cl_mem)                                                        \
    X(CreateProgramWithSource, fr_cl_program, fr_cl_context, uint32_t, const char **,              \
      const size_t *, int32_t *)                                                                   \
    X(CreateProgramWithBinary, fr_cl_program, fr_cl_context, uint32_t, const fr_cl_device *,       \
      const size_t *, const unsigned char **, int32_t *, int32_t *)                                \
    X(BuildProgram, int32_t, fr_cl_program, uint32_t, const fr_cl_device *, const char *,          \
      void (*)(fr_cl_program, void *), void *)                                                     \
    X(GetProgramInfo, int32_t, fr_cl_program, FR_CL_ANSWER)                                        \
    X(GetProgramBuildInfo, int32_t, fr_cl_program, fr_cl_device, FR_CL_ANSWER)                     \
    X(ReleaseProgram, int32_t, fr_cl_program)                                                      \
    X(CreateKernel, fr_cl_kernel, fr_cl_program, const char *, int32_t *)                          \
    X(GetKernelInfo, int32_t, fr_cl_kernel, FR_CL_ANSWER)                                          \
    X(GetKernelArgInfo, int32_t, fr_cl_kernel, uint32_t, FR_CL_ANSWER)                             \
    X(GetKernelWorkGroupInfo, int32_t, fr_cl_kernel, fr_cl_device, FR_CL_ANSWER)                   \
    X(SetKernelArg, int32_t, fr_cl_kernel, uint32_t, size_t, const void *)                         \
    X(ReleaseKernel, int32_t, fr_cl_kernel)                                                        \
    X(EnqueueNDRangeKernel, int32_t, fr_cl_queue, fr_cl_kernel, uint32_t, const size_t *,          \
      const size_t *, const size_t *, FR_CL_EVENTS)                                                \
    X(EnqueueReadBuffer, int32_t, fr_cl_queue, fr_cl_mem, uint32_t, size_t, size_t, void *,        \
      FR_CL_EVENTS)                                                                                \
    X(EnqueueWriteBuffer, int32_t, fr_cl_queue, fr_cl_mem, uint32_t, size_t, size_t, const void *, \
      FR_CL_EVENTS)                                                                                \
    X(EnqueueFillBuffer, int32_t, fr_cl_queue, fr_cl_mem, const void *, size_t, size_t, size_t,    \
      FR_CL_EVENTS)                                                                                \
    X(EnqueueCopyBuffer, int32_t, fr_cl_queue, fr_cl_mem, fr_cl_mem, size_t, size_t, size_t,       \
      FR_CL_EVENTS)                                                                                \
    X(EnqueueCopyBufferRect, int32_t, fr_cl_queue, fr_cl_mem, fr_cl_mem, FR_CL_RECTANGLES,         \
      FR_CL_EVENTS)                                                                                \
    X(EnqueueReadBufferRect, int32_t, fr_cl_queue, fr_cl_mem, uint32_t, FR_CL_RECTANGLES, void *,  \
      FR_CL_EVENTS)                                                                                \
    X(EnqueueMapBuffer, void *, fr_cl_queue, fr_cl_mem, uint32_t, uint64_t, size_t, size_t,        \
      FR_CL_EVENTS, int32_t *)                                                                     \
    X(EnqueueUnmapMemObject, int32_t, fr_cl_queue, fr_cl_mem, void *, FR_CL_EVENTS)                \
    X(EnqueueBarrierWithWaitList, int32_t, fr_cl_queue, FR_CL_EVENTS)                              \
    X(EnqueueMarkerWithWaitList, int32_t, fr_cl_queue, FR_CL_EVENTS)                               \
    X(Flush, int32_t, fr_cl_queue)                                                                 \
    X(Finish, int32_t, fr_cl_queue)                                                                \
    X(WaitForEvents, int32_t, uint32_t, const fr_cl_event *)                                       \
    X(GetEventInfo, int32_t, fr_cl_event, FR_CL_ANSWER)                                            \
    X(GetEventProfilingInfo, int32_t, fr_cl_event, FR_CL_ANSWER)                                   \
    X(SetEventCallback, int32_t, fr_cl_event, int32_t, void (*)(fr_cl_event, int32_t, void *),     \
      void *)                                                                                      \
    X(ReleaseEvent, int32_t, fr_cl_event)

#define FR_SLOT(name, result, ...) result (*name)(__VA_ARGS__);
typedef struct {
    FR_CL_CALLS(FR_SLOT)
} fr_cl_api;
#undef FR_SLOT

extern fr_cl_api fr__cl;

/* NULL, or the path of a library for fr__cl_load to try first. */
extern const char *fr__cl_preferred_library;

/* Fills fr__cl, unless that is done, or says what to install. Not thread-safe. */
fr_error *fr__cl_load(void);

static inline bool fr__cl_lacks_memory(int32_t code)
{
    return code == FR_CL_MEM_OBJECT_ALLOCATION_FAILURE || code == FR_CL_OUT_OF_HOST_MEMORY;
}

/* NULL for success. Otherwise an error that names `call` and the code, with the status that the
 * code implies (memory ran out, the device is gone), or else `status`.
 * FR_ERROR_DEVICE_LOST stays. */
fr_error *fr__cl_check(int32_t code, const char *call, fr_status status);

#endif
