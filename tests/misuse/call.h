/* One call of a public function, with arguments drawn at random.
 *
 * Every function has a row, which names a way to draw each argument (see arguments.h):
 *
 *     OPERATION(fr_take, SCOPE, X, INDICES, AXIS)
 *     ROW(fr_stream_create, QUICK, DEVICE, NEW(fr_stream, STREAMS))
 *
 * A drawn argument mostly suits the call's subject, the array X, and is otherwise wild. One that
 * cannot be right is noted as a flaw, and then the call must fail. Pointers are NULL or honest. */
#ifndef FR_TESTS_MISUSE_CALL_H
#define FR_TESTS_MISUSE_CALL_H

#include "support/arrays.h"

#include <stdatomic.h>

#define COUNT_OF(items) (sizeof(items) / sizeof *(items))

enum {
    QUICK = 0,         /* It computes nothing, so it takes little time whatever it is given. */
    READS = 1,         /* It evaluates its arrays, or may wait. */
    COMPUTES = 2,      /* It runs kernels of its own making. */
    NEVER_FAILS = 4,   /* No refusal is asked of it. */
    NEEDS_OPENCL = 8,  /* No success is asked of it on another default device. */
    NEEDS_CUDA = 16,   /* Likewise. */
    OFTEN = 32,        /* It has many paths, and is drawn more. */
    MAKES_ARRAYS = 64, /* It only records, and returns arrays. */
    MAKES_AN_EVENT = 128,
    FACTORISES = 256,     /* It stays on the CPU beside the mock cuSOLVER, which takes little. */
    NAMES_ITS_INPUT = 512 /* Its messages may name a file, source or device instead of itself. */
};

typedef struct call call;

typedef struct {
    const char *name;
    unsigned traits;
    void (*run)(call *c);
    atomic_long successes, refusals, complaints;
} row;

void add_row(const char *name, unsigned traits, void (*run)(call *c));
row *all_rows(size_t *count);
row *row_named(const char *name); /* NULL if there is none. */

/* A row whose body follows, with the call as `c`. It ends in JUDGE or judge_answer. */
#define CUSTOM_ROW(function, traits)                              \
    static void call_##function(call *c);                         \
    __attribute__((constructor)) static void add_##function(void) \
    {                                                             \
        add_row(#function, traits, call_##function);              \
    }                                                             \
    static void call_##function(call *c)

#define ROW(function, traits, ...)    \
    CUSTOM_ROW(function, traits)      \
    {                                 \
        JUDGE(function(__VA_ARGS__)); \
    }

#define OPERATION(function, ...) ROW(function, MAKES_ARRAYS, __VA_ARGS__)

/* For a function that refuses by its answer. */
#define QUESTION(function, traits, accepts) \
    CUSTOM_ROW(function, traits)            \
    {                                       \
        judge_answer(c, accepts);           \
    }

typedef struct {
    fr_array array;
    fr_array_info info;
} operand;

/* Something that the call is to write, and how to check it. */
typedef struct output {
    void (*check)(call *c, const struct output *written);
    void *memory;
    size_t count;
    int detail;
} output;

struct call {
    row *row;
    call *outer;      /* The call whose arguments or host code made this one. */
    int wildness;     /* The chance, in percent, that an argument is wild. */
    size_t count;     /* Of the items in each of its lists. */
    bool may_compile; /* If not, it runs only a few familiar kernels on devices that compile. */
    bool is_link;     /* It was given its subject, and leaves its result in `link`. */

    fr_scope scope; /* Drawn when first needed, as is the subject. */
    operand subject;
    const char *flaw;
    bool is_heavy;    /* Its results may take long to compute. */
    bool may_inherit; /* An argument may carry another call's error. */
    bool has_nested_calls;

    fr_status status;
    fr_array link;

    output outputs[4];
    void *blocks[96];
    fr_array temporaries[96];
    size_t output_count, block_count, temporary_count;
    char notes[768];
};

/* Makes a call, of any row if that is NULL. */
void make_call(row *chosen);
void make_call_as_wild_as(int wildness, row *chosen);

/* Calls an operation on x, and gives a temporary of `c`: its light result, or else x. */
fr_array random_link(call *c, operand x);

/* The generator is the calling thread's. Both ends are included. */
int64_t draw(int64_t low, int64_t high);
bool one_in(int64_t n);
#define PICK(items) ((items)[draw(0, (int64_t)COUNT_OF(items) - 1)])

bool is_wild(const call *c);
void flaw(call *c, const char *what);

/* Describes an argument, for messages and traces. */
void note(call *c, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Exactly this many bytes of POISON, freed as the call ends, so that ASan sees any other use. */
enum { POISON = 0xa5 };
void *borrowed(call *c, size_t bytes);
void *borrowed_copy(call *c, const void *original, size_t bytes);

/* The array is released as the call ends. */
fr_array temporary(call *c, fr_array array);

/* Fails the test, and describes the call, unless the condition holds. */
#define EXPECT(condition) ((condition) ? (void)0 : complain(c, "expected %s", #condition))
void complain(const call *c, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Checks what a call gave, which is a status, a handle or a struct of arrays, and its outputs. */
#define JUDGE(expression)                                      \
    do {                                                       \
        __typeof__(expression) result_ = (expression);         \
        _Generic(result_, fr_status                            \
                 : judge_status, fr_event                      \
                 : judge_event, fr_scope                       \
                 : judge_scope, default                        \
                 : judge_arrays)(c, &result_, sizeof result_); \
    } while (0)
void judge_status(call *c, const void *result, size_t bytes);
void judge_event(call *c, const void *result, size_t bytes);
void judge_scope(call *c, const void *result, size_t bytes);
void judge_arrays(call *c, const void *result, size_t bytes);

/* For a function that has no status, and refuses by its answer. */
void judge_answer(call *c, bool has_accepted);

/* Checks the error of a call that the test made for itself. */
void check_late_error(call *c, fr_status status);

/* Checks the arrays that a call with this status gave, and takes them over. */
void take_results(call *c, const fr_array *arrays, size_t count);

#endif
