/* Copies between ordinary host memory and the card.
 *
 * The driver moves pageable memory at a sixth of the link's speed, and pinning a whole array costs
 * more than copying it. So several host threads each own a lane of two small pinned slots: while
 * the link moves one, the thread fills or drains the other. All of it is on the transfer stream,
 * so an upload overlaps the kernels that were queued before it. */
#include "core/connection.cuh"

/* Below this, the driver's own staging is as fast. */
enum { LEAST_STAGED = 4 * SLOT_SIZE };

typedef struct transfer {
    const connection *card;
    char *host;
    char *device;
    int64_t size;
    int64_t share; /* bytes for each lane */
    cudaError_t *errors;
} transfer;

typedef struct slot {
    char *memory;
    cudaEvent_t event;
} slot;

static slot slot_for(const transfer *job, int64_t lane, int64_t offset)
{
    int64_t index = lane * SLOTS_PER_LANE + offset / SLOT_SIZE % SLOTS_PER_LANE;
    return slot{job->card->slots + index * SLOT_SIZE, job->card->slot_events[index]};
}

#define LANE_TRY(call)             \
    do {                           \
        cudaError_t error_ = call; \
        if (error_ != cudaSuccess) \
            return error_;         \
    } while (0)

static cudaError_t upload_lane(const transfer *job, int64_t lane, int64_t begin, int64_t end)
{
    for (int64_t at = begin; at < end; at += SLOT_SIZE) {
        slot next = slot_for(job, lane, at);
        size_t size = MIN(SLOT_SIZE, end - at);
        LANE_TRY(cudaEventSynchronize(next.event));
        memcpy(next.memory, job->host + at, size);
        LANE_TRY(cudaMemcpyAsync(job->device + at, next.memory, size, cudaMemcpyHostToDevice,
                                 job->card->transfer));
        LANE_TRY(cudaEventRecord(next.event, job->card->transfer));
    }
    return cudaSuccess;
}

static cudaError_t download_lane(const transfer *job, int64_t lane, int64_t begin, int64_t end)
{
    for (int64_t at = begin; at < end + SLOT_SIZE; at += SLOT_SIZE) {
        if (at < end) {
            slot next = slot_for(job, lane, at);
            LANE_TRY(cudaMemcpyAsync(next.memory, job->device + at, MIN(SLOT_SIZE, end - at),
                                     cudaMemcpyDefault, job->card->transfer));
            LANE_TRY(cudaEventRecord(next.event, job->card->transfer));
        }
        int64_t arrived = at - SLOT_SIZE;
        if (arrived >= begin) {
            slot full = slot_for(job, lane, arrived);
            LANE_TRY(cudaEventSynchronize(full.event));
            memcpy(job->host + arrived, full.memory, MIN(SLOT_SIZE, end - arrived));
        }
    }
    return cudaSuccess;
}

typedef cudaError_t lane_function(const transfer *job, int64_t lane, int64_t begin, int64_t end);

template <lane_function move>
static void run_lane(const void *args, int64_t begin, int64_t end, int)
{
    const transfer *job = (const transfer *)args;
    int64_t lane = begin / job->share;
    card_visit current(job->card->card);
    job->errors[lane] = current.error != cudaSuccess ? current.error : move(job, lane, begin, end);
}

static risq_status pin_ring(const executor *on, connection *card)
{
    for (cudaEvent_t &event : card->slot_events)
        if (!event)
            CUDA_TRY(on, cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    CUDA_TRY(on, cudaMallocHost(&card->slots, STAGING_LANES * SLOTS_PER_LANE * SLOT_SIZE));
    return RISQ_OK;
}

static risq_status run_lanes(const executor *on, range_function *lane, const void *host,
                             const void *device, int64_t size)
{
    connection *card = connection_of(on);
    risq_status status = card->slots ? RISQ_OK : pin_ring(on, card);
    if (status != RISQ_OK)
        return status;
    cudaError_t errors[STAGING_LANES] = {};
    int64_t lanes = MIN(on->threads, STAGING_LANES);
    int64_t share = ceiling_division(size, lanes * SLOT_SIZE) * SLOT_SIZE;
    transfer job = {card, (char *)host, (char *)device, size, share, errors};
    card->host->parallel_for(on, size, share, lane, &job);
    for (cudaError_t staged_copy : errors)
        CUDA_TRY(on, staged_copy);
    return RISQ_OK;
}

static risq_status order_after(const executor *on, cudaStream_t later, cudaStream_t earlier)
{
    CUDA_TRY(on, cudaEventRecord(connection_of(on)->handover, earlier));
    CUDA_TRY(on, cudaStreamWaitEvent(later, connection_of(on)->handover));
    return RISQ_OK;
}

static bool is_pinned(const void *host, int64_t size)
{
    for (const char *end : {(const char *)host, (const char *)host + size - 1}) {
        cudaPointerAttributes place;
        if (cudaPointerGetAttributes(&place, end) != cudaSuccess ||
            place.type != cudaMemoryTypeHost)
            return false;
    }
    return true;
}

static risq_status send(const executor *on, void *memory, const void *host, int64_t size)
{
    const connection *card = connection_of(on);
    risq_status status = RISQ_OK;
    if (size >= LEAST_STAGED && !is_pinned(host, size)) {
        status = run_lanes(on, run_lane<upload_lane>, host, memory, size);
    } else {
        /* The caller may free `host` at once, and if it is pinned the copy has not yet read it. */
        CUDA_TRY(on, cudaMemcpyAsync(memory, host, size, cudaMemcpyHostToDevice, card->transfer));
        CUDA_TRY(on, cudaStreamSynchronize(card->transfer));
    }
    return status != RISQ_OK ? status : order_after(on, card->compute, card->transfer);
}

risq_status upload_staged(const executor *on, const void *host, int64_t size, void **memory)
{
    cudaStream_t stream = connection_of(on)->transfer;
    risq_status status = allocate_on_stream(on, stream, size, memory);
    if (status != RISQ_OK)
        return status;
    status = send(on, *memory, host, size);
    if (status != RISQ_OK)
        CUDA_TRY(on, cudaFreeAsync(*memory, stream));
    return status;
}

risq_status send_ahead(const executor *on, void *memory, const void *pinned, int64_t size)
{
    const connection *card = connection_of(on);
    risq_status status = order_after(on, card->transfer, card->compute);
    if (status == RISQ_OK)
        status = order_after(on, card->compute, card->transfer);
    if (status == RISQ_OK && size)
        CUDA_TRY(on, cudaMemcpyAsync(memory, pinned, size, cudaMemcpyHostToDevice, card->transfer));
    return status;
}

risq_status download_staged(const executor *on, void *host, const void *memory, int64_t size)
{
    const connection *card = connection_of(on);
    if (size < LEAST_STAGED) {
        CUDA_TRY(on, cudaMemcpyAsync(host, memory, size, cudaMemcpyDefault, card->compute));
        CUDA_TRY(on, cudaStreamSynchronize(card->compute));
        return RISQ_OK;
    }
    risq_status status = order_after(on, card->transfer, card->compute);
    return status != RISQ_OK ? status : run_lanes(on, run_lane<download_lane>, host, memory, size);
}
