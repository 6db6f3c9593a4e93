/* Keys are read a batch at a time, sorted into shards, and solved a shard at a time in the cache. A
 * batch is one part of the key set with its many shards, or else one shard with its many parts. */
#include "kinds/static/fill.h"

#include "core/memory.h"
#include "core/threads.h"
#include "kinds/collector/collector.h"

#include <stdlib.h>

typedef struct job {
    const bg_filter *filter;
    bg_ribbon table;
    const bg_key_set *keys;
    uint64_t keys_per_spare;
    unsigned batches, threads;
    uint64_t batch_shards, largest_batch;
    uint64_t keys_before[BG_KEY_SET_PARTS + 1]; /* each part */
} job;

typedef struct columns {
    uint64_t *low, *high; /* the same, unless the filter is wide */
} columns;

/* One thread's memory. */
typedef struct scratch {
    columns read, sorted;
    uint64_t *ends; /* of each shard's keys in `sorted` */
    bg_row *rows;
    uint64_t row_count;
} scratch;

static unsigned first_part(const job *work, unsigned batch) {
    return batch * (BG_KEY_SET_PARTS / work->batches);
}

static uint64_t keys_before(const job *work, unsigned batch) {
    return work->keys_before[first_part(work, batch)];
}

static bg_status read_batch(const job *work, unsigned batch, columns into) {
    for (unsigned part = first_part(work, batch); part < first_part(work, batch + 1); part++) {
        uint64_t at = work->keys_before[part] - keys_before(work, batch);
        BG_TRY(work->keys->read(work->keys, part, into.low + at, into.high + at));
    }
    return BG_OK;
}

static void sort_batch(const job *work, unsigned batch, const scratch *memory) {
    uint64_t count = keys_before(work, batch + 1) - keys_before(work, batch);
    uint64_t shards = work->table.shards;
    uint64_t first = batch * work->batch_shards;
    uint64_t *restrict ends = memory->ends;
    columns from = memory->read;
    columns to = memory->sorted;
    memset(ends, 0, (work->batch_shards + 1) * sizeof *ends);
    for (size_t i = 0; i < count; i++)
        ends[bg_reduce(from.low[i], shards) - first + 1]++;
    for (size_t shard = 1; shard < work->batch_shards; shard++)
        ends[shard] += ends[shard - 1];
    for (size_t i = 0; i < count; i++) {
        uint64_t at = ends[bg_reduce(from.low[i], shards) - first]++;
        bg_prefetch_to_write(to.low + at + 8);
        to.low[at] = from.low[i];
        if (to.high != to.low)
            to.high[at] = from.high[i];
    }
}

static bg_status reserve_rows(const bg_runtime *runtime, scratch *memory, uint64_t slots) {
    if (slots <= memory->row_count)
        return BG_OK;
    bg_release(runtime, memory->rows);
    memory->row_count = slots + slots / 8;
    memory->rows = bg_allocate(runtime, memory->row_count * sizeof *memory->rows);
    return memory->rows ? BG_OK : BG_NO_MEMORY;
}

static int compare_hashes(const void *a, const void *b) {
    return (bg_load64(a) > bg_load64(b)) - (bg_load64(a) < bg_load64(b));
}

/* Each key of a solved shard took a row, unless it repeats or, rarely, follows from others. Only
 * then are the keys sorted to find out. */
static bool has_repeat(bg_hashes keys, const bg_row *rows, uint64_t row_count) {
    size_t taken = 0;
    for (size_t i = 0; i < row_count; i++)
        taken += rows[i].slots & 1;
    if (taken == keys.count)
        return false;
    qsort((uint64_t *)keys.low, keys.count, sizeof *keys.low, compare_hashes);
    for (size_t i = 1; i < keys.count; i++)
        if (keys.low[i] == keys.low[i - 1])
            return true;
    return false;
}

static bg_status fill_shard(const job *work, uint64_t index, uint64_t earlier_keys, bg_hashes keys,
                            scratch *memory) {
    const bg_runtime *runtime = &work->filter->runtime;
    uint64_t first = bg_blocks_before(earlier_keys, index, work->keys_per_spare);
    uint64_t blocks =
        bg_blocks_before(earlier_keys + keys.count, index + 1, work->keys_per_spare) - first;
    for (unsigned seed = 0; blocks <= 1 << BG_SPAN_BITS && seed < 1 << BG_SEED_BITS; seed++) {
        BG_TRY(reserve_rows(runtime, memory, blocks * BG_RIBBON_WIDTH));
        uint64_t shard = bg_shard_word(first, blocks, seed);
        if (runtime->kernel->ribbon->solve(&work->table, shard, keys.low, keys.high, keys.count,
                                           memory->rows)) {
            bg_store64(work->table.directory + 8 * index, shard);
            bool repeats =
                work->keys->is_guess && has_repeat(keys, memory->rows, blocks * BG_RIBBON_WIDTH);
            return repeats ? bg_fail(BG_INVALID, "a key repeats") : BG_OK;
        }
    }
    return bg_fail(BG_FULL, "these keys' hashes collide, as if chosen to; use a random seed");
}

static bg_status fill_batch(const job *work, unsigned batch, scratch *memory) {
    if (work->batch_shards == 1) {
        BG_TRY(read_batch(work, batch, memory->sorted));
        memory->ends[0] = keys_before(work, batch + 1) - keys_before(work, batch);
    } else {
        BG_TRY(read_batch(work, batch, memory->read));
        sort_batch(work, batch, memory);
    }
    for (uint64_t shard = 0, start = 0; shard < work->batch_shards; start = memory->ends[shard++]) {
        bg_hashes keys = {.low = memory->sorted.low + start,
                          .high = memory->sorted.high + start,
                          .count = memory->ends[shard] - start};
        BG_TRY(fill_shard(work, batch * work->batch_shards + shard,
                          keys_before(work, batch) + start, keys, memory));
    }
    return BG_OK;
}

/* Two sets of columns, and the shards' ends. */
static uint64_t scratch_bytes(const job *work) {
    uint64_t column_count = work->filter->wide ? 4 : 2;
    return (column_count * work->largest_batch + work->batch_shards + 1) * sizeof(uint64_t);
}

static bg_status fill_share(void *context, unsigned thread) {
    const job *work = context;
    const bg_runtime *runtime = &work->filter->runtime;
    void *allocation = NULL;
    uint64_t *words = bg_allocate_lines(runtime, scratch_bytes(work), &allocation);
    if (!words)
        return BG_NO_MEMORY;
    uint64_t to_high = work->filter->wide ? work->largest_batch : 0;
    uint64_t *sorted = words + to_high + work->largest_batch;
    scratch memory = {.read = {words, words + to_high},
                      .sorted = {sorted, sorted + to_high},
                      .ends = sorted + to_high + work->largest_batch};
    bg_status status = BG_OK;
    for (unsigned batch = thread; batch < work->batches && status == BG_OK; batch += work->threads)
        status = fill_batch(work, batch, &memory);
    bg_release(runtime, memory.rows);
    bg_release(runtime, allocation);
    return status;
}

bg_status bg_fill_ribbon(const bg_filter *filter, const bg_key_set *keys, uint64_t keys_per_spare) {
    job work = {.filter = filter,
                .table = bg_ribbon_of(filter->tables),
                .keys = keys,
                .keys_per_spare = keys_per_spare};
    work.batches = bg_min(work.table.shards, BG_KEY_SET_PARTS);
    work.batch_shards = work.table.shards / work.batches;
    for (unsigned part = 0; part < BG_KEY_SET_PARTS; part++)
        work.keys_before[part + 1] = work.keys_before[part] + keys->part_counts[part];
    for (unsigned batch = 0; batch < work.batches; batch++)
        work.largest_batch =
            bg_max(work.largest_batch, keys_before(&work, batch + 1) - keys_before(&work, batch));
    work.threads = bg_collector_threads(&filter->runtime, keys->count, scratch_bytes(&work));
    return bg_run_parts(fill_share, &work, work.threads);
}
