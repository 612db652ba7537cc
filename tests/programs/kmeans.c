/* Runs the kmeans example, and compares it with Lloyd's algorithm in plain C. */
#include "support/arrays.h"
#include "support/scratch.h"
#include "support/start.h"
#include "support/test.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_ROWS = 1797, MAX_COLUMNS = 64, MAX_CLUSTERS = 10 };

typedef struct {
    const double *points;
    int rows, columns, clusters;
} problem;

typedef struct {
    double centres[MAX_CLUSTERS][MAX_COLUMNS];
    int64_t labels[MAX_ROWS];
    int iterations;
    double inertia;
} solution;

static bool assign(const problem *p, solution *s)
{
    bool changed = s->iterations++ == 0;
    s->inertia = 0;
    for (int row = 0; row < p->rows; row++) {
        double least = INFINITY;
        int nearest = 0;
        for (int k = 0; k < p->clusters; k++) {
            double distance = 0;
            for (int d = 0; d < p->columns; d++)
                distance += pow(p->points[row * p->columns + d] - s->centres[k][d], 2);
            if (distance < least) nearest = k;
            least = fmin(least, distance);
        }
        changed |= s->labels[row] != nearest;
        s->labels[row] = nearest;
        s->inertia += least;
    }
    return changed;
}

static void move_centres(const problem *p, solution *s)
{
    for (int k = 0; k < p->clusters; k++) {
        for (int d = 0; d < p->columns; d++) {
            double sum = 0, count = 0;
            for (int row = 0; row < p->rows; row++) {
                if (s->labels[row] != k) continue;
                sum += p->points[row * p->columns + d];
                count++;
            }
            if (count > 0) s->centres[k][d] = sum / count;
        }
    }
}

static void solve(const problem *p, solution *s)
{
    memset(s, 0, sizeof *s);
    for (int i = 0; i < p->clusters * p->columns; i++)
        s->centres[i / p->columns][i % p->columns] = p->points[i];
    while (assign(p, s))
        move_centres(p, s);
}

static char output[4096];

/* Leaves what the program printed in `output`, and returns its exit status. */
static int run_kmeans(const char *data, const char *clusters)
{
    char *arguments[] = {KMEANS, (char *)data, (char *)clusters, "labels.npy", NULL};
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 1, "output", O_WRONLY | O_CREAT | O_TRUNC, 0600);
    posix_spawn_file_actions_adddup2(&actions, 1, 2);
    pid_t child;
    int status = -1;
    if (test_start(&child, KMEANS, &actions, arguments, environ)) waitpid(child, &status, 0);
    posix_spawn_file_actions_destroy(&actions);
    size_t length;
    char *text = scratch_read("output", &length);
    snprintf(output, sizeof output, "%s", text ? text : "");
    free(text);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

static double printed(const char *label)
{
    const char *at = strstr(output, label);
    return at ? strtod(at + strlen(label), NULL) : NAN;
}

static void check_against_reference(const char *data, const problem *p)
{
    static solution expected;
    static int64_t labels[MAX_ROWS];
    char clusters[16];
    snprintf(clusters, sizeof clusters, "%d", p->clusters);
    solve(p, &expected);
    if (!CHECK_THAT(run_kmeans(data, clusters) == 0, "%s", output)) return;
    CHECK_THAT(printed("iterations: ") == expected.iterations, "%s", output);
    CHECK_THAT(fabs(printed("inertia: ") - expected.inertia) <= 1e-5 * expected.inertia,
               "wanted %g; %s", expected.inertia, output);
    CHECK(strstr(output, "device: ") && printed("kernels launched: ") > 0 &&
          printed("time: ") >= 0);

    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    size_t bytes = (size_t)p->rows * sizeof *labels;
    CHECK_OK(fr_to_host(fr_load(s, "labels.npy"), labels, bytes));
    CHECK(memcmp(labels, expected.labels, bytes) == 0);
    fr_scope_close(s);
}

static void save_data(const double *values, fr_ints shape, fr_dtype dtype)
{
    scratch_enter();
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    CHECK_OK(fr_save(fr_astype(s, test_array(s, values, shape, FR_FLOAT64), dtype), "data.npy"));
    fr_scope_close(s);
}

TEST(the_digits_cluster_as_in_plain_c_without_the_broadcast_array)
{
    static double digits[MAX_ROWS * MAX_COLUMNS];
    scratch_enter();
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    bool loaded = test_read(fr_load(s, DIGITS), digits, sizeof digits / sizeof *digits);
    fr_scope_close(s);
    REQUIRE(loaded);
    check_against_reference(DIGITS, &(problem){digits, MAX_ROWS, MAX_COLUMNS, MAX_CLUSTERS});
    double broadcast_mib = (double)MAX_ROWS * MAX_COLUMNS * MAX_CLUSTERS * sizeof(float) / 0x1p20;
    CHECK_THAT(printed("peak memory: ") < broadcast_mib / 2, "%s", output);
}

/* The second cluster starts empty, and wins points only because it has kept its centre. */
TEST(an_empty_cluster_keeps_its_centre)
{
    const double points[] = {5, 5, 20, 21, 22, 4};
    save_data(points, FR_SHAPE(6, 1), FR_FLOAT16);
    check_against_reference("data.npy", &(problem){points, 6, 1, 2});
    CHECK(strstr(output, "float32"));
}

/* In float32 these would all be one point. */
TEST(wide_types_keep_their_precision)
{
    const double points[] = {1e9, 1e9 + 1, 1e9 + 9, 1e9 + 10, 1e9 + 2, 1e9 + 11};
    const fr_dtype types[] = {FR_INT32, FR_FLOAT64};
    for (int i = 0; i < 2; i++) {
        save_data(points, FR_SHAPE(6, 1), types[i]);
        check_against_reference("data.npy", &(problem){points, 6, 1, 2});
    }
}

/* float32 rounds these means by as much as the points differ. Which data cycles depends on the
 * order in which the device adds. */
TEST(a_cycle_of_labels_ends)
{
    double points[400];
    test_random random = {1};
    bool cycled = false;
    for (int attempt = 0; attempt < 30 && !cycled; attempt++) {
        for (int i = 0; i < 400; i++)
            points[i] = 1e7 + (double)test_random_int(&random, 0, 11);
        save_data(points, FR_SHAPE(200, 2), FR_FLOAT32);
        REQUIRE(run_kmeans("data.npy", "5") == 0 && access("labels.npy", F_OK) == 0);
        cycled = strstr(output, "cycle");
    }
    CHECK(cycled);
}

static void check_refusal(const char *data, const char *clusters, int status, const char *words)
{
    CHECK_THAT(run_kmeans(data, clusters) == status && strstr(output, words), "%s", output);
    CHECK(access("labels.npy", F_OK) != 0);
}

TEST(bad_input_is_refused_with_its_reason)
{
    double points[] = {1, 2, 3, 4, 5, 6};
    save_data(points, FR_SHAPE(6, 1), FR_FLOAT32);
    const char *const not_counts[] = {"", "0", "-1", "2x", "1.5", "99999999999999999999"};
    for (size_t i = 0; i < sizeof not_counts / sizeof *not_counts; i++)
        check_refusal("data.npy", not_counts[i], 2, "K must be");
    check_refusal("data.npy", NULL, 2, "usage");
    check_refusal("data.npy", "7", 1, "only 6 rows");
    check_refusal("absent.npy", "2", 1, "'absent.npy': No such file");
    save_data(points, FR_SHAPE(6), FR_FLOAT32);
    check_refusal("data.npy", "2", 1, "must be 2-D");
    save_data(points, FR_SHAPE(6, 1), FR_COMPLEX64);
    check_refusal("data.npy", "2", 1, "must hold real numbers");
    const double unusable[] = {NAN, INFINITY, 1e30};
    for (size_t i = 0; i < sizeof unusable / sizeof *unusable; i++) {
        points[4] = unusable[i];
        save_data(points, FR_SHAPE(6, 1), FR_FLOAT32);
        check_refusal("data.npy", "2", 1, "NaN, infinity, or values so large");
    }
}
