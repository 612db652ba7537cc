//C
#include <cuda_fp16.h>
typedef unsigned long long u64;
extern "C" __global__ void __launch_bounds__(64) k(const __half *x, u64 n, float3 v, int y[]) { extern __shared__ int s[]; }
