/* What the CUDA back end says when a part is missing, and where it looks. The driver loads once a
 * process, so each case of that runs in a child. */
#include "backend/backend.h"
#include "backend/cuda/compiler.h"
#include "backend/cuda/matmul.h"
#include "mock.h"
#include "support/test.h"

#include <dlfcn.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Consumes `error`. */
static bool is_unavailable(fr_error *error, const char *words)
{
    bool matches = error && error->status == FR_ERROR_UNAVAILABLE && strstr(error->message, words);
    if (!matches) printf("wanted \"%s\", got \"%s\"\n", words, error ? error->message : "success");
    fr__error_release(error);
    return matches;
}

static bool driver_refuses(unsigned init_result, int version, const char *words)
{
    pid_t child = fork();
    if (child == 0) {
        int count;
        mock.failing_call = "cuInit";
        mock.failure = init_result;
        mock.driver_version = version;
        bool first = is_unavailable(fr__cuda_backend.count_devices(&count), words);
        _exit(!(first && is_unavailable(fr__cuda_backend.count_devices(&count), words)));
    }
    int status = -1;
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

TEST(an_unusable_driver_says_why)
{
    CHECK(driver_refuses(FR_CUDA_ERROR_STUB_LIBRARY, 13000, "stub"));
    CHECK(driver_refuses(FR_CUDA_ERROR_NO_DEVICE, 13000, "no GPU"));
    CHECK(driver_refuses(FR_CUDA_ERROR_NOT_INITIALIZED, 13000, "child of a fork"));
    CHECK(driver_refuses(803, 13000, "cuInit: CUDA error 803"));
    CHECK(driver_refuses(0, 11080, "CUDA 11.8; install NVIDIA's driver"));
}

TEST(an_old_cublaslt_is_passed_over)
{
    fr_cublaslt blas = {0};
    size_t version = mock.cublaslt_version;
    mock.cublaslt_version = 120103;
    /* The search goes on, and may find the real library. */
    fr_error *error = fr__cublaslt_load((fr_cuda_target){0}, &blas);
    CHECK(error ? is_unavailable(error, "12.1 is older") : blas.version >= 120300);
    mock.cublaslt_version = version;
}

TEST(nvrtc_compiles_for_the_device_or_refuses)
{
    fr_nvrtc nvrtc;
    fr_error *error = fr__nvrtc_load((fr_cuda_target){.architecture = 80}, &nvrtc);
    if (error) {
        CHECK(is_unavailable(error, "nvidia-cuda-nvrtc"));
        test_skip("no NVRTC");
        return;
    }
    CHECK(nvrtc.architecture == 80);
    CHECK(!fr__nvrtc_load((fr_cuda_target){.architecture = 79}, &nvrtc));
    CHECK(nvrtc.architecture == 75);
    error = fr__nvrtc_load((fr_cuda_target){.architecture = 990}, &nvrtc);
    CHECK(is_unavailable(error, "cannot compile for sm_990"));
}

static char root[] = "/tmp/ferrule-toolkit-XXXXXX";

/* Valid until the next call. */
static char *under_root(const char *relative)
{
    static char path[256];
    snprintf(path, sizeof path, "%s/%s", root, relative);
    return path;
}

/* Any file that loads and may be executed will do, so it links the mock. */
static bool plant(const char *relative)
{
    Dl_info library;
    char target[4096], *path = under_root(relative);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    return dladdr(mock_other_context(), &library) && realpath(library.dli_fname, target) &&
           symlink(target, path) == 0;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
    (void)info, (void)kind, (void)walk;
    return remove(path);
}

static fr_error *refuse(void *library, fr_cuda_target target, void *result)
{
    (void)library, (void)target, (void)result;
    return fr__error(FR_ERROR_UNAVAILABLE, "refused");
}

/* The error names the first file that was offered. */
static bool search_says(int driver_version, int architecture, const char *words)
{
    static const fr_toolkit_library wanted = {"libpart.so", "nvidia-part", refuse, 0};
    fr_cuda_target target = {driver_version, architecture};
    return is_unavailable(fr__toolkit_load(&wanted, target, NULL), words);
}

TEST(libraries_are_sought_in_order_and_match_the_driver)
{
    REQUIRE(mkdtemp(root));
    CHECK(plant("nvcc/lib64/libpart.so.13") && plant("path/lib/libpart.so.13") &&
          plant("home/lib64/libpart.so.13") && plant("home/lib64/libpart.so.12") &&
          plant("chosen/libpart.so.12") && plant("nvcc/bin/other"));
    char folders[512];
    snprintf(folders, sizeof folders, "::relative:/nowhere:%s", under_root("nvcc/bin"));
    setenv("PATH", folders, 1);
    CHECK(search_says(13000, 90, "CUDA 13 toolkit, or the Python package nvidia-part and"));
    CHECK(search_says(12040, 90, "CUDA 12 toolkit, or the Python package nvidia-part-cu12"));
    CHECK(search_says(13000, 90, "cannot open"));

    CHECK(plant("nvcc/bin/nvcc"));
    CHECK(search_says(13000, 90, "nvcc/bin/../lib64/libpart.so.13: refused"));
    setenv("CUDA_PATH", under_root("path"), 1);
    CHECK(search_says(13000, 90, "path/lib/libpart.so.13: refused"));
    setenv("CUDA_HOME", under_root("home"), 1);
    CHECK(search_says(13000, 90, "home/lib64/libpart.so.13: refused"));
    CHECK(search_says(14000, 90, "home/lib64/libpart.so.13: refused"));
    CHECK(search_says(12080, 90, "home/lib64/libpart.so.12: refused"));
    CHECK(search_says(13000, 70, "home/lib64/libpart.so.12: refused"));
    setenv("FERRULE_CUDA_LIBRARY_DIR", under_root("chosen"), 1);
    CHECK(search_says(13000, 90, "chosen/libpart.so.12: refused"));
    CHECK(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
}
