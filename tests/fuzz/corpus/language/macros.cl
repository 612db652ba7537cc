//
#define CAT(a, b) a##b
#define STR(x) #x
#define CALL(f, ...) f(0, ## __VA_ARGS__)
#define SELF SELF + 1
#if defined(CAT) && (1 << 3) / 2 % 3 >= 'a' - 97u || !__has_include("none.h") ? -1 : ~0
#define N 0x10
#elif 0
#error no
#else
#endif
#undef SELF
#line 40 "other.cl"
_Pragma("OPENCL FP_CONTRACT ON")
kernel void CAT(k, 1)(global int *p) { p[__COUNTER__] = CALL(max, N) + sizeof STR("a\n") + __LI\
NE__; /* c */ }
