/* Each slice is cut into regions, each with a lock. A thread hashes its share of the keys into a
 * bucket per region, and empties a bucket while it holds that region's lock. So no atomic
 * instruction is needed per key, and the bits are those that one thread would set. */
#include "probe/regions.h"

#include "core/memory.h"
#include "core/threads.h"
#include "keys/key_type.h"
#include "kinds/blocks.h"

enum { MAX_REGIONS = 64, BUCKET = 4096, CACHED = 8 << 20 };
enum { MAX_SCRATCH = 56 << 20 }; /* of a batch's 64 MiB; prehash.c may hold the rest */

typedef struct bucket {
    uint64_t *end;
    uint64_t values[BUCKET];
} bucket;

typedef struct job {
    const bg_filter *filter;
    bg_batch batch;
    bg_blocks blocks;
    unsigned parts;
    unsigned regions, shift; /* a line is in region line >> shift */
    bucket *buckets;         /* by part, slice and region */
    bg_mutex locks[MAX_REGIONS];
} job;

/* Waits for the region only if the bucket has no room for another stage. */
static void drain(job *work, bucket *full, unsigned slice, unsigned region, bool must) {
    size_t count = (size_t)(full->end - full->values);
    bg_mutex *lock = &work->locks[(region + slice * work->regions) % MAX_REGIONS];
    if (must || count + BG_STAGE > BUCKET)
        bg_mutex_lock(lock);
    else if (count < BUCKET / 2 || !bg_mutex_try_lock(lock))
        return;
    bg_blocks_add_values(work->filter->runtime.kernel, work->blocks, slice, full->values, count);
    bg_mutex_unlock(lock);
    full->end = full->values;
}

static void deal(job *work, bucket *buckets, unsigned slice, bg_hashes keys, bool last) {
    _Alignas(BG_LINE_BYTES) uint64_t drawn[BG_STAGE];
    const uint64_t *values = bg_draw_many(work->filter, keys, slice, drawn);
    uint64_t lines = work->blocks.lines;
    unsigned shift = work->shift;
    BG_UNROLL(4)
    for (size_t i = 0; i < keys.count; i++)
        *buckets[bg_reduce(values[i], lines) >> shift].end++ = values[i];
    for (unsigned region = 0; region < work->regions; region++)
        drain(work, &buckets[region], slice, region, last);
}

static bg_status add_part(void *context, unsigned part) {
    job *work = context;
    size_t bucket_count = (size_t)work->blocks.slices * work->regions;
    bucket *buckets = work->buckets + part * bucket_count;
    for (size_t i = 0; i < bucket_count; i++)
        buckets[i].end = buckets[i].values;

    size_t count = work->batch.count;
    bg_batch share = bg_batch_part(work->batch, bg_part_start(count, part, work->parts),
                                   bg_part_start(count, part + 1, work->parts));
    for (size_t start = 0; start < share.count; start += BG_STAGE) {
        bg_stage stage;
        BG_TRY(bg_hash_stage(work->filter, share, start, &stage));
        for (unsigned slice = 0; slice < work->blocks.slices; slice++)
            deal(work, buckets + slice * work->regions, slice, stage.hashes,
                 start + BG_STAGE >= share.count);
    }
    return BG_OK;
}

bool bg_add_in_regions(bg_filter *filter, bg_batch batch, unsigned parts) {
    /* A key that can be refused must stop the batch before any later key is added. */
    bool keys_all_fit = !filter->key_type->prepare || batch.form == BG_BATCH_HASHES ||
                        (batch.form == BG_BATCH_INTEGERS && filter->key_type->integer_width == 8);
    if (!filter->kind->blocks || filter->collector || filter->runtime.concurrent || !keys_all_fit)
        return false;
    /* In the cache, dealing an integer costs as much as adding it, so two threads gain nothing. */
    if (batch.form == BG_BATCH_INTEGERS && parts == 2 && filter->tables->shape.size < CACHED)
        return false;

    job work = {filter, batch, filter->kind->blocks(filter->tables)};
    while ((work.blocks.lines - 1) >> work.shift >= bg_min(MAX_REGIONS, 8 * parts))
        work.shift++;
    work.regions = (unsigned)((work.blocks.lines - 1) >> work.shift) + 1;
    size_t part_size = sizeof(bucket) * work.blocks.slices * work.regions;
    work.parts = (unsigned)bg_min(parts, MAX_SCRATCH / part_size);
    work.buckets = bg_allocate(&filter->runtime, work.parts * part_size);
    if (!work.buckets)
        return false;

    for (size_t i = 0; i < MAX_REGIONS; i++)
        bg_mutex_init(&work.locks[i]);
    bg_status status = bg_run_parts(add_part, &work, work.parts);
    for (size_t i = 0; i < MAX_REGIONS; i++)
        bg_mutex_destroy(&work.locks[i]);
    bg_release(&filter->runtime, work.buckets);
    return status == BG_OK;
}
