#include "probe/batch.h"

#include "api/handle.h"
#include "keys/key_type.h"
#include "kinds/collector/collector.h"
#include "probe/prehash.h"
#include "probe/regions.h"

typedef enum operation { LOOK_UP, COUNT, ADD, REMOVE, INCREASE } operation;

typedef struct job {
    bg_filter *filter; /* changed only by the operations from ADD on */
    operation operation;
    bg_batch batch;
    bool *answers;
    uint64_t *times;
    unsigned parts;
} job;

BG_INLINE bg_status operate(const job *work, bg_hashes keys, size_t start) {
    bg_filter *filter = work->filter;
    switch (work->operation) {
    case LOOK_UP:
        filter->kind->may_contain(filter, keys, work->answers + start);
        return BG_OK;
    case COUNT:
        filter->kind->count(filter, keys, work->times + start);
        return BG_OK;
    case ADD:
        if (filter->collector)
            return bg_collector_add(filter->collector, keys);
        return filter->kind->add(filter, keys, work->answers ? work->answers + start : NULL);
    case REMOVE:
        return filter->kind->remove(filter, keys);
    default:
        filter->kind->increase(filter, keys, work->times + start);
        return BG_OK;
    }
}

BG_INLINE bg_status run_stage(const job *work, bg_hashes keys, size_t start) {
    bg_rwlock *lock = work->filter->lock;
    if (keys.count == 0)
        return BG_OK;
    if (lock)
        bg_rwlock_lock(lock, work->operation >= ADD);
    bg_status status = operate(work, keys, start);
    if (lock)
        bg_rwlock_unlock(lock, work->operation >= ADD);
    return status == BG_OK ? BG_OK : bg_fail_at(status, start);
}

/* Hashing runs one stage ahead, so that a kind can prefetch without a gap between stages. */
static bg_status run_stages(const job *work, size_t start, size_t end) {
    if (start == end)
        return BG_OK;
    bg_stage stages[2], *stage = &stages[0], *next = &stages[1];
    bg_batch batch = {work->batch.form, work->batch.items, end};
    bg_status hashed = bg_hash_stage(work->filter, batch, start, stage);
    for (; hashed == BG_OK && start + BG_STAGE < end; start += BG_STAGE) {
        hashed = bg_hash_stage(work->filter, batch, start + BG_STAGE, next);
        stage->hashes.next = &next->hashes;
        next->hashes.was_next = true;
        BG_TRY(run_stage(work, stage->hashes, start));
        bg_stage *done = stage;
        stage = next;
        next = done;
    }
    BG_TRY(run_stage(work, stage->hashes, start));
    return hashed;
}

/* Integers need no stages on their way to plain blocks, except in a lookup of several slices, where
 * stages spare most absent keys all but the first. */
static bg_status run_keys(const job *work, size_t start, size_t end) {
    const bg_direct *direct = &work->filter->direct;
    if (work->batch.form != BG_BATCH_INTEGERS || !direct->blocks.data || direct->locks ||
        start == end)
        return run_stages(work, start, end);
    const uint64_t *keys = (const uint64_t *)work->batch.items + start;
    if (work->operation == ADD && !work->answers)
        return direct->loops->add_digests(direct, keys, end - start);
    if (work->operation == LOOK_UP && direct->blocks.slices == 1)
        return direct->loops->test_digests(direct, keys, end - start, work->answers + start);
    return run_stages(work, start, end);
}

/* A lookup that tries several keys is "maybe" if any of them is. */
static bg_status run_tries(const job *work, size_t start, size_t end) {
    bg_stage stage;
    size_t owners[BG_STAGE];
    bool hits[BG_STAGE];
    job tries = {.filter = work->filter, .operation = LOOK_UP, .answers = hits};
    bg_batch batch = {work->batch.form, work->batch.items, end};
    while (start < end) {
        size_t first = start;
        bg_status hashed = bg_hash_tries(work->filter, batch, &start, &stage, owners);
        BG_TRY(run_stage(&tries, stage.hashes, 0));
        memset(work->answers + first, 0, start - first);
        for (size_t i = 0; i < stage.hashes.count; i++)
            work->answers[owners[i]] |= hits[i];
        BG_TRY(hashed);
    }
    return BG_OK;
}

static bg_status read_part(void *context, unsigned part) {
    const job *work = context;
    size_t start = bg_part_start(work->batch.count, part, work->parts);
    size_t end = bg_part_start(work->batch.count, part + 1, work->parts);
    bool tries_several = work->operation == LOOK_UP && work->batch.form == BG_BATCH_KEYS &&
                         work->filter->key_type->lookup_keys > 1;
    return tries_several ? run_tries(work, start, end) : run_keys(work, start, end);
}

BG_INLINE bg_status run_read(job work) {
    BG_TRY(bg_check_finished(work.filter));
    work.parts = bg_batch_parts(work.filter, work.batch);
    return work.parts == 1 ? read_part(&work, 0) : bg_run_parts(read_part, &work, work.parts);
}

bg_status bg_batch_look_up(const bg_filter *filter, bg_batch batch, bool *answers) {
    bg_status status = run_read((job){(bg_filter *)filter, LOOK_UP, batch, .answers = answers});
    /* A caller who overlooks the failure must not find "absent" there. */
    if (status != BG_OK)
        for (size_t i = bg_last_error()->key_index; i < batch.count; i++)
            answers[i] = true;
    return status;
}

bg_status bg_batch_count(const bg_filter *filter, bg_batch batch, uint64_t *times) {
    if (!filter->kind->count)
        return bg_require(filter, BG_CAN_COUNT);
    return run_read((job){(bg_filter *)filter, COUNT, batch, .times = times});
}

/* Readies the filter to store these keys, and records their form. */
static bg_status begin_adding(bg_filter *filter, bg_batch batch) {
    if (batch.count == 0)
        return BG_OK;
    BG_TRY(bg_filter_make_writable(filter));
    bool integers = batch.form == BG_BATCH_INTEGERS || filter->key_type->integer_width;
    bool refused = integers && filter->key_type->prepare && !filter->key_type->integer_width;
    unsigned form = integers ? BG_INTEGER_KEYS : BG_BYTE_KEYS;
    if (!refused && !(filter->holds & form))
        filter->holds |= form;
    return BG_OK;
}

bg_status bg_batch_add(bg_filter *filter, bg_batch batch, bool *seen) {
    if (seen)
        BG_TRY(bg_check_finished(filter));
    if (!filter->kind->add && !filter->collector)
        return bg_require(filter, BG_CAN_ADD);
    BG_TRY(begin_adding(filter, batch));
    unsigned parts = bg_batch_parts(filter, batch);
    if (parts > 1 && !seen && bg_add_in_regions(filter, batch, parts))
        return BG_OK;
    bg_status status = BG_OK;
    if (parts > 1 && bg_add_prehashed(filter, batch, seen, &status))
        return status;
    return run_keys(&(job){filter, ADD, batch, .answers = seen}, 0, batch.count);
}

bg_status bg_batch_remove(bg_filter *filter, bg_batch batch) {
    if (!filter->kind->remove)
        return bg_require(filter, BG_CAN_REMOVE);
    BG_TRY(bg_check_finished(filter));
    if (batch.count > 0)
        BG_TRY(bg_filter_make_writable(filter));
    return run_stages(&(job){filter, REMOVE, batch, .answers = NULL}, 0, batch.count);
}

bg_status bg_batch_increase(bg_filter *filter, bg_batch batch, uint64_t *times) {
    if (!filter->kind->increase)
        return bg_fail(BG_UNSUPPORTED,
                       "a %s filter cannot add a key many times at once; "
                       "count-min can",
                       filter->kind->name);
    BG_TRY(bg_check_finished(filter));
    BG_TRY(begin_adding(filter, batch));
    return run_stages(&(job){filter, INCREASE, batch, .times = times}, 0, batch.count);
}
