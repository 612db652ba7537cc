/* DLPack. Each deleter runs once, whatever fails. */
#include "inputs.h"
#include "support/buffers.h"
#include "support/tensors.h"

#include <string.h>

static void check_deleted_once(fr_scope s, const test_tensor *t)
{
    CHECK_OK(fr_scope_close(s));
    SUCCEEDS(fr_stream_synchronize(FR_DEFAULT_STREAM));
    test_collect_all();
    CHECK(t->deletions == 1);
}

/* Lends the values backward, and exports the array, which takes a copy. */
static void exchange(size_t skew, fr_copying copy)
{
    static const int32_t values[] = {1, 2, 3};
    _Alignas(16) char room[sizeof values + 1];
    test_tensor t;
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    test_lend(&t, memcpy(room + skew, values, sizeof values), TEST_INT32, FR_SHAPE(3), FR_INTS(-1));
    t.managed.tensor.byte_offset = 8;
    struct DLManagedTensorVersioned *tensor;
    bool is_exported =
        SUCCEEDS(fr_to_dlpack(test_import(s, &t, TEST_OPTIONS(.copy = copy)), NULL, &tensor));
    fr_dlpack_versioned *managed = (void *)tensor;
    CHECK(is_exported ? memcmp(managed->tensor.data, (int32_t[]){3, 2, 1}, 12) == 0 : !managed);
    test_delete(managed);
    check_deleted_once(s, &t);
}

SCENARIO(dlpack_of_the_host, CPU)
{
    for (size_t skew = 0; skew < 2; skew++) {
        exchange(skew, FR_COPY_IF_NEEDED);
        exchange(skew, FR_COPY_ALWAYS);
    }
}

/* From the host to the device, out and in again there, and back to the host in the legacy form. */
SCENARIO(dlpack_round_trip, ANY)
{
    static int32_t values[] = {1, 2, 3};
    fr_dlpack_device device;
    if (!SUCCEEDS(fr_dlpack_get_device(FR_DEFAULT_DEVICE, &device))) return;
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    test_tensor t;
    test_lend(&t, values, TEST_INT32, FR_SHAPE(3), FR_SCALAR_SHAPE);
    fr_array x = fr_add(s, test_import(s, &t, TEST_OPTIONS(.device = device)), fr_int(s, 1));
    const fr_dlpack_options *ordered = TEST_OPTIONS(.stream = sweep_backend() == CUDA);
    struct DLManagedTensorVersioned *tensor;
    struct DLManagedTensor *legacy;
    if (SUCCEEDS(fr_to_dlpack(x, ordered, &tensor)) &&
        SUCCEEDS(fr_to_dlpack_legacy(fr_from_dlpack(s, tensor, ordered),
                                     TEST_OPTIONS(.device = {FR_DLPACK_CPU, 0}), &legacy)))
        GIVES(fr_from_dlpack_legacy(s, legacy, NULL), 2, 3, 4);
    check_deleted_once(s, &t);
}
