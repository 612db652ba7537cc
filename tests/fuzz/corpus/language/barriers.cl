//G
__attribute__((reqd_work_group_size(4, 2, 1)))
kernel void k(global int *p, local int *scratch)
{
    local int t[8];
    int i = get_local_id(0) + 4 * get_local_id(1);
    t[i] = p[i];
    barrier(CLK_LOCAL_MEM_FENCE);
    if (i < 3) barrier(CLK_GLOBAL_MEM_FENCE);
    p[get_group_id(0)] = t[7 - i] + scratch[i];
}
