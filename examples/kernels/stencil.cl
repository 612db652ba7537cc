/* Each pixel becomes the mean of the square around it, with the image's edges repeated. A group first
 * copies its tile, and a halo of RADIUS pixels, into local memory. */
#ifndef RADIUS
#define RADIUS 1
#endif
#define TILE_WIDTH 32
#define TILE_HEIGHT 8

kernel __attribute__((reqd_work_group_size(TILE_WIDTH, TILE_HEIGHT, 1)))
void blur(global const float *image, global float *blurred, int width, int height)
{
    local float tile[TILE_HEIGHT + 2 * RADIUS][TILE_WIDTH + 2 * RADIUS];
    int x = get_local_id(0), y = get_local_id(1);
    int left = get_group_id(0) * TILE_WIDTH, top = get_group_id(1) * TILE_HEIGHT;

    for (int j = y; j < TILE_HEIGHT + 2 * RADIUS; j += TILE_HEIGHT) {
        int row = clamp(top + j - RADIUS, 0, height - 1);
        for (int i = x; i < TILE_WIDTH + 2 * RADIUS; i += TILE_WIDTH)
            tile[j][i] = image[row * width + clamp(left + i - RADIUS, 0, width - 1)];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0;
    for (int j = 0; j <= 2 * RADIUS; j++)
        for (int i = 0; i <= 2 * RADIUS; i++)
            sum += tile[y + j][x + i];
    if (left + x < width && top + y < height)
        blurred[(top + y) * width + left + x] = sum * (1.0f / ((2 * RADIUS + 1) * (2 * RADIUS + 1)));
}
