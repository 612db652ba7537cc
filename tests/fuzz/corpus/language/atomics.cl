//F
kernel void k(volatile global int *p, global float *f, global ulong *u)
{
    local uint l;
    atomic_inc(&l);
    p[1] = atomic_cmpxchg(p, 0, 1) + atomic_fetch_max_explicit(p + 2, 3, memory_order_relaxed);
    atomic_add(f, 0.5);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    atom_xchg(u + p[3], 1);
}
