//O
__attribute__((reqd_work_group_size(8, 1024, 1))) kernel void k() {}
