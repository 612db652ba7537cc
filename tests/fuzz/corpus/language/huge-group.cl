__attribute__((reqd_work_group_size(65536, 65536, 1))) kernel void k(void) {}
