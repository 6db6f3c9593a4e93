#include "kinds/collector/hash_set.h"

#include "core/memory.h"
#include "kinds/kind.h"

/* A sparse table rarely probes twice, and mispredicted probes are most of the cost. */
enum { SLOTS_PER_HASH = 4 };

uint64_t bg_hash_set_bytes(size_t words, uint64_t room) {
    return room * SLOTS_PER_HASH * words * sizeof(uint64_t);
}

bg_status bg_hash_set_reset(bg_hash_set *set, const bg_runtime *runtime, unsigned top_byte,
                            size_t room) {
    size_t bytes = bg_hash_set_bytes(set->words, room);
    if (bytes > set->allocated_bytes) {
        bg_hash_set_free(set, runtime);
        size_t generous = bytes + bytes / 16;
        set->slots = bg_allocate_lines(runtime, generous, &set->allocation);
        if (!set->slots)
            return BG_NO_MEMORY;
        set->allocated_bytes = generous;
    }
    /* No hash can equal a word whose top byte is another. */
    memset(set->slots, (uint8_t)~top_byte, bytes);
    set->vacant = set->slots[0];
    set->slot_count = room * SLOTS_PER_HASH;
    set->room = room;
    set->salt = bg_mix((uintptr_t)set->slots);
    return BG_OK;
}

/* Mixing serves weak foreign hashes. Salting with an address keeps chosen keys from piling up, and
 * cannot change which hashes are kept. */
BG_INLINE size_t home_of(const bg_hash_set *set, const uint64_t *hash, size_t words) {
    uint64_t mixed = (hash[0] ^ set->salt) * BG_GOLDEN;
    return bg_reduce(words == 1 ? mixed : bg_mix(mixed ^ hash[1]), set->slot_count);
}

BG_INLINE bool insert(const bg_hash_set *set, size_t at, const uint64_t *hash, size_t words) {
    for (;; at = at + 1 == set->slot_count ? 0 : at + 1) {
        uint64_t *slot = set->slots + at * words;
        uint64_t difference = (slot[0] ^ hash[0]) | (slot[words - 1] ^ hash[words - 1]);
        uint64_t taken = slot[0] ^ set->vacant;
        /* One branch for "vacant or equal", since which of them it is cannot be predicted. */
        if (bg_min(difference, taken) == 0) {
            memcpy(slot, hash, words * sizeof *hash);
            return taken == 0;
        }
    }
}

BG_INLINE size_t keep_new(bg_hash_set set, uint64_t *hashes, size_t count, size_t words) {
    size_t kept = 0;
    for (size_t done = 0; done < count; done += BG_STAGE) {
        size_t homes[BG_STAGE];
        size_t stage = bg_min(count - done, BG_STAGE);
        for (size_t i = 0; i < stage; i++) {
            homes[i] = home_of(&set, hashes + (done + i) * words, words);
            bg_prefetch_to_write(set.slots + homes[i] * words);
        }
        for (size_t i = 0; i < stage; i++) {
            uint64_t hash[2];
            memcpy(hash, hashes + (done + i) * words, words * sizeof *hash);
            memcpy(hashes + kept * words, hash, words * sizeof *hash);
            kept += insert(&set, homes[i], hash, words);
        }
    }
    return kept;
}

size_t bg_hash_set_keep_new(bg_hash_set *set, uint64_t *hashes, size_t count) {
    size_t kept =
        set->words == 1 ? keep_new(*set, hashes, count, 1) : keep_new(*set, hashes, count, 2);
    set->room -= kept;
    return kept;
}

void bg_hash_set_free(bg_hash_set *set, const bg_runtime *runtime) {
    bg_release(runtime, set->allocation);
    *set = (bg_hash_set){.words = set->words};
}
