//O
__attribute__((reqd_work_group_size(8, 2, 1))) kernel void k(local int *l, constant float4 *c, uchar u) {}
