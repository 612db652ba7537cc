// The kernels of examples/kernels, line for line, in CUDA C.
#define TILE 16

extern "C" __global__ void __launch_bounds__(TILE * TILE)
matmul(const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ c, int m, int n, int k)
{
    __shared__ float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = threadIdx.x, y = threadIdx.y;
    int column = blockIdx.x * TILE + x, row = blockIdx.y * TILE + y;

    float sum = 0;
    for (int start = 0; start < k; start += TILE) {
        a_tile[y][x] = row < m && start + x < k ? a[row * k + start + x] : 0;
        b_tile[y][x] = start + y < k && column < n ? b[(start + y) * n + column] : 0;
        __syncthreads();
        for (int i = 0; i < TILE; i++)
            sum = fmaf(a_tile[y][i], b_tile[i][x], sum);
        __syncthreads();
    }
    if (row < m && column < n) c[row * n + column] = sum;
}

// Ferrule compiles for the group's size, so these are told it too.
#define GROUP 256
#define BINS 256

extern "C" __global__ void __launch_bounds__(GROUP)
histogram(const unsigned char *__restrict__ bytes, unsigned *__restrict__ counts, int n)
{
    __shared__ unsigned bins[BINS];
    for (int bin = threadIdx.x; bin < BINS; bin += GROUP)
        bins[bin] = 0;
    __syncthreads();

    int stride = gridDim.x * GROUP;
    for (int i = blockIdx.x * GROUP + threadIdx.x; i < n; i += stride)
        atomicAdd(&bins[bytes[i]], 1);
    __syncthreads();

    for (int bin = threadIdx.x; bin < BINS; bin += GROUP)
        atomicAdd(&counts[bin], bins[bin]);
}

extern "C" __global__ void __launch_bounds__(GROUP)
scan_blocks(const int *__restrict__ values, int *__restrict__ sums, int *__restrict__ totals, int n)
{
    __shared__ int halves[2 * GROUP];
    int item = threadIdx.x, i = blockIdx.x * GROUP + item;
    int *from = halves, *to = halves + GROUP;
    from[item] = i < n ? values[i] : 0;
    __syncthreads();

    for (int distance = 1; distance < GROUP; distance *= 2) {
        to[item] = item >= distance ? from[item] + from[item - distance] : from[item];
        __syncthreads();
        int *written = to;
        to = from;
        from = written;
    }
    if (i < n) sums[i] = from[item];
    if (item == GROUP - 1) totals[blockIdx.x] = from[item];
}

extern "C" __global__ void __launch_bounds__(GROUP)
add_totals(int *__restrict__ sums, const int *__restrict__ scanned_totals, int n)
{
    int block = blockIdx.x, i = block * GROUP + threadIdx.x;
    if (i < n && block > 0) sums[i] += scanned_totals[block - 1];
}

#define RADIUS 1
#define TILE_WIDTH 32
#define TILE_HEIGHT 8

static __device__ int clamp(int x, int least, int most)
{
    return min(max(x, least), most);
}

extern "C" __global__ void __launch_bounds__(TILE_WIDTH * TILE_HEIGHT)
blur(const float *__restrict__ image, float *__restrict__ blurred, int width, int height)
{
    __shared__ float tile[TILE_HEIGHT + 2 * RADIUS][TILE_WIDTH + 2 * RADIUS];
    int x = threadIdx.x, y = threadIdx.y;
    int left = blockIdx.x * TILE_WIDTH, top = blockIdx.y * TILE_HEIGHT;

    for (int j = y; j < TILE_HEIGHT + 2 * RADIUS; j += TILE_HEIGHT) {
        int row = clamp(top + j - RADIUS, 0, height - 1);
        for (int i = x; i < TILE_WIDTH + 2 * RADIUS; i += TILE_WIDTH)
            tile[j][i] = image[row * width + clamp(left + i - RADIUS, 0, width - 1)];
    }
    __syncthreads();

    float sum = 0;
    for (int j = 0; j <= 2 * RADIUS; j++)
        for (int i = 0; i <= 2 * RADIUS; i++)
            sum += tile[y + j][x + i];
    if (left + x < width && top + y < height)
        blurred[(top + y) * width + left + x] = sum * (1.0f / ((2 * RADIUS + 1) * (2 * RADIUS + 1)));
}
