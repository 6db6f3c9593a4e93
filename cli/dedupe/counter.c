#include "counter.h"

#include "spool.h"
#include "terminal/report.h"

#include <stdlib.h>

enum {
    PARTITION_BITS = 4,
    PARTITIONS = 1 << PARTITION_BITS,
    SPOOL_BYTES = 8 << 10,
    FIRST_HOMES = 1 << 12,
    OVERHANG = 4096, /* probes do not wrap; at 2/3 load, none runs this far */
    STAGE = 512,
    PREFETCH_AHEAD = 16
};

typedef struct entry {
    bg_hash digest;
    uint64_t count;
} entry;

/* The digest's top bits, and the number of its entry, from 1. */
typedef struct slot {
    uint32_t tag, number;
} slot;

/* An entry, its slots at 2/3 load, and their like in the last table while this one is filled. */
enum { BYTES_PER_KEY = sizeof(entry) + (sizeof(slot) * 3 / 2 * 3 / 2) };

struct counter {
    size_t memory;
    unsigned depth;
    entry *entries; /* in order of first occurrence */
    size_t count, capacity, next;
    slot *slots;
    size_t homes;
    bool has_overflowed;
    spool partitions[PARTITIONS]; /* digests, and in the end their counts */
    spool route;                  /* which partition each of those went to */
    spool early_counts;           /* the entries' counts, while their memory is in other use */
};

static size_t slots_size(size_t homes) { return (homes + OVERHANG) * sizeof(slot); }
static uint32_t tag_of(bg_hash digest) { return (uint32_t)(digest.high >> 32); }

static slot *home_of(const counter *counts, uint32_t tag) {
    return counts->slots + ((uint64_t)tag * counts->homes >> 32);
}

static counter *open_at_depth(size_t memory, unsigned depth) {
    size_t capacity = memory / BYTES_PER_KEY < INT32_MAX ? memory / BYTES_PER_KEY : INT32_MAX;
    size_t homes = capacity / 2 * 3;
    while (homes > FIRST_HOMES) /* so that it doubles its way to just that size */
        homes /= 2;
    counter *counts = must_resize(NULL, 1, sizeof *counts);
    *counts = (counter){memory,
                        depth,
                        allocate_pages(capacity * sizeof(entry)),
                        .capacity = capacity,
                        .slots = allocate_pages(slots_size(homes)),
                        homes};
    return counts;
}

counter *counter_open(size_t memory) { return open_at_depth(memory, 0); }

static void free_table(counter *counts) {
    free_pages(counts->entries, counts->capacity * sizeof(entry));
    free_pages(counts->slots, slots_size(counts->homes));
    counts->entries = NULL;
    counts->slots = NULL;
}

void counter_close(counter *counts) {
    free_table(counts);
    for (size_t i = 0; i < PARTITIONS; i++)
        spool_close(&counts->partitions[i]);
    spool_close(&counts->route);
    spool_close(&counts->early_counts);
    free(counts);
}

/* ---- Adding ---- */

static void grow(counter *counts) {
    slot *old = counts->slots;
    size_t old_homes = counts->homes;
    counts->homes *= 2;
    counts->slots = allocate_pages(slots_size(counts->homes));
    for (const slot *from = old; from < old + old_homes + OVERHANG; from++) {
        if (from->number == 0)
            continue;
        slot *to = home_of(counts, from->tag);
        while (to->number != 0)
            to++;
        *to = *from;
    }
    free_pages(old, slots_size(old_homes));
}

static void overflow(counter *counts, bg_hash digest) {
    if (!counts->has_overflowed) {
        counts->has_overflowed = true;
        counts->route = spool_open(SPOOL_BYTES);
        for (size_t i = 0; i < PARTITIONS; i++)
            counts->partitions[i] = spool_open(SPOOL_BYTES);
    }
    uint8_t partition = (digest.low >> (counts->depth * PARTITION_BITS)) % PARTITIONS;
    spool_write(&counts->route, &partition, 1);
    spool_write(&counts->partitions[partition], &digest, sizeof digest);
}

static bool add_one(counter *counts, bg_hash digest) {
    uint32_t tag = tag_of(digest);
    slot *at = home_of(counts, tag);
    for (; at->number != 0; at++) {
        entry *known = &counts->entries[at->number - 1];
        if (at->tag == tag && known->digest.low == digest.low &&
            known->digest.high == digest.high) {
            known->count++;
            return true;
        }
    }
    bool is_crowded = counts->count >= counts->homes / 3 * 2;
    bool can_grow = counts->homes * 2 <= counts->capacity / 2 * 3;
    if (is_crowded && !can_grow) {
        overflow(counts, digest);
        return false;
    }
    counts->entries[counts->count++] = (entry){digest, 1};
    *at = (slot){tag, (uint32_t)counts->count};
    if (is_crowded)
        grow(counts);
    return false;
}

/* A slot is fetched well ahead, and then the entry that it points to. */
void counter_add(counter *counts, const bg_hash *digests, size_t count, bool *is_repeat) {
    for (size_t i = 0; i < count; i++) {
        if (i + (2 * (size_t)PREFETCH_AHEAD) < count)
            __builtin_prefetch(home_of(counts, tag_of(digests[i + (2 * (size_t)PREFETCH_AHEAD)])));
        if (i + PREFETCH_AHEAD < count) {
            uint32_t tag = tag_of(digests[i + PREFETCH_AHEAD]), number = 0;
            for (const slot *at = home_of(counts, tag), *end = at + 3; at < end; at++)
                number = at->tag == tag ? at->number : number;
            __builtin_prefetch(counts->entries + number - (number > 0));
        }
        is_repeat[i] = add_one(counts, digests[i]);
    }
}

/* ---- Finishing ---- */

/* Replaces a partition's digests by a count for each. */
// NOLINTNEXTLINE(misc-no-recursion): each level has a sixteenth of the digests
static void count_partition(const counter *parent, spool *partition) {
    counter *counts = open_at_depth(parent->memory, parent->depth + 1);
    spool repeats = spool_open(SPOOL_BYTES);
    spool_rewind(partition);
    for (size_t count = STAGE; count == STAGE;) {
        bg_hash digests[STAGE];
        bool is_repeat[STAGE];
        count = 0;
        while (count < STAGE && spool_read(partition, &digests[count], sizeof *digests))
            count++;
        counter_add(counts, digests, count, is_repeat);
        spool_write(&repeats, is_repeat, count);
    }
    spool_close(partition);
    counter_finish(counts);

    *partition = spool_open(SPOOL_BYTES);
    spool_rewind(&repeats);
    for (bool is_repeat; spool_read(&repeats, &is_repeat, 1);)
        spool_write(partition, &(uint64_t){is_repeat ? 0 : counter_next(counts)}, sizeof(uint64_t));
    spool_rewind(partition);
    spool_close(&repeats);
    counter_close(counts);
}

// NOLINTNEXTLINE(misc-no-recursion)
void counter_finish(counter *counts) {
    if (!counts->has_overflowed)
        return;
    counts->early_counts = spool_open(SPOOL_BYTES);
    for (size_t i = 0; i < counts->count; i++)
        spool_write(&counts->early_counts, &counts->entries[i].count, sizeof(uint64_t));
    spool_rewind(&counts->early_counts);
    spool_rewind(&counts->route);
    free_table(counts);
    for (size_t i = 0; i < PARTITIONS; i++)
        count_partition(counts, &counts->partitions[i]);
}

/* Whatever the table took came before whatever found it full. */
uint64_t counter_next(counter *counts) {
    if (!counts->has_overflowed)
        return counts->entries[counts->next++].count;
    uint64_t count = 0;
    uint8_t partition = 0;
    if (!spool_read(&counts->early_counts, &count, sizeof count) &&
        spool_read(&counts->route, &partition, 1))
        spool_read(&counts->partitions[partition], &count, sizeof count);
    return count;
}
