/* Handles, status codes and element types: the vocabulary of every other header.
 *
 * These rules hold for every function unless its comment says otherwise.
 * - It may be called from any thread, at the same time as any other.
 * - A handle is released exactly once, in any order, on any thread. After that it is stale, and
 *   using or releasing it gives FR_ERROR_STALE_HANDLE. Objects keep what they depend on alive.
 * - A release never waits for a device and never calls into the host, so finalizers may call it.
 *   A close also ends what the object holds for others: a scope's handles, or a port's callbacks.
 * - Every handle that a function gives is the caller's. A scope owns the arrays made through it.
 *   A handle that is an argument stays the caller's.
 * - Pointer arguments are borrowed for the call only.
 * - A struct that starts with `struct_size` may grow; set that field to the struct's sizeof.
 * - Arguments come in this order: the scope, the operands, amounts, axes, flags, and results. A
 *   count follows the list, or the lists, that it counts.
 * - After a failure, results that are numbers or handles are defined; info structs are untouched.
 */
#ifndef FERRULE_TYPES_H
#define FERRULE_TYPES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FR_VERSION_MAJOR 0
#define FR_VERSION_MINOR 1
#define FR_VERSION_PATCH 0

#if defined(__GNUC__)
#define FR_API __attribute__((visibility("default")))
#else
#define FR_API
#endif

/* clang-format off */
#ifdef __cplusplus
#define FR_BEGIN_DECLS extern "C" {
#define FR_END_DECLS }
#define FR_LITERAL(type) type
#else
#define FR_BEGIN_DECLS
#define FR_END_DECLS
#define FR_LITERAL(type) (type)
#endif

FR_BEGIN_DECLS

typedef struct fr_device { uint64_t id; } fr_device;
typedef struct fr_stream { uint64_t id; } fr_stream;
typedef struct fr_scope { uint64_t id; } fr_scope;
typedef struct fr_array { uint64_t id; } fr_array;
typedef struct fr_event { uint64_t id; } fr_event;
/* clang-format on */

/* Ends the life of something that the host has handed over. */
typedef void (*fr_destructor)(void *context);

#define FR_MAX_RANK 32

/* A borrowed list of integers: a shape, or axes. Negative axes count from the last. */
typedef struct fr_ints {
    const int64_t *items;
    int64_t count;
} fr_ints;

/* FR_INTS(2, 3) is such a list, which lasts until the end of its block. In C++ that holds for an
 * `auto` variable; made into an fr_ints at once, it lasts until the end of its statement. */
/* clang-format off */
#ifdef __cplusplus
extern "C++" {
template <size_t count> struct fr_impl_ints {
    int64_t items[count];
    operator fr_ints() const { return fr_ints{items, count}; }
};
template <class... T> fr_impl_ints<sizeof...(T)> fr_impl_make_ints(T... items)
{
    return {{static_cast<int64_t>(items)...}};
}
}
#define FR_INTS(...) fr_impl_make_ints(__VA_ARGS__)
#else
#define FR_INTS(...) ((fr_ints){(const int64_t[]){__VA_ARGS__}, \
                                sizeof((const int64_t[]){__VA_ARGS__}) / sizeof(int64_t)})
#endif
/* clang-format on */
#define FR_SHAPE(...) FR_INTS(__VA_ARGS__)
#define FR_AXES(...) FR_INTS(__VA_ARGS__)
#define FR_SCALAR_SHAPE (FR_LITERAL(fr_ints){NULL, 0})
#define FR_ALL_AXES (FR_LITERAL(fr_ints){NULL, -1})

typedef enum fr_status {
    FR_OK = 0,
    FR_ERROR_ARGUMENT = 1,       /* A NULL pointer, or a value that makes no sense. */
    FR_ERROR_SHAPE = 2,          /* Shapes do not fit together. */
    FR_ERROR_TYPE = 3,           /* The operation does not take this element type. */
    FR_ERROR_AXIS = 4,           /* An axis is out of range or repeated. */
    FR_ERROR_INDEX = 5,          /* An index is out of range. */
    FR_ERROR_STALE_HANDLE = 6,   /* The handle was released, or never was one of this kind. */
    FR_ERROR_NO_MEMORY = 7,      /* Host or device memory, or the limit set on it, ran out. */
    FR_ERROR_LIMIT = 8,          /* The input is past a documented limit. */
    FR_ERROR_UNSUPPORTED = 9,    /* The device lacks a feature. */
    FR_ERROR_UNAVAILABLE = 10,   /* A device, driver or library is missing. */
    FR_ERROR_MIXED_DEVICES = 11, /* Operands live on different devices. */
    FR_ERROR_COMPILE = 12,       /* The device's compiler refused a kernel. */
    FR_ERROR_DEVICE = 13,        /* A launch or copy failed; the device still works. */
    FR_ERROR_DEVICE_LOST = 14,   /* Everything on the device is gone. */
    FR_ERROR_FORKED = 15,        /* A GPU cannot be used in the child of a fork. */
    FR_ERROR_IO = 16,            /* A file could not be read or written. */
    FR_ERROR_FORMAT = 17,        /* A file's contents are damaged or of the wrong kind. */
    FR_ERROR_INTERNAL = 18,      /* A bug in Ferrule. */
    FR_ERROR_NUMERIC = 19,       /* A matrix is singular, indefinite, or defeats an iteration. */
    FR_ERROR_INTERRUPTED = 20,   /* The host's check ended a wait; the work goes on. */
    FR_ERROR_OVERFLOW = 21,      /* An integer does not fit the type that it must have. */
    FR_ERROR_PLACEHOLDER = 22,   /* A value is needed that depends on a function's input. */
    FR_ERROR_TIMEOUT = 23,       /* A wait's time has passed; the work goes on. */
    FR_ERROR_CANCELLED = 24,     /* A user event was abandoned, or a port was closed. */
    FR_ERROR_BUSY = 25,          /* Something has not ended yet, or is still in use. */
    FR_ERROR_SOURCE = 26,        /* A custom kernel's source has a mistake. */
    FR_ERROR_KERNEL = 27,        /* A custom kernel broke a rule of the language as it ran. */
    FR_ERROR_NO_DERIVATIVE = 28, /* A gradient must pass through an operation that has none. */
    FR_ERROR_COLLECTIVE = 29,    /* The ranks disagree, or one of them has failed or left. */
    FR_STATUS_FORCE_32 = 0x7fffffff
} fr_status;

typedef enum fr_dtype {
    FR_DTYPE_DEFAULT = 0, /* Let the operation choose, where its comment allows that. */
    FR_BOOL = 1,          /* One byte; any value but zero is true. */
    FR_INT8 = 2,
    FR_INT16 = 3,
    FR_INT32 = 4,
    FR_INT64 = 5,
    FR_UINT8 = 6,
    FR_UINT16 = 7,
    FR_UINT32 = 8,
    FR_UINT64 = 9,
    FR_FLOAT16 = 10,
    FR_BFLOAT16 = 11,
    FR_FLOAT32 = 12,
    FR_FLOAT64 = 13,
    FR_COMPLEX64 = 14,
    FR_COMPLEX128 = 15,
    FR_DTYPE_FORCE_32 = 0x7fffffff
} fr_dtype;

/* The loaded library's version, such as "0.1.0". Static storage. */
FR_API const char *fr_version(void);

/* The constant's name, such as "FR_ERROR_SHAPE". Static storage. */
FR_API const char *fr_status_name(fr_status status);

/* The message of the last failure on this thread, or "". It stays valid until the thread's next
 * call into Ferrule. Hosts whose tasks change thread use fr_array_error instead. */
FR_API const char *fr_last_error(void);

/* NumPy's name for the type, such as "float32"; "invalid" for no type. Static storage. */
FR_API const char *fr_dtype_name(fr_dtype dtype);

/* Bytes an element; 0 for no type. */
FR_API size_t fr_dtype_size(fr_dtype dtype);

FR_END_DECLS

#endif
