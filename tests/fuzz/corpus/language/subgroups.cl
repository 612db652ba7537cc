//S2
kernel void k(global int *p) { p[get_sub_group_id()] = sub_group_reduce_add(p[0]) + sub_group_shuffle_xor(p[1], 1); }
