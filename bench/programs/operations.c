/* Times every operation of one kind on keys of 16 bytes, on one thread.
 *
 *     operations KIND KEYS
 *
 * Prints lines of OPERATION, then median CPU nanoseconds a key in a batch and one key a call.
 * Batch adds fill the filter; the rest use a sample of its keys. */
#include "timing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLE = 1 << 16, ROUNDS = 9 };
typedef enum operation { HASH, LOOK_UP, COUNT, REMOVE, ADD, TEST_AND_ADD, OPERATIONS } operation;
static const char *const names[] = {"hash", "lookup", "count", "remove", "add", "test-and-add"};

static uint64_t words[SAMPLE][2], times[SAMPLE];
static bg_key keys[SAMPLE];
static bg_hash hashes[SAMPLE];
static bool answers[SAMPLE];

static size_t choose_keys(uint64_t first, uint64_t wanted) {
    size_t count = wanted < SAMPLE ? wanted : SAMPLE;
    for (size_t i = 0; i < count; i++) {
        words[i][0] = first + i;
        keys[i] = (bg_key){words[i], sizeof words[i]};
    }
    return count;
}

static bg_status in_batch(bg_filter *filter, operation op, size_t count) {
    switch (op) {
    case HASH:
        return bg_hash_many(filter, keys, count, hashes);
    case LOOK_UP:
        return bg_may_contain_many(filter, keys, count, answers);
    case COUNT:
        return bg_count_many(filter, keys, count, times);
    case REMOVE:
        return bg_remove_many(filter, keys, count);
    case ADD:
        return bg_add_many(filter, keys, count);
    default:
        return bg_test_and_add_many(filter, keys, count, answers);
    }
}

static bg_status alone(bg_filter *filter, operation op, size_t i) {
    switch (op) {
    case HASH:
        return bg_hash_many(filter, &keys[i], 1, &hashes[i]);
    case LOOK_UP:
        answers[i] = bg_may_contain(filter, keys[i].data, keys[i].size);
        return BG_OK;
    case COUNT:
        return bg_count(filter, keys[i].data, keys[i].size, &times[i]);
    case REMOVE:
        return bg_remove(filter, keys[i].data, keys[i].size);
    case ADD:
        return bg_add(filter, keys[i].data, keys[i].size);
    default:
        return bg_test_and_add(filter, keys[i].data, keys[i].size, &answers[i]);
    }
}

static double time_sample(bg_filter *filter, operation op, size_t count, bool singly) {
    double start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    if (!singly)
        check(in_batch(filter, op, count));
    for (size_t i = 0; singly && i < count; i++)
        check(alone(filter, op, i));
    return (clock_ns(CLOCK_THREAD_CPUTIME_ID) - start) / (double)count;
}

static bool has(const bg_filter *filter, operation op) {
    static const unsigned needs[OPERATIONS] = {
        [COUNT] = BG_CAN_COUNT, [REMOVE] = BG_CAN_REMOVE, [TEST_AND_ADD] = BG_CAN_ADD};
    return (bg_describe(filter).abilities & needs[op]) == needs[op];
}

/* Each round takes other keys where there are enough, so that it finds none of them in the cache.
 * A kind that removes gets as many adds as removes, so that the load stays the same. */
static double time_rounds(bg_filter *filter, operation op, uint64_t total, bool singly) {
    static uint64_t next;
    double samples[ROUNDS];
    for (size_t round = 0; round < ROUNDS; round++) {
        next = next + 2 * (uint64_t)SAMPLE <= total ? next + SAMPLE : 0;
        size_t count = choose_keys(next, total / 10);
        if (op == TEST_AND_ADD && has(filter, REMOVE))
            check(in_batch(filter, REMOVE, count));
        samples[round] = time_sample(filter, op, count, singly);
        if (op == REMOVE)
            check(in_batch(filter, ADD, count));
    }
    return median(samples, ROUNDS);
}

/* Adds the keys from `first` to `end`, and returns the nanoseconds a key. */
static double fill(bg_filter *filter, uint64_t first, uint64_t end, bool singly) {
    double elapsed = 0;
    for (uint64_t done = first; done < end;) {
        size_t count = choose_keys(done, end - done);
        elapsed += time_sample(filter, ADD, count, singly) * (double)count;
        done += count;
    }
    return elapsed / (double)(end - first);
}

int main(int argc, char **argv) {
    uint64_t total = argc == 3 ? strtoull(argv[2], NULL, 10) : 0;
    if (total < 1000) {
        fprintf(stderr, "usage: operations KIND KEYS, with at least 1000 keys\n");
        return 2;
    }
    bg_filter *filter;
    check(bg_create(&(bg_options){.kind = argv[1], .capacity = total}, &filter));

    /* The single adds go in at half load, which is the mean load of the batch adds. */
    uint64_t half = total / 2, singles = choose_keys(0, total / 10);
    double batch = fill(filter, 0, half, false);
    double single = fill(filter, half, half + singles, true);
    batch = (batch + fill(filter, half + singles, total, false)) / 2;
    double finishing = -clock_ns(CLOCK_THREAD_CPUTIME_ID);
    check(bg_finish(filter));
    finishing = (finishing + clock_ns(CLOCK_THREAD_CPUTIME_ID)) / (double)total;
    printf("%s %g %g\n", names[ADD], batch + finishing, single + finishing);

    for (operation op = 0; op < OPERATIONS; op++) {
        if (op == ADD || !has(filter, op))
            continue;
        batch = time_rounds(filter, op, total, false);
        printf("%s %g %g\n", names[op], batch, time_rounds(filter, op, total, true));
    }
    bg_free(filter);
    return 0;
}
