#include "probe/threads.h"

#include "core/memory.h"
#include "core/threads.h"
#include "probe/hash.h"

enum { DIGESTS_AT_ONCE = 1 << 19 };

typedef struct shared_job {
    const bg_job *job;
    unsigned threads;
    bg_loop *loop;    /* either this is run on each share, */
    bg_hash *digests; /* or each share is digested into this */
} shared_job;

static bg_status run_share(void *context, unsigned thread) {
    const shared_job *all = context;
    size_t start = bg_part_start(all->job->keys.count, thread, all->threads);
    bg_job share =
        bg_job_part(all->job, start, bg_part_start(all->job->keys.count, thread + 1, all->threads));
    bg_status status = all->loop ? all->loop(&share)
                                 : bg_digest_batch(share.filter, &share.keys, all->digests + start);
    return status == BG_OK ? BG_OK : bg_fail_at(status, start);
}

bg_status bg_spread_shares(const bg_job *job, bg_loop *loop, unsigned threads) {
    return bg_run_parts(run_share, &(shared_job){job, threads, .loop = loop}, threads);
}

/* The keys before a bad one are still added. */
static bg_status digest_then_add(bg_job job, bg_loop *loop, unsigned threads, bg_hash *digests) {
    bg_status digested =
        bg_run_parts(run_share, &(shared_job){&job, threads, .digests = digests}, threads);
    bg_error bad_key = *bg_last_error();
    job.keys = (bg_batch){BG_BATCH_HASHES, digests,
                          digested == BG_OK ? job.keys.count : bad_key.key_index};
    if (job.keys.count)
        BG_TRY(loop(&job));
    return digested == BG_OK ? BG_OK : bg_fail_with(&bad_key);
}

bg_status bg_spread_hashing(const bg_job *job, bg_loop *loop, unsigned threads) {
    const bg_runtime *runtime = &job->filter->runtime;
    size_t count = job->keys.count;
    bg_hash *digests = bg_allocate(runtime, bg_min(count, DIGESTS_AT_ONCE) * sizeof *digests);
    if (!digests)
        return loop(job);
    bg_status status = BG_OK;
    for (size_t start = 0; status == BG_OK && start < count; start += DIGESTS_AT_ONCE) {
        bg_job part = bg_job_part(job, start, bg_min(start + DIGESTS_AT_ONCE, count));
        status = digest_then_add(part, loop, threads, digests);
        if (status != BG_OK)
            bg_advance_failure(start);
    }
    bg_release(runtime, digests);
    return status;
}
