//
kernel void k(global int *p) { for (uchar i = 0; i < 9; i++) p[i * 3] = i; for (;;) {} }
