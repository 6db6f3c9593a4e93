/* The public calls: check the arguments, digest the keys, and hand them to one of the two sets. */
#include "folder.h"
#include "hasher.h"
#include "os/threads.h"
#include "shared.h"
#include "transaction.h"

#include <bloomgate/exact.h>
#include <stdlib.h>

enum { DEFAULT_MEMORY = 1 << 30, MIN_MEMORY = 4 << 20 };

struct bg_exact {
    bg_hasher hasher;
    bg_rwlock turn; /* always taken for writing; unlike a mutex, a fork waits for it */
    bg_folder folder;
    unsigned forks;
    bool is_shared, has_added;
    bg_error failure; /* that ended a transaction */
    union {
        bg_shared shared;
        bg_transaction transaction;
    };
};

/* ---- Opening and closing ---- */

static bg_status adopt_keys(bg_hasher *hasher, const char *wanted, const bg_manifest *manifest) {
    if (strcmp(hasher->keys, manifest->keys) != 0) {
        if (wanted)
            return bg_fail(BG_MISMATCH, "the set has %s keys, not %s", manifest->keys, wanted);
        BG_TRY(bg_hasher_open(hasher, manifest->keys));
    }
    memcpy(hasher->secret, manifest->secret, sizeof hasher->secret);
    return BG_OK;
}

static bg_status open_set(bg_exact *set, const char *path, bg_exact_options options) {
    if (memcmp(options.reserved, &(bg_exact_options){0}.reserved, sizeof options.reserved) != 0)
        return bg_fail(BG_UNSUPPORTED, "an option is from a later release");
    uint64_t memory = options.memory ? bg_min(options.memory, SIZE_MAX / 2) : DEFAULT_MEMORY;
    if (memory < MIN_MEMORY)
        return bg_fail(BG_INVALID, "an exact set needs at least 4 MiB of memory");
    BG_TRY(bg_hasher_open(&set->hasher, options.keys));

    bg_manifest manifest;
    set->is_shared = path && !options.transaction;
    BG_TRY(path ? bg_folder_enter(&set->folder, path, set->hasher.keys, !set->is_shared, &manifest)
                : bg_new_manifest(set->hasher.keys, &manifest));
    BG_TRY(adopt_keys(&set->hasher, options.keys, &manifest));
    const char *folder = path ? set->folder.path.text : NULL;
    return set->is_shared ? bg_shared_open(&set->shared, folder, memory)
                          : bg_transaction_open(&set->transaction, folder, &manifest, memory);
}

static bool is_forked(const bg_exact *set) {
    return !set->is_shared && set->forks != bg_os_fork_count();
}

/* Returns `status`, or else the first failure of its own. */
static bg_status release(bg_exact *set, bg_status status) {
    bg_error first = *bg_last_error();
    bg_status leaving = BG_OK;
    if (set->is_shared) {
        bg_shared_close(&set->shared);
        leaving = bg_os_is_open(&set->folder.lock) ? bg_folder_leave(&set->folder) : BG_OK;
    } else {
        if (is_forked(set)) /* the new runs are still the parent's */
            set->transaction.store.origin.next_id = UINT64_MAX;
        bg_transaction_close(&set->transaction);
        bg_os_close(&set->folder.lock);
    }
    bg_hasher_close(&set->hasher);
    bg_rwlock_destroy(&set->turn);
    free(set);
    return status == BG_OK ? leaving : bg_fail_with(&first);
}

bg_status bg_exact_open(const char *folder, const bg_exact_options *options, bg_exact **set) {
    bg_exact *made = calloc(1, sizeof *made);
    *set = NULL;
    if (!made)
        return bg_fail(BG_NO_MEMORY, "out of memory");
    bg_rwlock_init(&made->turn);
    made->forks = bg_os_fork_count();
    /* A child that was forked halfway through would hold the folder's door for ever. */
    bg_rwlock_lock(&made->turn, true);
    bg_status status = open_set(made, folder, options ? *options : (bg_exact_options){0});
    bg_rwlock_unlock(&made->turn, true);
    if (status != BG_OK)
        return release(made, status);
    *set = made;
    return BG_OK;
}

bg_status bg_exact_close(bg_exact *set) {
    return set ? release(set, set->is_shared && set->has_added ? bg_exact_sync(set) : BG_OK)
               : BG_OK;
}

/* ---- Taking turns ---- */

/* Whatever this returns, follow it with end_turn. */
static bg_status begin_turn(bg_exact *set) {
    bg_rwlock_lock(&set->turn, true);
    if (is_forked(set))
        return bg_fail(BG_FORKED, "a transaction stays with the process that opened it");
    return set->failure.status == BG_OK ? BG_OK : bg_fail_with(&set->failure);
}

/* A transaction that fails gives its disk space back at once. */
static bg_status end_turn(bg_exact *set, bg_status status) {
    if (status != BG_OK && status != BG_FORKED && !set->is_shared) {
        set->failure = *bg_last_error();
        bg_transaction_close(&set->transaction);
    }
    bg_rwlock_unlock(&set->turn, true);
    return status;
}

bg_status bg_exact_sync(bg_exact *set) {
    bg_status status = begin_turn(set);
    if (status == BG_OK)
        status = set->is_shared ? bg_shared_sync(&set->shared)
                                : bg_transaction_commit(&set->transaction);
    set->has_added &= status != BG_OK;
    return end_turn(set, status);
}

bg_status bg_exact_describe(bg_exact *set, bg_exact_info *info) {
    const bg_store *store = set->is_shared ? &set->shared.store : &set->transaction.store;
    *info = (bg_exact_info){.keys = set->hasher.keys};
    bg_status status = begin_turn(set);
    if (status == BG_OK && set->is_shared)
        status = bg_shared_count(&set->shared, &info->count);
    info->stored = bg_store_count(store);
    if (!set->is_shared)
        info->count = info->stored + set->transaction.table.count;
    info->reads = store->reads;
    info->wasted_reads = store->wasted_reads;
    info->saved_reads = store->saved_reads;
    return end_turn(set, status);
}

/* ---- Keys ---- */

/* On failure, *count is how many digests it had dealt with. */
static bg_status test_digests(bg_exact *set, const bg_digest *digests, size_t *count, bool adds,
                              bool *seen) {
    bg_status status = begin_turn(set);
    set->has_added |= adds;
    if (status == BG_OK && set->is_shared)
        return end_turn(set, bg_shared_test(&set->shared, digests, count, adds, seen));
    if (status == BG_OK)
        status = bg_transaction_test(&set->transaction, digests, *count, adds, seen);
    *count = status == BG_OK ? *count : 0;
    return end_turn(set, status);
}

static bg_status fail_at(bg_status status, size_t index) {
    bg_error error = *bg_last_error();
    error.key_index = index;
    bg_fail_with(&error);
    return status;
}

static bg_status test_keys(bg_exact *set, const bg_batch *keys, bool adds, bool *answers) {
    for (size_t start = 0; start < keys->count; start += BG_EXACT_STAGE) {
        bg_digest digests[BG_EXACT_STAGE];
        bool unwanted[BG_EXACT_STAGE];
        size_t count = bg_min(BG_EXACT_STAGE, keys->count - start);
        bg_status hashing = bg_hasher_digest(&set->hasher, keys, start, &count, digests);
        bg_status status =
            test_digests(set, digests, &count, adds, answers ? answers + start : unwanted);
        if (status == BG_OK && hashing != BG_OK) /* to record that failure afresh */
            status = bg_hasher_digest(&set->hasher, keys, start + count, &(size_t){1}, digests);
        if (status != BG_OK)
            return fail_at(status, start + count);
    }
    return BG_OK;
}

bg_status bg_exact_hash_batch(const bg_exact *set, const bg_batch *keys, bg_hash *hashes) {
    size_t count = keys->count;
    bg_status status = bg_hasher_digest(&set->hasher, keys, 0, &count, hashes);
    return status == BG_OK ? BG_OK : fail_at(status, count);
}

bg_hash bg_exact_hash_bytes(const bg_exact *set, const void *bytes, size_t size) {
    return bg_hasher_hash(&set->hasher, (bg_key){bytes, size});
}

bg_status bg_exact_add_batch(bg_exact *set, const bg_batch *keys) {
    return test_keys(set, keys, true, NULL);
}

bg_status bg_exact_contains_batch(bg_exact *set, const bg_batch *keys, bool *found) {
    return test_keys(set, keys, false, found);
}

bg_status bg_exact_test_and_add_batch(bg_exact *set, const bg_batch *keys, bool *seen) {
    return test_keys(set, keys, true, seen);
}

bg_status bg_exact_add(bg_exact *set, const void *key, size_t size) {
    return bg_exact_test_and_add(set, key, size, NULL);
}

bg_status bg_exact_contains(bg_exact *set, const void *key, size_t size, bool *found) {
    return test_keys(set, &(bg_batch){BG_BATCH_KEYS, &(bg_key){key, size}, 1}, false, found);
}

bg_status bg_exact_test_and_add(bg_exact *set, const void *key, size_t size, bool *seen) {
    return test_keys(set, &(bg_batch){BG_BATCH_KEYS, &(bg_key){key, size}, 1}, true, seen);
}
