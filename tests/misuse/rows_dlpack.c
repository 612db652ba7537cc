/* DLPack. A tensor states no size, so its layout is honest unless Ferrule is bound to refuse it. */
#include "misuse/arguments.h"
#include "misuse/campaign.h"
#include "misuse/loans.h"

#include <stdlib.h>
#include <string.h>

static fr_dlpack_device draw_device(call *c)
{
    static const fr_dlpack_device absent[] = {{-1, 0},           {7, 0},
                                              {INT32_MAX, 0},    {FR_DLPACK_CUDA, INT32_MIN},
                                              {INT32_MIN, 1000}, {FR_DLPACK_CUDA, INT32_MAX}};
    fr_dlpack_device device = {FR_DLPACK_CPU, 0};
    if (BOOL) fr_dlpack_get_device(FR_DEFAULT_DEVICE, &device);
    if (!is_wild(c)) return device;
    flaw(c, "a device that does not exist");
    return PICK(absent);
}

/* A stream above 2 would be a pointer. */
static const fr_dlpack_options *draw_options(call *c)
{
    if (one_in(3)) return NULL;
    fr_dlpack_options options = {.copy = (fr_copying)ENUM(FR_COPY_IF_NEEDED, FR_COPY_NEVER)};
    if (one_in(3)) options.device = draw_device(c);
    if (one_in(3)) options.stream = is_wild(c) ? INT64_MIN / draw(1, 9) : draw(-2, 2);
    return OPTIONS(options);
}

static void spoil(call *c, fr_dlpack_tensor *t)
{
    static const int32_t ranks[] = {-1, INT32_MIN};
    static const fr_dlpack_dtype dtypes[] = {{FR_DLPACK_INT, 0, 1},    {FR_DLPACK_INT, 24, 1},
                                             {FR_DLPACK_FLOAT, 32, 0}, {FR_DLPACK_FLOAT, 32, 4},
                                             {FR_DLPACK_BOOL, 1, 1},   {255, 255, 1}};
    bool has_elements = test_shape_size((fr_ints){t->shape, t->ndim}) > 0;
    int way = (int)draw(0, 6);
    if (way == 0 && t->ndim)
        t->shape = NULL;
    else if (way == 1 && t->ndim)
        t->shape[0] = BOOL ? -draw(1, INT64_MAX) : draw(((int64_t)1 << 56) + 1, INT64_MAX);
    else if (way == 2 && has_elements)
        t->data = NULL;
    else if (way == 3 && has_elements)
        t->byte_offset = UINT64_MAX - (uint64_t)draw(0, 64);
    else if (way == 4 && has_elements && t->strides && t->ndim && t->shape[0] > 1)
        t->strides[0] = BOOL ? INT64_MIN : ((int64_t)1 << 57) + draw(0, 9);
    else if (way == 5)
        t->ndim = PICK(ranks);
    else
        t->dtype = PICK(dtypes);
    note(c, "spoilt in way %d", way);
    flaw(c, "a tensor that makes no sense");
}

/* Its shape, strides and elements are one block, which the loan frees. */
static fr_dlpack_tensor host_tensor(call *c, loan *l)
{
    static const fr_dlpack_dtype dtypes[] = {{FR_DLPACK_FLOAT, 32, 1},    {FR_DLPACK_INT, 64, 1},
                                             {FR_DLPACK_UINT, 8, 1},      {FR_DLPACK_BFLOAT, 16, 1},
                                             {FR_DLPACK_COMPLEX, 128, 1}, {FR_DLPACK_BOOL, 8, 1}};
    fr_ints shape = tame_shape(c), strides = integers(c, shape.count, -2, 3);
    fr_dlpack_dtype dtype = PICK(dtypes);
    bool is_strided = BOOL;
    int64_t size = dtype.bits / 8, below = 0, above = is_strided ? 1 : test_shape_size(shape);
    for (int64_t axis = 0; is_strided && axis < shape.count; axis++) {
        int64_t reach = shape.items[axis] ? (shape.items[axis] - 1) * strides.items[axis] : 0;
        *(reach < 0 ? &below : &above) += reach < 0 ? -reach : reach;
    }
    size_t list = (size_t)shape.count * sizeof(int64_t), skew = one_in(8);
    char *block = l->blocks[0] = calloc(2 * list + skew + (size_t)((below + above) * size) + 1, 1);
    fr_dlpack_tensor t = {block + 2 * list + skew,
                          {one_in(8) ? FR_DLPACK_CUDA_HOST : FR_DLPACK_CPU, 0},
                          (int32_t)shape.count,
                          dtype,
                          memcpy(block, shape.items, list),
                          is_strided ? memcpy(block + list, strides.items, list) : NULL,
                          (uint64_t)(below * size)};
    if (is_strided && t.ndim && !t.strides[0] && is_wild(c)) t.shape[0] = (int64_t)1 << draw(1, 40);
    note_list(c, (fr_ints){t.shape, t.ndim});
    if (is_wild(c)) spoil(c, &t);
    return t;
}

/* A tensor is one of Ferrule's own exports, or the host's. */

static void delete_versioned(struct DLManagedTensorVersioned *self)
{
    end_loan(((fr_dlpack_versioned *)self)->context);
}

static void delete_legacy(struct DLManagedTensor *self)
{
    end_loan(((fr_dlpack_legacy *)self)->context);
}

static struct DLManagedTensorVersioned *versioned_tensor(call *c)
{
    struct DLManagedTensorVersioned *exported;
    if (!or_null(c, c, 1)) return NULL;
    if (one_in(3) && fr_to_dlpack(subject(c)->array, NULL, &exported) == FR_OK) return exported;
    loan *l = new_loan(c);
    fr_dlpack_versioned *t = l->blocks[1] = malloc(sizeof *t);
    *t = (fr_dlpack_versioned){is_wild(c) ? (uint32_t)wild_integer() : 1,
                               (uint32_t)wild_integer(),
                               l,
                               delete_versioned,
                               (uint64_t)wild_integer(),
                               host_tensor(c, l)};
    if (t->major != 1) flaw(c, "another major version");
    return (void *)t;
}

static struct DLManagedTensor *legacy_tensor(call *c)
{
    struct DLManagedTensor *exported;
    if (!or_null(c, c, 1)) return NULL;
    if (one_in(3) && fr_to_dlpack_legacy(subject(c)->array, NULL, &exported) == FR_OK)
        return exported;
    loan *l = new_loan(c);
    fr_dlpack_legacy *t = l->blocks[1] = malloc(sizeof *t);
    *t = (fr_dlpack_legacy){host_tensor(c, l), l, delete_legacy};
    return (void *)t;
}

ROW(fr_from_dlpack, READS | OFTEN, SCOPE, versioned_tensor(c), draw_options(c))
ROW(fr_from_dlpack_legacy, READS, SCOPE, legacy_tensor(c), draw_options(c))

/* Reads the first element as a consumer would, so that ASan checks it. */
static void inspect(call *c, const fr_dlpack_tensor *t)
{
    EXPECT(t->ndim >= 0 && t->ndim <= FR_MAX_RANK && t->dtype.lanes == 1);
    bool has_elements = test_shape_size((fr_ints){t->shape, t->ndim}) > 0;
    EXPECT(!has_elements || t->data);
    if (has_elements && t->device.type == FR_DLPACK_CPU)
        borrowed_copy(c, (const char *)t->data + t->byte_offset, t->dtype.bits / 8);
}

#define EXPORT(function, traits, foreign_type, own_type)              \
    CUSTOM_ROW(function, traits)                                      \
    {                                                                 \
        foreign_type **result = OUT(foreign_type *);                  \
        JUDGE(function(X, draw_options(c), result));                  \
        EXPECT(!result || (*result != NULL) == (c->status == FR_OK)); \
        if (c->status != FR_OK) return;                               \
        run_as_host_code();                                           \
        inspect(c, &((own_type *)*result)->tensor);                   \
        ((own_type *)*result)->deleter(*result);                      \
    }

EXPORT(fr_to_dlpack, READS | OFTEN, struct DLManagedTensorVersioned, fr_dlpack_versioned)
EXPORT(fr_to_dlpack_legacy, READS, struct DLManagedTensor, fr_dlpack_legacy)
ROW(fr_dlpack_get_device, QUICK, DEVICE, OUT(fr_dlpack_device))
ROW(fr_dlpack_get_stream, READS, SCOPE, draw_device(c), OUT(int64_t))
