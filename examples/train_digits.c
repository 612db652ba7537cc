/* Trains a network of two layers with Adam, to tell handwritten digits apart.
 *
 * A whole step is recorded once, as a function: the loss, its gradients, their sum over the ranks,
 * and the update. Under mpirun each rank takes its share of every batch. */
#include <ferrule/ferrule.h>

#include <inttypes.h>
#include <stdio.h>

static const char usage[] =
    "usage: [mpirun -n RANKS] train_digits IMAGES.npy LABELS.npy WEIGHTS.safetensors\n"
    "Learns the label, from 0 to 9, of each row of pixels from 0 to 16. A fifth of the rows is "
    "held\n"
    "out to measure it by. FERRULE_DEVICE chooses the device.\n";

enum { HIDDEN = 128, CLASSES = 10, BATCH = 64, EPOCHS = 30 };
static const double rate = 0.003, momentum_decay = 0.9, variance_decay = 0.999;

/* A step takes the state and a batch, and gives the next state. */
enum { W1, B1, W2, B2, WEIGHTS };
enum { MOMENTA = WEIGHTS, VARIANCES = 2 * WEIGHTS, STEPS = 3 * WEIGHTS, LOSS, STATE };
enum { IMAGES = STATE, LABELS, INPUTS };

typedef struct {
    fr_array images, labels;
    int64_t count;
} examples;

typedef struct {
    fr_scope scope; /* Owns the arrays below. */
    fr_world_info world;
    examples training, held_out;
    int64_t pixels;
    fr_array state[STATE];
    fr_function step;
} trainer;

#define FAIL(...) (fprintf(stderr, "train_digits: " __VA_ARGS__), fputc('\n', stderr), false)

static bool ok(fr_status status)
{
    return status == FR_OK || FAIL("%s", fr_last_error());
}

static fr_array scaled(fr_scope s, fr_array x, double factor)
{
    return fr_multiply(s, x, fr_float(s, factor));
}

static fr_array logits_of(fr_scope s, const fr_array *weights, fr_array images)
{
    fr_array hidden = fr_add(s, fr_matmul(s, images, weights[W1]), weights[B1]);
    return fr_add(s, fr_matmul(s, fr_gelu(s, hidden, false), weights[W2]), weights[B2]);
}

/* This rank's part of the batch's mean loss, and then that part's gradients. */
static bool differentiate(fr_scope s, const fr_array in[INPUTS], fr_array out[1 + WEIGHTS])
{
    fr_array losses = fr_cross_entropy(s, logits_of(s, in, in[IMAGES]), in[LABELS]);
    fr_array loss = scaled(s, fr_sum(s, losses, FR_ALL_AXES, false), 1.0 / BATCH);
    fr_function forward = {0}, both = {0};
    bool done = ok(fr_function_create(in, INPUTS, &loss, 1, &forward)) &&
                ok(fr_value_and_grad(forward, FR_INTS(W1, B1, W2, B2), &both)) &&
                ok(fr_function_apply(s, both, in, INPUTS, out, 1 + WEIGHTS));
    fr_function_release(forward);
    fr_function_release(both);
    return done;
}

static fr_array moving_mean(fr_scope s, fr_array mean, fr_array x, double decay)
{
    return fr_add(s, scaled(s, mean, decay), scaled(s, x, 1 - decay));
}

/* A moving mean starts from zero, and so falls short at first. */
static fr_array unbiased(fr_scope s, fr_array mean, double decay, fr_array steps)
{
    return fr_divide(s, mean, fr_subtract(s, fr_int(s, 1), fr_pow(s, fr_float(s, decay), steps)));
}

static void adam(fr_scope s, const fr_array *in, int i, fr_array gradient, fr_array *out)
{
    out[MOMENTA + i] = moving_mean(s, in[MOMENTA + i], gradient, momentum_decay);
    out[VARIANCES + i] = moving_mean(s, in[VARIANCES + i], fr_square(s, gradient), variance_decay);
    fr_array momentum = unbiased(s, out[MOMENTA + i], momentum_decay, out[STEPS]);
    fr_array spread = fr_sqrt(s, unbiased(s, out[VARIANCES + i], variance_decay, out[STEPS]));
    fr_array direction = fr_divide(s, momentum, fr_add(s, spread, fr_float(s, 1e-8)));
    out[i] = fr_subtract(s, in[i], scaled(s, direction, rate));
}

static fr_array placeholder_like(fr_scope s, fr_array x)
{
    fr_array_info info = {.struct_size = sizeof info};
    if (fr_array_get_info(x, &info) != FR_OK) return x;
    return fr_placeholder(s, (fr_ints){info.shape, info.rank}, info.dtype);
}

static examples some_of(fr_scope s, examples all, int64_t start, int64_t stop)
{
    fr_range range = {start, stop, 1};
    return (examples){fr_slice(s, all.images, &range, 1), fr_slice(s, all.labels, &range, 1),
                      stop - start};
}

static examples own_share(fr_scope s, const trainer *t, examples all, int64_t batch)
{
    int64_t start = batch * BATCH, rank = t->world.rank, size = t->world.size;
    return some_of(s, all, start + BATCH * rank / size, start + BATCH * (rank + 1) / size);
}

static bool record_step(trainer *t)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    fr_array in[INPUTS], parts[1 + WEIGHTS], out[STATE];
    for (int i = 0; i < STATE; i++)
        in[i] = placeholder_like(s, t->state[i]);
    examples share = own_share(s, t, t->training, 0);
    in[IMAGES] = placeholder_like(s, share.images);
    in[LABELS] = placeholder_like(s, share.labels);
    bool done = differentiate(s, in, parts);
    if (done) {
        out[STEPS] = fr_add(s, in[STEPS], fr_int(s, 1));
        out[LOSS] = moving_mean(s, in[LOSS], fr_all_reduce(s, parts[0], FR_COMBINE_SUM), 0.8);
        for (int i = 0; i < WEIGHTS; i++)
            adam(s, in, i, fr_all_reduce(s, parts[1 + i], FR_COMBINE_SUM), out);
        done = ok(fr_function_create(in, INPUTS, out, STATE, &t->step));
    }
    fr_scope_close(s);
    return done;
}

static examples shuffled(fr_scope s, examples all, uint64_t seed)
{
    fr_array order = fr_random_permutation(s, fr_random_key(s, seed), all.count);
    examples result = {fr_take(s, all.images, order, 0), fr_take(s, all.labels, order, 0),
                       all.count};
    fr_async_eval((fr_array[]){result.images, result.labels}, 2);
    return result;
}

static bool load(trainer *t, const char *images_path, const char *labels_path)
{
    fr_scope s = t->scope;
    fr_array_info images = {.struct_size = sizeof images}, labels = images;
    examples all = {fr_load(s, images_path), fr_load(s, labels_path), 0};
    if (!ok(fr_array_get_info(all.images, &images)) || !ok(fr_array_get_info(all.labels, &labels)))
        return false;
    if (images.rank != 2 || labels.rank != 1 || images.shape[0] != labels.shape[0])
        return FAIL("%s must be a matrix, with a row for each element of the vector %s",
                    images_path, labels_path);
    all.count = images.shape[0];
    if (all.count < BATCH + BATCH / 4) return FAIL("%s has too few rows for a batch", images_path);
    t->pixels = images.shape[1];
    all.images = scaled(s, fr_astype(s, all.images, FR_FLOAT32), 1.0 / 16);
    all = shuffled(s, all, 0);
    t->held_out = some_of(s, all, 0, all.count / 5);
    t->training = some_of(s, all, all.count / 5, all.count);
    return true;
}

/* Every rank draws the same numbers. */
static void initialise(trainer *t)
{
    fr_scope s = t->scope;
    const fr_ints shapes[WEIGHTS] = {FR_SHAPE(t->pixels, HIDDEN), FR_SHAPE(HIDDEN),
                                     FR_SHAPE(HIDDEN, CLASSES), FR_SHAPE(CLASSES)};
    for (int i = 0; i < WEIGHTS; i++) {
        t->state[i] = fr_random_normal(s, fr_random_key(s, 1000 + (uint64_t)i), shapes[i],
                                       fr_float(s, 0), fr_float(s, 0.1), FR_FLOAT32);
        t->state[MOMENTA + i] = fr_zeros(s, shapes[i], FR_FLOAT32);
        t->state[VARIANCES + i] = fr_zeros(s, shapes[i], FR_FLOAT32);
    }
    t->state[STEPS] = fr_zeros(s, FR_SCALAR_SHAPE, FR_FLOAT32);
    t->state[LOSS] = fr_zeros(s, FR_SCALAR_SHAPE, FR_FLOAT32);
}

static bool take_step(trainer *t, examples batch)
{
    fr_array in[INPUTS] = {[IMAGES] = batch.images, [LABELS] = batch.labels};
    bool given[INPUTS];
    for (int i = 0; i < INPUTS; i++) {
        if (i < STATE) in[i] = t->state[i];
        given[i] = true;
    }
    return ok(fr_function_call(t->scope, t->step, in, INPUTS, given, t->state, STATE));
}

static bool report(fr_scope s, const trainer *t, int epoch)
{
    fr_array logits = logits_of(s, t->state, t->held_out.images);
    fr_array is_right = fr_equal(s, fr_argmax(s, logits, FR_AXES(-1), false), t->held_out.labels);
    float loss, accuracy;
    if (!ok(fr_to_host(t->state[LOSS], &loss, sizeof loss)) ||
        !ok(fr_to_host(fr_mean(s, is_right, FR_ALL_AXES, false), &accuracy, sizeof accuracy)))
        return false;
    if (t->world.rank == 0) {
        printf("epoch %2d: loss %.4f, %.1f%% right of %" PRId64 " held-out rows\n", epoch, loss,
               100 * accuracy, t->held_out.count);
        fflush(stdout);
    }
    return true;
}

static bool train_epoch(trainer *t, int epoch)
{
    fr_scope s = fr_scope_open(FR_DEFAULT_STREAM);
    examples all = shuffled(s, t->training, (uint64_t)epoch);
    bool done = true;
    for (int64_t batch = 0; done && batch < all.count / BATCH; batch++)
        done = take_step(t, own_share(s, t, all, batch));
    done = done && report(s, t, epoch);
    fr_scope_close(s);
    return done;
}

static bool train(trainer *t, const char *path)
{
    static const char *const names[WEIGHTS] = {"w1", "b1", "w2", "b2"};
    initialise(t);
    bool done = record_step(t);
    for (int epoch = 1; done && epoch <= EPOCHS; epoch++)
        done = train_epoch(t, epoch);
    fr_function_release(t->step);
    return done &&
           (t->world.rank != 0 || ok(fr_save_archive(names, t->state, WEIGHTS, path, NULL)));
}

int main(int argc, char **argv)
{
    if (argc != 4) {
        fputs(usage, stderr);
        return 2;
    }
    trainer t = {fr_scope_open(FR_DEFAULT_STREAM), .world.struct_size = sizeof t.world};
    bool done = ok(fr_world_get_info(&t.world)) && load(&t, argv[1], argv[2]) && train(&t, argv[3]);
    fr_scope_close(t.scope);
    return done ? 0 : 1;
}
