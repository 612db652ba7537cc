//2
kernel void k(global float *p) { if (p[0] < 1) p[1] = sub_group_scan_inclusive_max(p[get_sub_group_local_id()]); }
