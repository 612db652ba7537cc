/* The devices that the loader lists, numbered across platforms in its order. */
#ifndef FR_BACKEND_OPENCL_LISTING_H
#define FR_BACKEND_OPENCL_LISTING_H

#include "backend/opencl/api.h"

typedef struct {
    fr_cl_platform platform;
    fr_cl_device device;
} fr_listed_device;

/* Loads the drivers, if need be. */
fr_error *fr__opencl_listed_device(int index, fr_listed_device *listed);

/* For a part of a device, which is not listed, the first of its platform. */
int fr__opencl_index_of(fr_listed_device wanted);

/* A simulator claims to be of every type. */
static inline bool fr__opencl_is_gpu_type(uint64_t type)
{
    return (type & FR_CL_DEVICE_TYPE_GPU) && !(type & FR_CL_DEVICE_TYPE_CPU);
}

/* In a platform's name. */
#define FR_POCL_NAME "Portable Computing Language"

#endif
