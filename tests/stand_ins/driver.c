// A stand-in for NVIDIA's driver, which fails on request and keeps count of memory. Alone it runs no kernel, so its
// pixels mean nothing. Given a real driver, it passes every call on that it does not fail.
//
//   cc -shared -fPIC -o FOLDER/libcuda.so driver.c -ldl -lpthread; LD_LIBRARY_PATH=FOLDER halation ...
//
// DRIVER_REAL        the driver to pass calls on to, such as libcuda.so.1
// DRIVER_FAIL_FROM   every call fails from this one on, counting from 1
// DRIVER_FAIL_WHILE  every call fails while this file exists
// DRIVER_FAIL_CALL   the function of this name fails
// DRIVER_VERSION     the CUDA version to report, such as 11080
// DRIVER_FREE_MB     the free memory to report
// DRIVER_LIMIT_MB    allocations fail beyond this, as when another program has taken the rest
// DRIVER_REPORT      a file that gets the counts, as JSON, at exit
//
// Built with -DWITHOUT_LAUNCH, it lacks a function, which makes the caller panic.

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { SUCCESS = 0, INVALID_VALUE = 1, OUT_OF_MEMORY = 2, INVALID_GRAPHICS_CONTEXT = 219, UNKNOWN = 999 };
enum { MULTIPROCESSORS = 16, MAJOR = 75, MAX_BLOCKS = 1 << 16 };

typedef void *Handle;
typedef unsigned Count;
typedef struct {
    size_t x, y;
    int kind;
    void *host, *device, *array;
    size_t pitch;
} End;
typedef struct {
    End from, to;
    size_t length, rows;
} Copy;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    char *start;
    size_t bytes;
} blocks[MAX_BLOCKS];
static size_t block_count, held, peak;
static long calls, last_download, last_allocation, launches, refusals, programs, copied;

static long setting(const char *name, long otherwise) { return getenv(name) ? atol(getenv(name)) : otherwise; }

static int fails(const char *function) {
    const char *flag = getenv("DRIVER_FAIL_WHILE"), *named = getenv("DRIVER_FAIL_CALL");
    return __sync_add_and_fetch(&calls, 1) >= setting("DRIVER_FAIL_FROM", 1L << 60) || (flag && !access(flag, F_OK)) ||
           (named && !strcmp(named, function));
}

static void *real(const char *function) {
    static void *library;
    const char *name = getenv("DRIVER_REAL");
    if (name && !library && !(library = dlopen(name, RTLD_NOW))) {
        fprintf(stderr, "%s\n", dlerror());
        abort();
    }
    return library ? dlsym(library, function) : NULL;
}

// Copies outside an allocation are a bug in the caller.
static void check_inside(char *start, size_t bytes) {
    int is_inside = 0;
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < block_count; i++)
        is_inside |= start >= blocks[i].start && start + bytes <= blocks[i].start + blocks[i].bytes;
    pthread_mutex_unlock(&lock);
    if (!is_inside) abort();
}

static int upload_rows(Copy *copy) {
    if (copy->length > copy->to.pitch || copy->length > copy->from.pitch) return INVALID_VALUE;
    for (size_t y = 0; y < copy->rows; y++)
        memcpy((char *)copy->to.device + y * copy->to.pitch, (char *)copy->from.host + y * copy->from.pitch, copy->length);
    return SUCCESS;
}

// Defines a function that fails on request, and otherwise does `before` and then the real call or `alone`.
#define CALL(name, parameters, arguments, before, alone) \
    int name parameters {                                \
        if (fails(#name)) return UNKNOWN;                \
        before;                                          \
        int(*next) parameters = real(#name);             \
        if (next) return next arguments;                 \
        alone;                                           \
        return SUCCESS;                                  \
    }
#define PLAIN(name, type) CALL(name, (type a), (a), , )
#define MAKES(name, type) CALL(name, (Handle * made, type a), (made, a), , *made = &calls)

PLAIN(cuInit, Count)
PLAIN(cuCtxSetCurrent, Handle)
PLAIN(cuDevicePrimaryCtxRelease_v2, int)
PLAIN(cuStreamSynchronize, Handle)
PLAIN(cuStreamDestroy_v2, Handle)
PLAIN(cuModuleUnload, Handle)
PLAIN(cuEventSynchronize, Handle)
PLAIN(cuEventDestroy_v2, Handle)
PLAIN(cuGraphicsUnregisterResource, Handle)
MAKES(cuDevicePrimaryCtxRetain, int)
MAKES(cuStreamCreate, Count)
MAKES(cuEventCreate, Count)
MAKES(cuModuleLoadData, void *)
PLAIN(cuLinkDestroy, Handle)
CALL(cuLinkCreate_v2, (Count n, void *options, void *values, Handle *made), (n, options, values, made), , *made = &calls)
CALL(cuLinkAddData_v2, (Handle link, int kind, char *ptx, size_t size, char *name, Count n, void *options, void *values),
     (link, kind, ptx, size, name, n, options, values), __sync_add_and_fetch(&programs, !!strstr(ptx, ".entry map(")), )
CALL(cuLinkComplete, (Handle link, void **code, size_t *size), (link, code, size), , *code = &calls)
CALL(cuDriverGetVersion, (int *version), (version), if ((*version = setting("DRIVER_VERSION", 0))) return SUCCESS,
     *version = 12040)
CALL(cuDeviceGet, (int *device, int n), (device, n), , *device = 0)
CALL(cuDeviceGetName, (char *name, int n, int device), (name, n, device), , strcpy(name, "Stand-in GPU"))
CALL(cuDeviceGetAttribute, (int *value, int which, int device), (value, which, device), ,
     *value = which == MAJOR ? 8 : which == MULTIPROCESSORS ? 20 : 6)
CALL(cuMemGetInfo_v2, (size_t *free, size_t *total), (free, total),
     if ((*free = *total = setting("DRIVER_FREE_MB", 0) << 20)) return SUCCESS, *free = *total = 4L << 30)
CALL(cuModuleGetFunction, (Handle * made, Handle module, char *name), (made, module, name), , *made = &calls)
CALL(cuEventRecord, (Handle event, Handle stream), (event, stream), , )
CALL(cuEventElapsedTime, (float *ms, Handle start, Handle end), (ms, start, end), , *ms = 0.1f)
CALL(cuMemsetD8Async, (char *to, unsigned char value, size_t n, Handle stream), (to, value, n, stream),
     check_inside(to, n), memset(to, value, n))
CALL(cuMemcpyHtoDAsync_v2, (char *to, char *from, size_t n, Handle stream), (to, from, n, stream),
     (check_inside(to, n), __sync_add_and_fetch(&copied, n)), memcpy(to, from, n))
CALL(cuMemcpyDtoHAsync_v2, (char *to, char *from, size_t n, Handle stream), (to, from, n, stream),
     (check_inside(from, n), last_download = calls, __sync_add_and_fetch(&copied, n)), memset(to, 0, n))
CALL(cuMemcpy2DAsync_v2, (Copy * copy, Handle stream), (copy, stream),
     if (copy->to.device) check_inside(copy->to.device, (copy->rows - 1) * copy->to.pitch + copy->length),
     return upload_rows(copy))
CALL(cuGraphicsGLRegisterImage, (Handle * made, Count texture, Count target, Count flags),
     (made, texture, target, flags), , return INVALID_GRAPHICS_CONTEXT)
CALL(cuGraphicsMapResources, (Count n, Handle *list, Handle stream), (n, list, stream), , )
CALL(cuGraphicsUnmapResources, (Count n, Handle *list, Handle stream), (n, list, stream), , )
CALL(cuGraphicsSubResourceGetMappedArray, (Handle * made, Handle resource, Count index, Count level),
     (made, resource, index, level), , )
#ifndef WITHOUT_LAUNCH
CALL(cuLaunchKernel,
     (Handle f, Count x, Count y, Count z, Count u, Count v, Count w, Count shared, Handle stream, Handle a, Handle b),
     (f, x, y, z, u, v, w, shared, stream, a, b), __sync_add_and_fetch(&launches, 1), )
#endif

// A shared mapping, so that the device's memory does not count as the program's own.
static int allocate(char **address, size_t bytes) {
    *address = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    return *address == MAP_FAILED ? OUT_OF_MEMORY : SUCCESS;
}

int cuMemAlloc_v2(char **address, size_t bytes) {
    if (fails(__func__)) return UNKNOWN;
    int (*next)(char **, size_t) = real(__func__), result = OUT_OF_MEMORY;
    pthread_mutex_lock(&lock);
    if (block_count < MAX_BLOCKS && held + bytes <= (size_t)setting("DRIVER_LIMIT_MB", 1 << 30) << 20)
        result = next ? next(address, bytes) : allocate(address, bytes);
    if (result == SUCCESS) {
        last_allocation = launches;
        blocks[block_count].start = *address;
        held += blocks[block_count++].bytes = bytes;
        if (held > peak) peak = held;
    } else {
        refusals++;
    }
    pthread_mutex_unlock(&lock);
    return result;
}

int cuMemFree_v2(char *address) {
    if (fails(__func__)) return UNKNOWN;
    int (*next)(char *) = real(__func__);
    pthread_mutex_lock(&lock);
    size_t i = 0;
    while (i < block_count && blocks[i].start != address) i++;
    if (i == block_count) abort();
    size_t bytes = blocks[i].bytes;
    held -= bytes;
    blocks[i] = blocks[--block_count];
    pthread_mutex_unlock(&lock);
    return next ? next(address) : (munmap(address, bytes), SUCCESS);
}

// The library is opened once only to see that it is there, and those counts are not the ones wanted.
__attribute__((destructor)) static void report(void) {
    FILE *file = calls && getenv("DRIVER_REPORT") ? fopen(getenv("DRIVER_REPORT"), "w") : NULL;
    if (!file) return;
    fprintf(file, "{\"calls\": %ld, \"last_download\": %ld, \"last_allocation\": %ld, \"launches\": %ld, \"refusals\": %ld, ",
            calls, last_download, last_allocation, launches, refusals);
    fprintf(file, "\"programs\": %ld, \"copied\": %ld, \"peak\": %zu, \"held\": %zu}\n", programs, copied, peak, held);
    fclose(file);
}
