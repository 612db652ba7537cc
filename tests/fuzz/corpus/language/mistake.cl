kernel void k(global int *g) { local int *l = (local int *)g; }
