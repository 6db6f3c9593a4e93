#include "table.h"

#include "report.h"

#include <stdlib.h>
#include <sys/mman.h>

enum {
    FIRST_HOMES = 4096,
    /* Probes do not wrap. At 3/4 load, one passes this many slots less than once in 2^128. */
    OVERHANG = 4096,
    PREFETCH_AHEAD = 32
};

table table_open(size_t bytes) {
    void *slots = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (slots == MAP_FAILED)
        die_of_system("reserve memory for", "the keys (try a lower --memory)");
    (void)madvise(slots, bytes, MADV_HUGEPAGE);
    return (table){.slots = slots, .homes = FIRST_HOMES, .bytes = bytes};
}

void table_close(table *held) { munmap(held->slots, held->bytes); }

/* The slot that holds the digest, or else the empty one where it belongs. */
static digest *probe(const table *held, digest value) {
    digest *slot = held->slots + digest_position(value, held->homes);
    while ((*slot != 0) & (*slot != value))
        slot++;
    return slot;
}

/* From the top down, each digest moves into the part that is already done. The few near the bottom
 * that would not move up wait until the end. */
static void grow(table *held, size_t homes) {
    digest *waiting = NULL;
    size_t waiting_count = 0;
    size_t end = held->homes + OVERHANG;
    held->homes = homes;
    for (size_t at = end; at-- > 0;) {
        digest value = held->slots[at];
        if (value == 0)
            continue;
        held->slots[at] = 0;
        if (digest_position(value, homes) >= at) {
            *probe(held, value) = value;
        } else {
            waiting = must_resize(waiting, waiting_count + 1, sizeof *waiting);
            waiting[waiting_count++] = value;
        }
    }
    for (size_t i = 0; i < waiting_count; i++)
        *probe(held, waiting[i]) = waiting[i];
    free(waiting);
}

bool table_make_room(table *held, size_t more) {
    size_t most = (held->bytes / sizeof(digest)) - OVERHANG;
    while (held->count + more > held->homes / 4 * 3) {
        if (held->homes == most)
            return false;
        size_t homes = held->homes / 2 * 3;
        grow(held, homes > most / 8 * 7 ? most : homes);
    }
    return true;
}

bool table_contains(const table *held, digest value) { return *probe(held, value) != 0; }

static void prefetch(const table *held, digest value) {
    const digest *home = held->slots + digest_position(value, held->homes);
    __builtin_prefetch(home, 1);
    __builtin_prefetch(home + 4, 1); /* probes often run into the next cache line */
}

void table_test_and_add(table *held, const digest *digests, size_t count, bool *seen) {
    table local = *held; /* stays in registers across the stores */
    for (size_t i = 0; i < count && i < PREFETCH_AHEAD; i++)
        prefetch(&local, digests[i]);
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_AHEAD < count)
            prefetch(&local, digests[i + PREFETCH_AHEAD]);
        if (seen[i])
            continue;
        digest *slot = probe(&local, digests[i]);
        seen[i] = *slot != 0;
        local.count += !seen[i];
        *slot = digests[i];
    }
    held->count = local.count;
}

/* An insertion sort, because only neighbours are out of order. */
const digest *table_sort(table *held) {
    digest *slots = held->slots;
    for (size_t from = 0, count = 0; count < held->count; from++) {
        digest value = slots[from];
        if (value == 0)
            continue;
        size_t to = count++;
        for (; to > 0 && slots[to - 1] > value; to--)
            slots[to] = slots[to - 1];
        slots[to] = value;
    }
    return slots;
}
