/* The CUDA backend: connecting to a card, its memory pool, graphs, and the plugin's one export. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "build_id.h"
#include "core/connection.cuh"
#include "core/plugin.h"

risq_status cuda_failure(const executor *on, cudaError_t error, const char *what)
{
    (void)cudaGetLastError(); /* or the next op would be blamed for it */
    int length = (int)strcspn(what, "(");
    if (error != cudaErrorMemoryAllocation) {
        snprintf(on->message, MESSAGE_SIZE, "CUDA failed in %.*s: %s", length, what,
                 cudaGetErrorString(error));
        return RISQ_DEVICE_ERROR;
    }
    snprintf(on->message, MESSAGE_SIZE,
             "out of memory: CUDA has no room for its own needs in %.*s. Free what others hold "
             "(risq top lists them), leave it some with memory_limit (--memory-limit), or use "
             "device \"cpu\".",
             length, what);
    return RISQ_OUT_OF_MEMORY;
}

static void disconnect(void *opaque)
{
    connection *card = (connection *)opaque;
    card_visit current(card->card);
    if (card->blas.handle)
        card->blas.destroy(card->blas.handle);
    for (cudaStream_t stream : {card->compute, card->transfer}) {
        if (stream) {
            cudaStreamSynchronize(stream);
            cudaStreamDestroy(stream);
        }
    }
    for (cudaEvent_t event : card->slot_events)
        if (event)
            cudaEventDestroy(event);
    if (card->handover)
        cudaEventDestroy(card->handover);
    if (card->slots)
        cudaFreeHost(card->slots);
    if (card->pool)
        cudaMemPoolDestroy(card->pool);
    free(card);
}

static __global__ void probe_kernel(void)
{
}

static card_code find_code(int card)
{
    cudaFuncAttributes attributes;
    card_visit current(card);
    switch (current.error ? current.error : cudaFuncGetAttributes(&attributes, probe_kernel)) {
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
        return CODE_IS_ABSENT;
    case cudaErrorUnsupportedPtxVersion:
        return CODE_IS_TOO_NEW;
    default:
        return CODE_RUNS;
    }
}

void *open_cublas(void)
{
    char name[32];
    snprintf(name, sizeof name, "libcublas.so.%d", CUDART_VERSION / 1000);
    /* dlopen searches the folders of its caller, so this must not become a jump to it. */
    void *volatile library = dlopen(name, RTLD_NOW | RTLD_LOCAL);
    return library;
}

static const int architectures[] = {__CUDA_ARCH_LIST__, 0};
static const plugin_facts facts = {CUDART_VERSION, architectures, find_code, open_cublas};

static risq_status set_up(executor *on, connection *card)
{
    cudaFuncAttributes has_code_for_card;
    int has_pools;
    card_visit current(card->card);
    if (current.error != cudaSuccess)
        return cuda_failure(on, current.error, "starting on the card");
    CUDA_TRY(on, cudaFuncGetAttributes(&has_code_for_card, probe_kernel));
    CUDA_TRY(on, cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, card->card));
    if (!has_pools) {
        snprintf(on->message, MESSAGE_SIZE,
                 "cuda:%d has no stream-ordered memory pools, which risq needs. If it is a virtual "
                 "GPU, have unified memory enabled for it; or use device \"cpu\".",
                 card->card);
        return RISQ_DEVICE_ERROR;
    }
    CUDA_TRY(on, cudaDeviceGetAttribute(&on->multiprocessors, cudaDevAttrMultiProcessorCount,
                                        card->card));
    CUDA_TRY(on, cudaDeviceGetAttribute(&on->shared_memory, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                                        card->card));
    CUDA_TRY(on, cudaStreamCreateWithFlags(&card->compute, cudaStreamNonBlocking));
    CUDA_TRY(on, cudaStreamCreateWithFlags(&card->transfer, cudaStreamNonBlocking));
    CUDA_TRY(on, cudaEventCreateWithFlags(&card->handover, cudaEventDisableTiming));

    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location = {cudaMemLocationTypeDevice, card->card};
    uint64_t keep_everything = UINT64_MAX;
    CUDA_TRY(on, cudaMemPoolCreate(&card->pool, &properties));
    CUDA_TRY(
        on, cudaMemPoolSetAttribute(card->pool, cudaMemPoolAttrReleaseThreshold, &keep_everything));
    on->connection = card;
    on->stream = card->compute;
    return RISQ_OK;
}

static risq_status connect(executor *on, int number, const host_callbacks *host)
{
    int cards;
    CUDA_TRY(on, cudaGetDeviceCount(&cards));
    if (number >= cards) {
        snprintf(on->message, MESSAGE_SIZE, "there is no cuda:%d: this machine has %d GPU%s",
                 number, cards, cards == 1 ? "" : "s");
        return RISQ_DEVICE_ERROR;
    }
    connection *card = (connection *)calloc(1, sizeof *card);
    if (!card)
        return cuda_failure(on, cudaErrorMemoryAllocation, "connecting to the card");
    card->card = number;
    card->host = host;
    risq_status status = set_up(on, card);
    if (status != RISQ_OK)
        disconnect(card);
    return status;
}

static risq_status deactivate(const executor *on)
{
    CUDA_TRY(on, leave_card(connection_of(on)->callers));
    return RISQ_OK;
}

static risq_status wait(const executor *on)
{
    CUDA_TRY(on, cudaStreamSynchronize(connection_of(on)->compute));
    return RISQ_OK;
}

static risq_status release_memory(const executor *on)
{
    CUDA_TRY(on, cudaStreamSynchronize(connection_of(on)->compute));
    CUDA_TRY(on, cudaMemPoolTrimTo(connection_of(on)->pool, 0));
    return RISQ_OK;
}

static int64_t bytes_reserved(void *card)
{
    uint64_t reserved = 0;
    (void)cudaMemPoolGetAttribute(((connection *)card)->pool, cudaMemPoolAttrReservedMemCurrent,
                                  &reserved);
    return (int64_t)reserved;
}

static risq_status measure_memory(const executor *on, card_memory *memory)
{
    size_t available;
    size_t total;
    uint64_t used;
    CUDA_TRY(on, cudaMemGetInfo(&available, &total));
    CUDA_TRY(
        on, cudaMemPoolGetAttribute(connection_of(on)->pool, cudaMemPoolAttrUsedMemCurrent, &used));
    int64_t reserved = bytes_reserved(on->connection);
    *memory = {(int64_t)total, (int64_t)(available + reserved - used), reserved};
    return RISQ_OK;
}

/* The library counts what is in use against the limit. This keeps the pool's idle memory from
 * taking it past, by letting queued work free what it will and giving back the excess. */
static risq_status keep_pool_within_limit(const executor *on, int64_t coming)
{
    if (!on->memory_limit || bytes_reserved(on->connection) + coming <= on->memory_limit)
        return RISQ_OK;
    CUDA_TRY(on, cudaStreamSynchronize(connection_of(on)->compute));
    CUDA_TRY(on, cudaMemPoolTrimTo(connection_of(on)->pool, on->memory_limit));
    return RISQ_OK;
}

/* An earlier call may have had a higher limit, or none. */
static risq_status activate(const executor *on)
{
    CUDA_TRY(on, enter_card(connection_of(on)->card, &connection_of(on)->callers));
    risq_status status = keep_pool_within_limit(on, 0);
    if (status != RISQ_OK)
        (void)leave_card(connection_of(on)->callers);
    return status;
}

risq_status allocate_on_stream(const executor *on, cudaStream_t stream, int64_t size, void **memory)
{
    enum { LARGE_SHARE = 16 }; /* of the limit; a smaller array is not worth a wait */
    bool is_large = size >= on->memory_limit / LARGE_SHARE;
    risq_status kept = is_large ? keep_pool_within_limit(on, size) : RISQ_OK;
    if (kept != RISQ_OK)
        return kept;
    /* The second try has what the pool was keeping in pieces, and what queued work has freed. */
    for (int attempt = 0; attempt < 2; attempt++) {
        cudaError_t allocation =
            cudaMallocFromPoolAsync(memory, size, connection_of(on)->pool, stream);
        if (allocation != cudaErrorMemoryAllocation) {
            CUDA_TRY(on, allocation);
            return RISQ_OK;
        }
        (void)cudaGetLastError();
        risq_status status = release_memory(on);
        if (status != RISQ_OK)
            return status;
    }
    return RISQ_OUT_OF_MEMORY;
}

static risq_status allocate(const executor *on, int64_t size, void **memory)
{
    return allocate_on_stream(on, connection_of(on)->compute, size, memory);
}

static void deallocate(void *opaque, void *memory, bool lent)
{
    connection *card = (connection *)opaque;
    card_visit current(card->card);
    /* The card cannot be waited for while a graph is being recorded, which is brief. */
    for (int tries = 1000; lent && tries > 0; tries--) {
        if (cudaDeviceSynchronize() != cudaErrorStreamCaptureUnsupported)
            break;
        usleep(100);
    }
    cudaFreeAsync(memory, card->compute);
}

static risq_status pin(const executor *on, void *host, int64_t size)
{
    int shares_addresses;
    CUDA_TRY(on,
             cudaDeviceGetAttribute(&shares_addresses, cudaDevAttrCanUseHostPointerForRegisteredMem,
                                    connection_of(on)->card));
    if (!shares_addresses)
        return cuda_failure(on, cudaErrorNotSupported, "using the host's memory from the card");
    CUDA_TRY(on, cudaHostRegister(host, size, cudaHostRegisterMapped));
    return RISQ_OK;
}

static void unpin(void *opaque, void *host)
{
    connection *card = (connection *)opaque;
    card_visit current(card->card);
    cudaStreamSynchronize(card->compute);
    cudaStreamSynchronize(card->transfer);
    cudaHostUnregister(host);
}

static risq_status copy(const executor *on, void *target, const void *source, int64_t size)
{
    CUDA_TRY(on, cudaMemcpyAsync(target, source, size, cudaMemcpyDefault, stream_of(on)));
    return RISQ_OK;
}

static risq_status fill(const executor *on, void *memory, int byte, int64_t size)
{
    CUDA_TRY(on, cudaMemsetAsync(memory, byte, size, stream_of(on)));
    return RISQ_OK;
}

static risq_status await_event(const executor *on, void *event)
{
    CUDA_TRY(on, cudaStreamWaitEvent(stream_of(on), (cudaEvent_t)event));
    return RISQ_OK;
}

static risq_status check_launches(const executor *on, const char *name)
{
    cudaError_t error = cudaGetLastError();
    return error == cudaSuccess ? RISQ_OK : cuda_failure(on, error, name);
}

/* Recording borrows the transfer stream: another thread may at any time queue a free on the
 * compute stream, and that must not become part of the graph. */
static risq_status begin_recording(executor *on)
{
    cudaStream_t stream = connection_of(on)->transfer;
    CUDA_TRY(on, cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal));
    on->stream = stream;
    return RISQ_OK;
}

typedef struct card_graph {
    int card;
    cudaGraphExec_t ready;
} card_graph;

static cudaError_t instantiate(int card, cudaGraph_t captured, void **graph)
{
    card_graph *made = (card_graph *)malloc(sizeof *made);
    if (!made)
        return cudaErrorMemoryAllocation;
    made->card = card;
    cudaError_t error = cudaGraphInstantiate(&made->ready, captured);
    if (error == cudaSuccess)
        *graph = made;
    else
        free(made);
    return error;
}

/* With `graph` NULL, the recording is thrown away. */
static risq_status end_recording(executor *on, void **graph)
{
    cudaGraph_t captured = NULL;
    cudaError_t error = cudaStreamEndCapture(stream_of(on), &captured);
    on->stream = connection_of(on)->compute;
    if (error == cudaSuccess && graph)
        error = instantiate(connection_of(on)->card, captured, graph);
    if (captured)
        CUDA_TRY(on, cudaGraphDestroy(captured));
    return error == cudaSuccess ? RISQ_OK : cuda_failure(on, error, "recording a graph");
}

static risq_status replay(const executor *on, void *graph)
{
    CUDA_TRY(on, cudaGraphLaunch(((card_graph *)graph)->ready, stream_of(on)));
    return RISQ_OK;
}

static void free_recording(void *graph)
{
    card_visit current(((card_graph *)graph)->card);
    cudaGraphExecDestroy(((card_graph *)graph)->ready);
    free(graph);
}

#define CUDA_TABLE(name) &name##_ops_cuda,

static const backend cuda_backend = {
    .ops = {DOMAINS(CUDA_TABLE)},
    .connect = connect,
    .disconnect = disconnect,
    .activate = activate,
    .deactivate = deactivate,
    .allocate = allocate,
    .deallocate = deallocate,
    .release_memory = release_memory,
    .measure_memory = measure_memory,
    .bytes_reserved = bytes_reserved,
    .upload = upload_staged,
    .download = download_staged,
    .copy = copy,
    .fill = fill,
    .wait = wait,
    .await_event = await_event,
    .facts = &facts,
    .pin = pin,
    .unpin = unpin,
    .send_ahead = send_ahead,
    .after_op = check_launches,
    .begin_recording = begin_recording,
    .end_recording = end_recording,
    .replay = replay,
    .free_recording = free_recording,
};

const backend *risq_plugin(const char *build_id)
{
    return strcmp(build_id, BUILD_ID) == 0 ? &cuda_backend : NULL;
}
