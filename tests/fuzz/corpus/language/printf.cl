//
kernel void k(global int *p) { printf("%-4d %s %#v2hlx %.3f %c %p %%\n", *p, "s", (int2)(1), 0.5f, 'c', p); }
//aaabbbbb
