#include <dlfcn.h>

#include "core/visit.cuh"

/* The runtime cannot leave a thread without a context. The driver's errors have its numbers. */
typedef struct context_calls {
    cudaError_t (*get)(void **context);
    cudaError_t (*set)(void *context);
} context_calls;

static context_calls find_calls(void)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!driver)
        return {};
    return {(cudaError_t(*)(void **))dlsym(driver, "cuCtxGetCurrent"),
            (cudaError_t(*)(void *))dlsym(driver, "cuCtxSetCurrent")};
}

static const context_calls &contexts(void)
{
    static const context_calls found = find_calls();
    return found;
}

cudaError_t enter_card(int card, thread_state *before)
{
    *before = {NULL, cudaStreamCaptureModeRelaxed};
    if (!contexts().get || !contexts().set)
        return cudaErrorInsufficientDriver;
    (void)contexts().get(&before->context); /* it fails until the driver has started */
    cudaError_t error = cudaSetDevice(card);
    if (error == cudaSuccess)
        error = cudaThreadExchangeStreamCaptureMode(&before->capture_mode);
    if (error != cudaSuccess)
        (void)contexts().set(before->context);
    return error;
}

cudaError_t leave_card(thread_state before)
{
    cudaError_t exchanged = cudaThreadExchangeStreamCaptureMode(&before.capture_mode);
    cudaError_t restored = contexts().set(before.context);
    return exchanged != cudaSuccess ? exchanged : restored;
}
