/* cuBLAS, loaded when a connection first needs it.
 *
 * Its SYRK gives a narrow result to a few blocks, however many rows there are. So each part is one
 * product of a batch, and the triangle is covered panel by panel. */
#include <dlfcn.h>
#include <stdio.h>

#include "core/connection.cuh"
#include "primitives/ops.h"

enum { AS_IT_IS, TRANSPOSED }; /* cublasOperation_t */
enum { PANEL = 128 };
enum { CUBLAS_OUT_OF_MEMORY = 3 };

static risq_status checked(const executor *on, int status, const char *what)
{
    if (status == 0)
        return RISQ_OK;
    if (status == CUBLAS_OUT_OF_MEMORY)
        return cuda_failure(on, cudaErrorMemoryAllocation, what);
    snprintf(on->message, MESSAGE_SIZE, "cuBLAS failed in %s, with status %d", what, status);
    return RISQ_DEVICE_ERROR;
}

template <typename Function> static bool find(void *library, const char *name, Function *function)
{
    *function = (Function)dlsym(library, name);
    return *function != NULL;
}

static risq_status load_cublas(const executor *on, cublas *blas)
{
    int (*create)(void **);
    void *library = open_cublas();
    if (library && find(library, "cublasCreate_v2", &create) &&
        find(library, "cublasDestroy_v2", &blas->destroy) &&
        find(library, "cublasSetStream_v2", &blas->set_stream) &&
        find(library, "cublasDgemmStridedBatched", &blas->multiply_batch))
        return checked(on, create(&blas->handle), "starting cuBLAS");
    snprintf(on->message, MESSAGE_SIZE,
             "this needs cuBLAS on a GPU: %s. Put its folder in LD_LIBRARY_PATH, or use device "
             "\"cpu\".",
             dlerror());
    return RISQ_DEVICE_ERROR;
}

risq_status cross_products_cuda(const executor *on, const cross_products_args *args)
{
    cublas *blas = &connection_of(on)->blas;
    risq_status status = blas->handle ? RISQ_OK : load_cublas(on, blas);
    if (status == RISQ_OK)
        status = checked(on, blas->set_stream(blas->handle, stream_of(on)), "choosing a stream");
    const double one = 1;
    const int width = args->width;
    const long long part_size = (long long)args->part_rows * width;
    for (int first = 0; first < width && status == RISQ_OK; first += PANEL) {
        int end = MIN(first + PANEL, width);
        status = checked(on,
                         blas->multiply_batch(blas->handle, AS_IT_IS, TRANSPOSED, end, end - first,
                                              args->part_rows, &one, args->rows, width, part_size,
                                              args->rows + first, width, part_size, &one,
                                              args->sums + (int64_t)first * width, width,
                                              (long long)width * width, args->parts),
                         "a matrix product");
    }
    return status;
}
