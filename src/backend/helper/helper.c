#include "backend/helper/helper.h"

#include "backend/disk_cache.h"
#include "base/embedded/embedded.h"
#include "base/hash.h"
#include "base/system.h"

#include <stdio.h>

enum { DEFAULT_SECONDS = 60, MOST_SECONDS_DIGITS = 6 };

/* An OpenCL driver takes several times as long over its first kernel. NVRTC starts quickly. */
enum { OPENCL_IDLE_MILLISECONDS = 3000 };

/* The build makes these from the folder `program`. */
extern const unsigned char fr__helper_image[];
extern const size_t fr__helper_image_bytes;

/* -1 unless it is seconds, with up to three decimals. */
static int64_t parse_milliseconds(const char *text)
{
    char digits[MOST_SECONDS_DIGITS + sizeof "000"];
    size_t whole = strcspn(text, ".");
    const char *decimals = text + whole + (text[whole] == '.');
    size_t count = strlen(decimals);
    if (whole > MOST_SECONDS_DIGITS || count > 3) return -1;
    snprintf(digits, sizeof digits, "%.*s%.3s%.*s", (int)whole, text, decimals, (int)(3 - count),
             "000");
    return fr__parse_digits(digits, sizeof digits);
}

static fr_error *read_time_limit(int *milliseconds)
{
    const char *setting = fr__getenv("FERRULE_COMPILE_TIMEOUT");
    *milliseconds = setting ? (int)parse_milliseconds(setting) : 1000 * DEFAULT_SECONDS;
    if (*milliseconds > 0) return NULL;
    return fr__error(FR_ERROR_ARGUMENT,
                     "FERRULE_COMPILE_TIMEOUT is \"%.64s\"; set it to a number of seconds, from "
                     "0.001 to 999999",
                     setting);
}

/* A process keeps its environment, its library and its device. PoCL keeps the first form that it
 * is asked for. */
static uint64_t kind_of_process(const fr_helper_setting *setting, const fr_compile_job *job)
{
    const char *identity = job->texts[FR_JOB_IDENTITY] ? job->texts[FR_JOB_IDENTITY] : "";
    const char *form = job->texts[FR_JOB_FORM] ? job->texts[FR_JOB_FORM] : "";
    uint64_t hash = fr__hash_bytes((uint64_t)job->numbers.target, identity, strlen(identity));
    hash = fr__hash_bytes(hash, form, strlen(form));
    hash = fr__hash_bytes(hash, fr__text_string(&setting->library), setting->library.length);
    return fr__hash_bytes(hash, fr__text_string(&setting->environment),
                          setting->environment.length);
}

fr_error *fr__helper_compile(const fr_helper_setting *setting, fr_compile_job job, fr_text *binary)
{
    fr_embedded_program program = {
        .name = "ferrule-compiler",
        .image = {fr__helper_image, fr__helper_image_bytes},
        .environment = &setting->environment,
        .advice_on_time = "FERRULE_COMPILE_TIMEOUT sets that time limit, in seconds",
        .idle_milliseconds = job.numbers.vendor == FR_VENDOR_OPENCL ? OPENCL_IDLE_MILLISECONDS : 0,
        .kind = kind_of_process(setting, &job),
    };
    FR_TRY(read_time_limit(&program.most_milliseconds));
    fr_text request = {0}, cache = {0};
    job.texts[FR_JOB_LIBRARY] = fr__text_string(&setting->library);
    job.texts[FR_JOB_DRIVER] = fr__text_string(&setting->driver);
    fr__text_append(&request, &job.numbers, sizeof job.numbers);
    for (int i = 0; i < FR_JOB_TEXTS; i++) {
        const char *text = job.texts[i] ? job.texts[i] : "";
        fr__text_append(&request, text, strlen(text) + 1);
    }
    if (fr__disk_cache_folder(&cache)) program.spare_folder = cache.data;
    fr_error *error =
        request.failed ? fr__no_memory() : fr__run_embedded(&program, &request, binary);
    fr__text_free(&request);
    fr__text_free(&cache);
    return error;
}
