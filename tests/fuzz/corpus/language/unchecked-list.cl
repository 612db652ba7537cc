//UK
static inline int f(int);
kernel void a(global int *p) { p[f(1)] = 1; }
kernel void b(global int *p) { a(p); }
int f(int x) { return x; }
