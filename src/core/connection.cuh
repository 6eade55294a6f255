/* One context's hold on a card: its streams, memory pool and pinned ring. */
#ifndef CORE_CONNECTION_CUH
#define CORE_CONNECTION_CUH

#include "core/cuda.cuh"
#include "core/visit.cuh"

enum { STAGING_LANES = 16, SLOTS_PER_LANE = 2, SLOT_SIZE = 1 << 20 };

/* What primitives/ has loaded of cuBLAS. It is all NULL until then. */
typedef struct cublas {
    void *handle;
    int (*destroy)(void *);
    int (*set_stream)(void *, cudaStream_t);
    int (*multiply_batch)(void *, int, int, int, int, int, const double *, const double *, int,
                          long long, const double *, int, long long, const double *, double *, int,
                          long long, int);
} cublas;

typedef struct connection {
    int card;
    thread_state callers; /* before this card was activated */
    const host_callbacks *host;
    cudaMemPool_t pool;
    cudaStream_t compute;
    cudaStream_t transfer;
    cudaEvent_t handover; /* orders one stream after the other */
    /* The ring, pinned at the first large transfer. A slot's event follows its latest copy. */
    char *slots;
    cudaEvent_t slot_events[STAGING_LANES * SLOTS_PER_LANE];
    cublas blas;
} connection;

static inline connection *connection_of(const executor *on)
{
    return (connection *)on->connection;
}

/* NULL if it cannot be loaded, and then dlerror says why. */
void *open_cublas(void);

risq_status allocate_on_stream(const executor *on, cudaStream_t stream, int64_t size,
                               void **memory);

risq_status upload_staged(const executor *on, const void *host, int64_t size, void **memory);
risq_status send_ahead(const executor *on, void *memory, const void *pinned, int64_t size);
risq_status download_staged(const executor *on, void *host, const void *memory, int64_t size);

#endif
