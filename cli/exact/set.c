#include "set.h"

#include "human.h"
#include "report.h"
#include "runs.h"
#include "table.h"

#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    STAGE = 1024,
    FILTER_BYTES_PER_KEY = 2,
    FILTER_GROWTH = 3,
    MIN_FILTER_CAPACITY = 1 << 16,
    DEFAULT_MEMORY = 1 << 30,
    MIN_MEMORY = 8 << 20,
    PROCESS_MEMORY = 1 << 20,                      /* stacks, libraries and the output's buffer */
    MEMORY_PER_TEXT_BYTE = 1 + 48 + EXACT_SCRATCH, /* at worst, every byte of input is a line */
    MAX_TEXT_IN_FLIGHT = 1 << 20,
    TEXT_PER_THREAD = 32 << 10
};

struct exact_set {
    uint64_t memory; /* for the table and the filter */
    digest_secret secret;
    table recent;
    run_store stored;
    bg_filter *filter; /* of the stored digests; built at the first need */
    uint64_t filter_capacity;
    exact_stats stats;
};

static size_t stage_size(size_t count, size_t at) {
    return count - at < STAGE ? count - at : STAGE;
}

uint64_t memory_after_input(uint64_t cap, input_options *input) {
    cap = cap ? cap : DEFAULT_MEMORY;
    if (cap < MIN_MEMORY)
        die("--memory must be at least %s", human_size(MIN_MEMORY).text);
    uint64_t text = cap / 8 / MEMORY_PER_TEXT_BYTE;
    input->text_in_flight = text < MAX_TEXT_IN_FLIGHT ? text : MAX_TEXT_IN_FLIGHT;
    size_t most_threads = 1 + (input->text_in_flight / TEXT_PER_THREAD);
    if (input_threads(input) > most_threads)
        input->threads = (unsigned)most_threads;
    return cap - PROCESS_MEMORY - (input->text_in_flight * MEMORY_PER_TEXT_BYTE);
}

/* ---- The filter ---- */

/* It takes up to three quarters of the memory. Beyond that, its rate climbs. */
static uint64_t filter_bytes(const exact_set *set) {
    uint64_t wanted = set->filter_capacity * FILTER_BYTES_PER_KEY;
    return wanted < set->memory / 4 * 3 ? wanted : set->memory / 4 * 3;
}

static void add_to_filter(void *filter, block sorted) {
    bg_hash hashes[STAGE]; /* a block may be unaligned */
    for (size_t at = 0; at < sorted.count; at += STAGE) {
        size_t count = stage_size(sorted.count, at);
        memcpy(hashes, sorted.bytes + (at * sizeof(digest)), count * sizeof(digest));
        must(bg_add_many_hashes(filter, hashes, count), NULL);
    }
}

static void build_filter(exact_set *set) {
    bg_options options = {.capacity = set->filter_capacity, .memory = filter_bytes(set)};
    if (options.capacity > options.memory * 2) /* so few bits a key all come to the same layout */
        options.capacity = options.memory * 2;
    must(bg_create(&options, &set->filter), NULL);
    runs_scan(&set->stored, add_to_filter, set->filter);
}

/* ---- Moving to disk ---- */

/* Shares the memory anew between an empty table and a filter that fits what is stored. */
static void open_table(exact_set *set) {
    set->stats.stored = runs_total(&set->stored);
    if (set->stats.stored > set->filter_capacity) {
        bg_free(set->filter);
        set->filter = NULL;
        set->filter_capacity = (set->stats.stored * FILTER_GROWTH) + MIN_FILTER_CAPACITY;
    }
    set->recent = table_open(set->memory - filter_bytes(set));
}

static void spill(exact_set *set) {
    size_t count = set->recent.count;
    const digest *sorted = table_sort(&set->recent);
    runs_add(&set->stored, sorted, count);
    if (set->filter)
        add_to_filter(set->filter, (block){(const char *)sorted, count});
    table_close(&set->recent);
    open_table(set);
}

exact_set *exact_open(uint64_t memory, const char *folder) {
#ifdef M_MMAP_THRESHOLD
    /* LMDB takes large lists for each file and uses little of them. On the heap, all would count.
     */
    (void)mallopt(M_MMAP_THRESHOLD, 1 << 20);
#endif
    exact_set *set = must_resize(NULL, 1, sizeof *set);
    *set = (exact_set){.memory = memory - WRITING_MEMORY};
    if (getentropy(&set->secret, sizeof set->secret) != 0)
        die_of_system("get", "random bytes");
    if (folder) {
        runs_open(&set->stored, folder, set->secret);
        set->secret = set->stored.committed.secret;
    }
    open_table(set);
    return set;
}

void exact_commit(exact_set *set) {
    if (set->recent.count > 0)
        spill(set);
    runs_commit(&set->stored);
}

void exact_close(exact_set *set) {
    runs_close(&set->stored);
    table_close(&set->recent);
    bg_free(set->filter);
    free(set);
}

const digest_secret *exact_secret(const exact_set *set) { return &set->secret; }
exact_stats exact_describe(const exact_set *set) { return set->stats; }

/* ---- Looking up ---- */

/* Marks each digest of a stage that may be on disk, and each that is. */
static void find_stored(exact_set *set, const digest *digests, size_t count, bool *maybe,
                        bool *found) {
    memset(found, false, count);
    if (set->stats.stored == 0) {
        memset(maybe, false, count);
        return;
    }
    if (!set->filter)
        build_filter(set);
    must(bg_may_contain_many_hashes(set->filter, (const bg_hash *)digests, count, maybe), NULL);

    digest doubts[STAGE];
    bool settled[STAGE];
    size_t doubt_count = 0;
    for (size_t i = 0; i < count; i++)
        if (maybe[i])
            doubts[doubt_count++] = digests[i];
    runs_find(&set->stored, doubts, doubt_count, settled);
    for (size_t i = 0, next = 0; next < doubt_count; i++) {
        found[i] = maybe[i] && settled[next++];
        set->stats.wasted_reads += maybe[i] && !found[i];
    }
    set->stats.reads += doubt_count;
}

void exact_test_and_add(exact_set *set, const digest *digests, size_t count, bool *seen) {
    for (size_t at = 0; at < count; at += STAGE) {
        size_t stage = stage_size(count, at);
        if (!table_make_room(&set->recent, stage))
            spill(set);
        bool maybe[STAGE];
        find_stored(set, digests + at, stage, maybe, seen + at);
        table_test_and_add(&set->recent, digests + at, stage, seen + at);
        for (size_t i = 0; i < stage && set->stats.stored > 0; i++)
            set->stats.saved_reads += !maybe[i] & !seen[at + i];
    }
}

void exact_contains(exact_set *set, const digest *digests, size_t count, bool *found) {
    bool maybe[STAGE];
    for (size_t at = 0; at < count; at += STAGE)
        find_stored(set, digests + at, stage_size(count, at), maybe, found + at);
    for (size_t i = 0; i < count; i++)
        found[i] = found[i] || table_contains(&set->recent, digests[i]);
}
