/* Working on a card from a thread that belongs to someone else.
 *
 * What is put back is the driver's context, and not the runtime's device. A thread that has none
 * reads as being on card 0, and setting that would start a context there: memory on a card that
 * may be another process's, or an error if that process has it exclusively.
 *
 * Meanwhile the thread's capture mode is relaxed. Otherwise, while another library records a graph
 * in the global mode, a wait or an allocation here would fail and spoil that graph. */
#ifndef CORE_VISIT_CUH
#define CORE_VISIT_CUH

#include <cuda_runtime.h>

typedef struct thread_state {
    void *context; /* a CUcontext, or NULL */
    cudaStreamCaptureMode capture_mode;
} thread_state;

/* If the first fails, the thread is as it was, and the second is not called. */
cudaError_t enter_card(int card, thread_state *before);
cudaError_t leave_card(thread_state before);

/* For the length of a block. Memory is freed from any thread, in the middle of other libraries'
 * work, with nobody to report to; so errors are dropped at the end. */
struct card_visit {
    thread_state before;
    const cudaError_t error;
    explicit card_visit(int card) : error(enter_card(card, &before))
    {
    }
    ~card_visit()
    {
        if (error == cudaSuccess)
            (void)leave_card(before);
        (void)cudaGetLastError();
    }
};

#endif
