//C
#define R(x) x x x x x x x x x x x x x x
typedef R(const) T0;
typedef R(T0) T1;
typedef R(T1) T2;
typedef R(T2) T3;
typedef R(T3) T4;
typedef R(T4) T5;
typedef R(T5) T6;
typedef R(T6) T7;
__global__ void k(R(T7) int *a, R(T7) int *b, R(T7) int *c, R(T7) int *d) {}
