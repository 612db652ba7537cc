//A2
kernel void k(global float *p, int n)
{
    local float t[128];
    int i = get_local_id(0);
    event_t e = async_work_group_copy(t, p, 16, 0);
    wait_group_events(1, &e);
    for (int s = 32; s > 0; s >>= 1) {
        if (i < s) t[i] += t[i + s];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (get_global_id(0) < n) p[get_global_id(0)] = t[0];
}
