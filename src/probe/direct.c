#include "probe/direct.h"

#include "keys/key_type.h"
#include "kinds/blocks_shared.h"
#include "probe/hash.h"

/* ---- For kinds that are not just blocks ---- */

static bg_filter *owner(const bg_direct *direct) {
    return (bg_filter *)((const char *)direct - offsetof(bg_filter, direct));
}

BG_INLINE bg_hashes hash_few(const bg_direct *direct, const uint64_t *digests, size_t count,
                             uint64_t *hashes) {
    for (size_t i = 0; i < count; i++)
        hashes[i] = bg_direct_hash(direct, digests[i]);
    return (bg_hashes){hashes, hashes, count};
}

static bg_status add_digests(const bg_direct *direct, const uint64_t *digests, size_t count) {
    uint64_t hashes[BG_FEW_KEYS];
    bg_filter *filter = owner(direct);
    return filter->kind->add(filter, hash_few(direct, digests, count, hashes), NULL);
}

static bg_status test_digests(const bg_direct *direct, const uint64_t *digests, size_t count,
                              bool *found) {
    uint64_t hashes[BG_FEW_KEYS];
    const bg_filter *filter = owner(direct);
    filter->kind->may_contain(filter, hash_few(direct, digests, count, hashes), found);
    return BG_OK;
}

static bg_status add_digest(const bg_direct *direct, uint64_t digest) {
    return add_digests(direct, &digest, 1);
}

static bool test_digest(const bg_direct *direct, uint64_t digest) {
    bool found = true;
    test_digests(direct, &digest, 1, &found);
    return found;
}

static const bg_direct_loops any_kind = {bg_add_by_digest,  add_digest,  add_digests,
                                         bg_test_by_digest, test_digest, test_digests};

/* ---- The rarer operations, for every kind ---- */

bg_status bg_direct_test_and_add(bg_filter *filter, uint64_t digest, bool *seen) {
    const bg_direct *direct = &filter->direct;
    uint64_t hash = bg_direct_hash(direct, digest);
    if (!direct->blocks.data || direct->locks)
        return filter->kind->add(filter, (bg_hashes){&hash, &hash, 1}, seen);
    *seen = direct->kernel->blocks->test_and_add_one(&direct->blocks, hash, hash);
    return BG_OK;
}

bg_status bg_direct_remove(bg_filter *filter, uint64_t digest) {
    uint64_t hash = bg_direct_hash(&filter->direct, digest);
    return filter->kind->remove(filter, (bg_hashes){&hash, &hash, 1});
}

bg_status bg_direct_count(const bg_filter *filter, uint64_t digest, uint64_t *times) {
    uint64_t hash = bg_direct_hash(&filter->direct, digest);
    filter->kind->count(filter, (bg_hashes){&hash, &hash, 1}, times);
    return BG_OK;
}

void bg_set_direct(bg_filter *filter) {
    filter->direct = (bg_direct){0};
    const bg_kind *kind = filter->kind;
    if (filter->collector || filter->lock || filter->wide || kind->rehashes ||
        filter->key_type->prepare)
        return;

    const bg_kernel *kernel = filter->runtime.kernel;
    bg_direct direct = {.loops = &any_kind,
                        .can_add = kind->add && !filter->read_only,
                        .seed = filter->seed,
                        .salt = bg_salt(filter->seed),
                        .kernel = kernel,
                        .locks = filter->line_locks};
    if (kind->blocks) {
        direct.blocks = kind->blocks(filter->tables);
        direct.cold = bg_is_cold(filter->tables->shape.size);
        direct.loops =
            direct.locks ? &bg_shared_direct_loops : kernel->blocks->direct_for(direct.blocks);
    }
    filter->direct = direct;
}
