/* The CPU's two tiers give the same bits and the same reports for kernels written as source, and a
 * hot kernel moves from one to the other. */
#include "custom_tiers.h"

#include "base/fault.h"
#include "base/system.h"
#include "lang/program.h"

#define SOURCE(...) #__VA_ARGS__

/* `id` is the item's flat number in the grid, and `item` that in its group of `size`. */
#define KERNEL(...)                                                           \
    SOURCE(kernel void test(global uint *out, global const uint *in, int n) { \
        int size = get_local_size(0) * get_local_size(1);                     \
        int item = get_local_id(1) * get_local_size(0) + get_local_id(0);     \
        int id = get_group_id(0) * size + item;                               \
        __VA_ARGS__                                                           \
    })

enum { COUNT = 1 << 14, OUT = FR_WORD_PARAMETERS, IN = OUT + 2, NUMBER = IN + 2, WORDS };

enum { PATIENCE_SECONDS = 120 };

static _Alignas(16) uint32_t input[COUNT], outputs[TIERS][COUNT];

typedef struct {
    fr_custom_program *program;
    fr_custom_variant *variant;
    void *kernel;
    uint64_t loaded, words[WORDS];
} subject;

static bool build(subject *s, const char *text, uint32_t width, uint32_t height, bool is_checked)
{
    fr_source source = {text, .options = {.unchecked = !is_checked}};
    fr_variant_request request = {2, .group = {width, height, 1}};
    *s = (subject){.loaded = fr__count_tiers().loaded};
    return works(fr__program_create(&source, NULL, &s->program)) &&
           works(fr__variant_create(s->program, &request, &s->variant));
}

static void discard(subject *s)
{
    if (s->kernel) unload_compiled(s->kernel, s->loaded);
    fr__variant_free(s->variant);
    fr__program_free(s->program);
}

static void set_words(subject *s, int tier, uint32_t groups, int number)
{
    const uint32_t *group = s->variant->group;
    fr__set_grid_words((int64_t[]){groups * group[0], group[1], 1}, group, s->words);
    for (uint32_t i = 0; i < COUNT; i++)
        input[i] = i * 2654435761u >> 7;
    s->words[OUT] = word_for(memset(outputs[tier], 0, sizeof *outputs));
    s->words[IN] = word_for(input);
    s->words[OUT + 1] = s->words[IN + 1] = sizeof input;
    s->words[NUMBER] = (uint32_t)number;
}

static fr_report compare(subject *s, uint32_t groups, int number)
{
    fr_report reports[TIERS];
    for (int tier = 0; tier < TIERS; tier++) {
        set_words(s, tier, groups, number);
        reports[tier] = launch_on(tier, s->kernel, groups, s->words);
    }
    reports_agree(reports);
    for (int i = 0; i < COUNT && reports[0].mishap != FR_MISHAP_DIVERGENT; i++)
        if (!CHECK_THAT(outputs[0][i] == outputs[1][i],
                        "with n = %d, word %d is %x interpreted and %x compiled", number, i,
                        outputs[0][i], outputs[1][i]))
            break;
    return reports[COMPILED];
}

/* For a kernel that makes no mistake. The full level tries every shape at every SIMD level. */
static void compare_widely(const char *text, size_t usual_shape)
{
    static const uint32_t shapes[][2] = {{64, 1}, {16, 4}, {21, 3}, {1, 8}, {1, 1}};
    if (!has_compiler()) return;
    for (int level = 0; level <= best_level(); level++) {
        for (size_t i = 0; i < FR_COUNT(shapes); i++) {
            if (!is_full() && (i != usual_shape || level != best_level())) continue;
            subject s;
            if (build(&s, text, shapes[i][0], shapes[i][1], (i + level) % 2 == 0) &&
                (s.kernel = load_at_level(&s.variant->ir, level)))
                for (int number = 1; number < 100; number += 13)
                    CHECK(compare(&s, 5, number).mishap == FR_MISHAP_NONE);
            discard(&s);
        }
    }
}

/* clang-format off */

TEST(branches_and_loops_agree)
{
    compare_widely(KERNEL(
        uint sum = 0; int k, last = -1;
        for (k = 0; k < n; k++) {
            if (in[id + k] % 7 == 0) continue;
            if (in[id + k] % 31 == 0) break;
            switch (in[k] + item & 3) {
            case 0: sum += k;
            case 1: sum ^= id; break;
            case 2: last = k; continue;
            default: while (sum % 5) sum++;
            }
            if (sum % 97 == 96) return;
        }
        out[3 * id] = sum; out[3 * id + 1] = k;
        global const uint *p = in + id;
        do sum += *p; while ((p += n) < in + 1000);
        out[3 * id + 2] = sum + last;), 2);
}

TEST(values_live_across_barriers)
{
    compare_widely(KERNEL(
        local uint shared[2][64], again;
        uint own[5] = {id, n}, before = in[id];
        long place = (uint)(item - 3);
        bool is_odd = before & 1;
        int side = 0;
        shared[0][item] = before;
        if (id >= 1000 * n) return;
        do {
            barrier(CLK_LOCAL_MEM_FENCE);
            for (int step = 1; step < size; step *= 2, side ^= 1) {
                shared[!side][item] = shared[side][item] + (item >= step ? shared[side][item - step] : 1);
                own[(step + item) % 5] += shared[side][size - 1 - item];
                barrier(CLK_LOCAL_MEM_FENCE);
            }
            if (item == 0) again = ++own[1] % 8;
            barrier(CLK_LOCAL_MEM_FENCE);
        } while (again && ++n % 4);
        out[2 * id] = own[n & 3] + sub_group_reduce_add(before) + (place >> 20);
        out[2 * id + 1] = is_odd ? before : shared[side][item];), 0);
}

TEST(accesses_of_every_pattern_agree)
{
    compare_widely(KERNEL(
        global const uchar *bytes = (global const uchar *)in;
        const uint table[] = {3, 1, 4, 1, 5, 9, 2, 6};
        uint4 four = ((global const uint4 *)in)[id] + ((global const uint4 *)in)[in[id] % 64];
        ushort2 two = ((global const ushort2 *)in)[id + n];
        uint sum = in[id * n % 4096] + in[clamp(id - n, 0, 200)] + in[id / n] + in[id % n + 1] +
                   in[5 * id] + in[400 - id] + bytes[id + n] + table[id & 7] + two.x - two.y;
        if ((uint)item >= (uint)n) sum += in[(uint)item - (uint)n];
        if (sum & 1) sum += in[in[id] % 999] + in[3 * id] + ((volatile global const uint *)in)[id];
        ((global uint4 *)out)[id] = four.wzyx + sum;
        if (sum & 2) out[2000 + id] = sum;
        if (sum & 4) ((global uchar *)out)[12000 + id] = sum;
        ((global ushort2 *)out)[4000 + id] = two.yx;
        out[5000 + (id ^ 5)] = sum;
        out[6000 + 3 * id] = sum;), 1);
}

TEST(items_that_only_gather_run_one_by_one_and_agree)
{
    static const char text[] = KERNEL(
        local uint shared[64];
        uint at = id, own[3] = {id, n, 7};
        shared[item] = in[id];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int i = 0; i < n; i++)
            for (int j = in[at] & 3; j < 4; j++) at = (uchar)in[(uchar)in[(uchar)in[at]]];
        out[id] = at + own[at % 3] + shared[size - 1 - item];);
    compare_widely(text, 1);
    subject s;
    fr_text source = {0};
    if (build(&s, text, 16, 4, true) &&
        works(fr__emit_custom_for_host(FR_ISA_AVX2, &s.variant->ir, &source, &(size_t){0})))
        CHECK(strstr(source.data, "#define WIDTH 1\n"));
    fr__text_free(&source);
    discard(&s);
}

TEST(atomics_agree)
{
    compare_widely(KERNEL(
        local uint bins[8];
        local float total;
        for (int i = item; i < 8; i += size) bins[i] = 0;
        if (item == 0) total = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        uint x = in[id];
        atomic_inc(&bins[x % 4]); atomic_max(&bins[4], x); atomic_xor(&bins[5], x);
        atomic_add(&total, (float)(x % 9));
        for (uint old = 0, seen; (seen = atomic_cmpxchg(&bins[6], old, old + 3)) != old;) old = seen;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_add(&out[item % 8], bins[item % 8] + (uint)total);
        atomic_min((global int *)out + 8, -(int)x); atomic_or(&out[9], x & n);
        atomic_add((global float *)out + 10, (float)(x % 9));
        atom_max((global ulong *)out + 6, (ulong)x << 20);
        mem_fence(CLK_GLOBAL_MEM_FENCE);
        out[100 + atomic_inc(&out[14])] = 1;
        out[1000 + id] = atomic_xchg(&out[2000 + id], x) + atomic_cmpxchg(&out[2000 + id], x, n);), 0);
}

static const char mistakes[] = KERNEL(
    if (n == 1 && item == 37) return;
    if (n == 2 && item < 32) return;
    if (n == 3 && item >= 16) barrier(CLK_LOCAL_MEM_FENCE);
    for (int turn = 0; turn < 3; turn++) {
        if (n != 4 || item / 32 != turn) barrier(CLK_LOCAL_MEM_FENCE);
        if (n == 5 && item < 16) continue;
        if (n == 6 && item >= 48 && turn == 1) break;
        if (n != 4) barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[id] = in[n == 7 ? id - 3 : n == 8 ? id * 1000 : id];
    if (n == 9) *(global uint *)((global char *)out + 1024 + 4 * id + (item == 20)) = 1;);

/* clang-format on */

TEST(mistakes_are_reported_alike)
{
    static const struct {
        fr_mishap mishap;
        uint32_t item;
    } wanted[] = {
        {FR_MISHAP_NONE, 0},        {FR_MISHAP_DIVERGENT, 37}, {FR_MISHAP_DIVERGENT, 0},
        {FR_MISHAP_DIVERGENT, 0},   {FR_MISHAP_DIVERGENT, 0},  {FR_MISHAP_DIVERGENT, 0},
        {FR_MISHAP_DIVERGENT, 48},  {FR_MISHAP_STRAY, 0},      {FR_MISHAP_STRAY, 17},
        {FR_MISHAP_MISALIGNED, 20},
    };
    if (!has_compiler()) return;
    for (int level = is_full() ? 0 : best_level(); level <= best_level(); level++) {
        subject s;
        if (build(&s, mistakes, 64, 1, true) && (s.kernel = load_at_level(&s.variant->ir, level))) {
            for (int n = 0; n < (int)FR_COUNT(wanted); n++) {
                fr_report report = compare(&s, 1, n);
                CHECK_THAT(report.mishap == wanted[n].mishap && report.item == wanted[n].item,
                           "case %d gives mishap %u of item %u", n, report.mishap, report.item);
            }
        }
        discard(&s);
    }
}

static fr_report launch_when_hot(subject *s, uint32_t groups)
{
    fr_report report = {0};
    s->words[FR_WORD_REPORT] = word_for(&report);
    fr__set_tier_policy(FR_TIER_WHEN_HOT);
    works(fr__cpu_backend.launch(NULL, s->kernel, groups, s->words));
    s->words[FR_WORD_REPORT] = 0;
    return report;
}

/* Each group adds to its own counter, so one that is lost or run twice in the change would show. */
TEST(a_hot_kernel_changes_tiers_without_losing_a_group)
{
    static const char text[] = KERNEL(uint x = id; for (int i = 0; i < n; i++) x = x * x + in[i];
                                      atomic_add(&out[get_group_id(0)], x == 12345 ? 3 : 1););
    if (!has_compiler()) return;
    subject s;
    if (build(&s, text, 8, 1, true) && (s.kernel = load_at_level(&s.variant->ir, best_level()))) {
        bool is_right = true;
        double deadline = fr__now() + PATIENCE_SECONDS;
        for (bool has_code = false; is_right && !has_code && fr__now() < deadline;) {
            has_code = fr__count_tiers().loaded > s.loaded;
            set_words(&s, COMPILED, COUNT, 100);
            is_right = launch_when_hot(&s, COUNT).mishap == FR_MISHAP_NONE;
            for (int i = 0; i < COUNT; i++)
                is_right &= outputs[COMPILED][i] == 8;
        }
        CHECK(is_right);
    }
    discard(&s);
}

TEST(a_kernel_that_is_too_large_stays_interpreted)
{
    fr_text text = {0};
    fr__text_printf(&text, "kernel void test(global uint *out, global const uint *in, int n) {");
    for (int i = 0; i < 600; i++)
        fr__text_printf(&text, "out[get_local_id(0)] += %d; barrier(CLK_GLOBAL_MEM_FENCE);", i);
    fr__text_printf(&text, "}");
    subject s;
    if (build(&s, fr__text_string(&text), 4, 1, false) && has_compiler()) {
        fr_text source = {0};
        fr_error *error =
            fr__emit_custom_for_host(FR_ISA_PORTABLE, &s.variant->ir, &source, &(size_t){0});
        CHECK(error && error->status == FR_ERROR_UNSUPPORTED);
        fr__error_release(error);
        fr__text_free(&source);
        void *kernel = load_at_level(&s.variant->ir, 0);
        set_words(&s, COMPILED, 1, 0);
        launch_on(COMPILED, kernel, 1, s.words);
        CHECK(outputs[COMPILED][3] == 599 * 300 && fr__count_tiers().loaded == s.loaded);
        fr__cpu_backend.unload(NULL, kernel);
    }
    discard(&s);
    fr__text_free(&text);
}

TEST(the_emitter_survives_each_failed_allocation)
{
    subject s;
    bool has_failed = build(&s, mistakes, 64, 1, true);
    for (uint64_t nth = 1; has_failed; nth++) {
        fr_text source = {0};
        fr__fault_arm(FR_FAULT_HOST_MEMORY, nth, false);
        fr_error *error =
            fr__emit_custom_for_host(FR_ISA_AVX2, &s.variant->ir, &source, &(size_t){0});
        has_failed = fr__fault_disarm();
        CHECK(has_failed ? error && error->status == FR_ERROR_NO_MEMORY : !error && nth > 1);
        fr__error_release(error);
        fr__text_free(&source);
    }
    discard(&s);
}
