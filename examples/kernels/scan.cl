/* Running sums. Each group scans its own block; the blocks' totals are scanned in turn, and added back. */

/* `halves` holds two ints for each item of the group. Each step reads one half and writes the other. */
kernel void scan_blocks(global const int *values, global int *sums, global int *totals,
                        local int *halves, int n)
{
    int item = get_local_id(0), size = get_local_size(0), i = get_global_id(0);
    local int *from = halves, *to = halves + size;
    from[item] = i < n ? values[i] : 0;
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int distance = 1; distance < size; distance *= 2) {
        to[item] = item >= distance ? from[item] + from[item - distance] : from[item];
        barrier(CLK_LOCAL_MEM_FENCE);
        local int *written = to;
        to = from;
        from = written;
    }
    if (i < n) sums[i] = from[item];
    if (item == size - 1) totals[get_group_id(0)] = from[item];
}

kernel void add_totals(global int *sums, global const int *scanned_totals, int n)
{
    int i = get_global_id(0), block = get_group_id(0);
    if (i < n && block > 0) sums[i] += scanned_totals[block - 1];
}
