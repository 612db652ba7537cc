/* The macros that a source starts with: its language's, and the host's. */
#include "lang/preprocess/preprocessor.h"

/* Each line is what follows a #define. */
static const char every_language[] = "__has_attribute(x) 0\n"
                                     "__has_builtin(x) 0\n"
                                     "__has_extension(x) 0\n"
                                     "__has_feature(x) 0\n";

static const char cuda_c[] = "__cplusplus 201703L\n"
                             "__CUDACC__ 1\n"
                             "__CUDACC_RTC__ 1\n"
                             "__CUDA_ARCH__ 900\n";

/* The date and time are fixed, so that a source always gives the same kernel. */
static const char opencl_c[] = "__OPENCL_VERSION__ 120\n"
                               "__OPENCL_C_VERSION__ 120\n"
                               "CL_VERSION_1_0 100\n"
                               "CL_VERSION_1_1 110\n"
                               "CL_VERSION_1_2 120\n"
                               "CL_VERSION_2_0 200\n"
                               "CL_VERSION_3_0 300\n"
                               "__ENDIAN_LITTLE__ 1\n"
                               "__DATE__ \"Jan  1 1970\"\n"
                               "__TIME__ \"00:00:00\"\n"
                               "__kernel_exec(size, type) __kernel\n"
                               "kernel_exec(size, type) __kernel\n"
                               "cl_khr_byte_addressable_store 1\n"
                               "cl_khr_global_int32_base_atomics 1\n"
                               "cl_khr_global_int32_extended_atomics 1\n"
                               "cl_khr_local_int32_base_atomics 1\n"
                               "cl_khr_local_int32_extended_atomics 1\n"
                               "cl_khr_int64_base_atomics 1\n"
                               "cl_khr_int64_extended_atomics 1\n"
                               "CLK_LOCAL_MEM_FENCE 1\n"
                               "CLK_GLOBAL_MEM_FENCE 2\n"
                               "NULL ((void *)0)\n"
                               "CHAR_BIT 8\n"
                               "CHAR_MAX 127\n"
                               "CHAR_MIN (-128)\n"
                               "SCHAR_MAX 127\n"
                               "SCHAR_MIN (-128)\n"
                               "UCHAR_MAX 255\n"
                               "SHRT_MAX 32767\n"
                               "SHRT_MIN (-32768)\n"
                               "USHRT_MAX 65535\n"
                               "INT_MAX 2147483647\n"
                               "INT_MIN (-2147483647 - 1)\n"
                               "UINT_MAX 0xffffffffU\n"
                               "LONG_MAX 0x7fffffffffffffffL\n"
                               "LONG_MIN (-0x7fffffffffffffffL - 1)\n"
                               "ULONG_MAX 0xffffffffffffffffUL\n"
                               "FP_ILOGB0 (-2147483647 - 1)\n"
                               "FP_ILOGBNAN 2147483647\n"
                               "FP_FAST_FMAF 1\n"
                               "MAXFLOAT 0x1.fffffep127f\n"
                               "HUGE_VALF (1.0f / 0.0f)\n"
                               "INFINITY (1.0f / 0.0f)\n"
                               "NAN (0.0f / 0.0f)\n"
                               "FLT_DIG 6\n"
                               "FLT_MANT_DIG 24\n"
                               "FLT_MAX_10_EXP 38\n"
                               "FLT_MAX_EXP 128\n"
                               "FLT_MIN_10_EXP (-37)\n"
                               "FLT_MIN_EXP (-125)\n"
                               "FLT_RADIX 2\n"
                               "FLT_MAX 0x1.fffffep127f\n"
                               "FLT_MIN 0x1p-126f\n"
                               "FLT_EPSILON 0x1p-23f\n";

static const char float64[] = "cl_khr_fp64 1\n"
                              "FP_FAST_FMA 1\n"
                              "HUGE_VAL (1.0 / 0.0)\n"
                              "DBL_DIG 15\n"
                              "DBL_MANT_DIG 53\n"
                              "DBL_MAX_10_EXP 308\n"
                              "DBL_MAX_EXP 1024\n"
                              "DBL_MIN_10_EXP (-307)\n"
                              "DBL_MIN_EXP (-1021)\n"
                              "DBL_MAX 0x1.fffffffffffffp1023\n"
                              "DBL_MIN 0x1p-1022\n"
                              "DBL_EPSILON 0x1p-52\n";

static const char portable[] = "__FERRULE__ 1\n"
                               "cl_khr_subgroups 1\n"
                               "cl_khr_subgroup_shuffle 1\n"
                               "cl_khr_subgroup_shuffle_relative 1\n"
                               "memory_order_relaxed 0\n"
                               "memory_order_acquire 2\n"
                               "memory_order_release 3\n"
                               "memory_order_acq_rel 4\n"
                               "memory_order_seq_cst 5\n"
                               "memory_scope_work_item 0\n"
                               "memory_scope_work_group 1\n"
                               "memory_scope_device 2\n"
                               "memory_scope_all_svm_devices 3\n"
                               "memory_scope_sub_group 4\n";

/* Each is a macro as it stands, and as a float with _F after its name. */
static const char *const constants[][2] = {
    {"M_E", "2.71828182845904523536"},        {"M_LOG2E", "1.44269504088896340736"},
    {"M_LOG10E", "0.434294481903251827651"},  {"M_LN2", "0.693147180559945309417"},
    {"M_LN10", "2.30258509299404568402"},     {"M_PI", "3.14159265358979323846"},
    {"M_PI_2", "1.57079632679489661923"},     {"M_PI_4", "0.785398163397448309616"},
    {"M_1_PI", "0.318309886183790671538"},    {"M_2_PI", "0.636619772367581343076"},
    {"M_2_SQRTPI", "1.12837916709551257390"}, {"M_SQRT2", "1.41421356237309504880"},
    {"M_SQRT1_2", "0.707106781186547524401"},
};

static void define_each(fr_preprocessor *pp, const char *lines)
{
    fr_lexer lexer = fr__lexer(pp->t, "<built-in>", lines, strlen(lines));
    while (*lexer.at) {
        lexer.starts_line = false;
        fr__define_macro(pp, fr__lex_line(&lexer));
    }
}

static void define_computed(fr_preprocessor *pp, const char *name, fr_macro_kind kind)
{
    fr_macro *macro = FR_ALLOT(pp->t, fr_macro, 1);
    macro->kind = kind;
    fr__name(pp->t, name)->macro = macro;
}

static void define_opencl_c(fr_preprocessor *pp, const fr_source *source)
{
    define_each(pp, opencl_c);
    if (!source->lacks_float64) define_each(pp, float64);
    if (!fr__is_guessing(pp)) define_each(pp, portable);
    for (size_t i = 0; i < FR_COUNT(constants); i++) {
        const char *name = constants[i][0], *value = constants[i][1];
        define_each(pp, fr__format(pp->t, "%s %s\n%s_F %sf\n", name, value, name, value));
    }
}

void fr__push_predefined(fr_preprocessor *pp, const fr_source *source)
{
    define_computed(pp, "__LINE__", FR_MACRO_LINE);
    define_computed(pp, "__FILE__", FR_MACRO_FILE);
    define_computed(pp, "__COUNTER__", FR_MACRO_COUNTER);
    define_each(pp, every_language);
    if (source->options.language == FR_LANGUAGE_CUDA)
        define_each(pp, cuda_c);
    else
        define_opencl_c(pp, source);
    fr__push_source(pp, "<defines>", fr__spell_defines(pp->t, &source->options));
}
