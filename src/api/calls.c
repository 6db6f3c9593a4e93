/* The public calls on keys: each form of key, for each operation. */
#include "probe/batch.h"
#include "probe/direct.h"

static bg_batch bytes(const bg_key *keys, size_t count) {
    return (bg_batch){BG_BATCH_KEYS, keys, count};
}

static bg_batch integers(const uint64_t *keys, size_t count) {
    return (bg_batch){BG_BATCH_INTEGERS, keys, count};
}

static bg_batch hashes(const bg_hash *keys, size_t count) {
    return (bg_batch){BG_BATCH_HASHES, keys, count};
}

/* The first key of each form takes the staged way, which records the form. */
static bool adds_directly(const bg_filter *filter, bg_key_form form) {
    return filter->direct.can_add && filter->holds & form;
}

static bool removes_directly(const bg_filter *filter) {
    return filter->direct.can_add && filter->kind->remove;
}

static bool counts_directly(const bg_filter *filter) {
    return filter->direct.loops && filter->kind->count;
}

static uint64_t digest_one(const bg_filter *filter, const bg_key *key) {
    return filter->direct.kernel->digest(key->data, key->size, filter->seed);
}

/* ---- One key. The staged ways are out of line, so that the direct ones need no stack. ---- */

#define STAGED static BG_NOINLINE

STAGED bg_status add_staged(bg_filter *filter, const void *key, size_t size) {
    return bg_add_many(filter, &(bg_key){key, size}, 1);
}

STAGED bg_status add_staged_u64(bg_filter *filter, uint64_t key) {
    return bg_add_many_u64(filter, &key, 1);
}

STAGED bool look_up_staged(const bg_filter *filter, const void *key, size_t size) {
    bool answer = true;
    return bg_may_contain_many(filter, &(bg_key){key, size}, 1, &answer) != BG_OK || answer;
}

STAGED bool look_up_staged_u64(const bg_filter *filter, uint64_t key) {
    bool answer = true;
    return bg_may_contain_many_u64(filter, &key, 1, &answer) != BG_OK || answer;
}

bg_status bg_add(bg_filter *filter, const void *key, size_t size) {
    if (adds_directly(filter, BG_BYTE_KEYS))
        return filter->direct.loops->add_key(&filter->direct, key, size);
    return add_staged(filter, key, size);
}

bg_status bg_add_u64(bg_filter *filter, uint64_t key) {
    if (adds_directly(filter, BG_INTEGER_KEYS))
        return filter->direct.loops->add_digest(&filter->direct, key);
    return add_staged_u64(filter, key);
}

bool bg_may_contain(const bg_filter *filter, const void *key, size_t size) {
    if (filter->direct.loops)
        return filter->direct.loops->test_key(&filter->direct, key, size);
    return look_up_staged(filter, key, size);
}

bool bg_may_contain_u64(const bg_filter *filter, uint64_t key) {
    if (filter->direct.loops)
        return filter->direct.loops->test_digest(&filter->direct, key);
    return look_up_staged_u64(filter, key);
}

bg_status bg_test_and_add(bg_filter *filter, const void *key, size_t size, bool *seen) {
    return bg_test_and_add_many(filter, &(bg_key){key, size}, 1, seen);
}

bg_status bg_remove(bg_filter *filter, const void *key, size_t size) {
    return bg_remove_many(filter, &(bg_key){key, size}, 1);
}

bg_status bg_count(const bg_filter *filter, const void *key, size_t size, uint64_t *times) {
    return bg_count_many(filter, &(bg_key){key, size}, 1, times);
}

/* ---- Batches ---- */

static bool is_few(size_t count) { return count > 0 && count <= BG_FEW_KEYS; }

static const uint64_t *digest_few(const bg_filter *filter, const bg_key *keys, size_t count,
                                  uint64_t *digests) {
    filter->direct.kernel->digest_many(keys, count, 0, true, filter->seed, digests);
    return digests;
}

bg_status bg_add_many(bg_filter *filter, const bg_key *keys, size_t count) {
    uint64_t digests[BG_FEW_KEYS];
    if (is_few(count) && adds_directly(filter, BG_BYTE_KEYS))
        return filter->direct.loops->add_digests(&filter->direct,
                                                 digest_few(filter, keys, count, digests), count);
    return bg_batch_add(filter, bytes(keys, count), NULL);
}

bg_status bg_add_many_u64(bg_filter *filter, const uint64_t *keys, size_t count) {
    if (is_few(count) && adds_directly(filter, BG_INTEGER_KEYS))
        return filter->direct.loops->add_digests(&filter->direct, keys, count);
    return bg_batch_add(filter, integers(keys, count), NULL);
}

bg_status bg_add_many_hashes(bg_filter *filter, const bg_hash *keys, size_t count) {
    return bg_batch_add(filter, hashes(keys, count), NULL);
}

bg_status bg_may_contain_many(const bg_filter *filter, const bg_key *keys, size_t count,
                              bool *answers) {
    uint64_t digests[BG_FEW_KEYS];
    if (is_few(count) && filter->direct.loops)
        return filter->direct.loops->test_digests(
            &filter->direct, digest_few(filter, keys, count, digests), count, answers);
    return bg_batch_look_up(filter, bytes(keys, count), answers);
}

bg_status bg_may_contain_many_u64(const bg_filter *filter, const uint64_t *keys, size_t count,
                                  bool *answers) {
    if (is_few(count) && filter->direct.loops)
        return filter->direct.loops->test_digests(&filter->direct, keys, count, answers);
    return bg_batch_look_up(filter, integers(keys, count), answers);
}

bg_status bg_may_contain_many_hashes(const bg_filter *filter, const bg_hash *keys, size_t count,
                                     bool *answers) {
    return bg_batch_look_up(filter, hashes(keys, count), answers);
}

bg_status bg_test_and_add_many(bg_filter *filter, const bg_key *keys, size_t count, bool *seen) {
    if (count == 1 && seen && adds_directly(filter, BG_BYTE_KEYS))
        return bg_direct_test_and_add(filter, digest_one(filter, keys), seen);
    return bg_batch_add(filter, bytes(keys, count), seen);
}

bg_status bg_test_and_add_many_u64(bg_filter *filter, const uint64_t *keys, size_t count,
                                   bool *seen) {
    if (count == 1 && seen && adds_directly(filter, BG_INTEGER_KEYS))
        return bg_direct_test_and_add(filter, *keys, seen);
    return bg_batch_add(filter, integers(keys, count), seen);
}

bg_status bg_test_and_add_many_hashes(bg_filter *filter, const bg_hash *keys, size_t count,
                                      bool *seen) {
    return bg_batch_add(filter, hashes(keys, count), seen);
}

bg_status bg_remove_many(bg_filter *filter, const bg_key *keys, size_t count) {
    if (count == 1 && removes_directly(filter))
        return bg_direct_remove(filter, digest_one(filter, keys));
    return bg_batch_remove(filter, bytes(keys, count));
}

bg_status bg_remove_many_u64(bg_filter *filter, const uint64_t *keys, size_t count) {
    if (count == 1 && removes_directly(filter))
        return bg_direct_remove(filter, *keys);
    return bg_batch_remove(filter, integers(keys, count));
}

bg_status bg_remove_many_hashes(bg_filter *filter, const bg_hash *keys, size_t count) {
    return bg_batch_remove(filter, hashes(keys, count));
}

bg_status bg_count_many(const bg_filter *filter, const bg_key *keys, size_t count,
                        uint64_t *times) {
    if (count == 1 && counts_directly(filter))
        return bg_direct_count(filter, digest_one(filter, keys), times);
    return bg_batch_count(filter, bytes(keys, count), times);
}

bg_status bg_count_many_u64(const bg_filter *filter, const uint64_t *keys, size_t count,
                            uint64_t *times) {
    if (count == 1 && counts_directly(filter))
        return bg_direct_count(filter, *keys, times);
    return bg_batch_count(filter, integers(keys, count), times);
}

bg_status bg_count_many_hashes(const bg_filter *filter, const bg_hash *keys, size_t count,
                               uint64_t *times) {
    return bg_batch_count(filter, hashes(keys, count), times);
}

bg_status bg_increase_many(bg_filter *filter, const bg_key *keys, size_t count, uint64_t *times) {
    return bg_batch_increase(filter, bytes(keys, count), times);
}
