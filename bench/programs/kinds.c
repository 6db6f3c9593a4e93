/* Times batch adds and lookups of one kind, on one thread, with fresh 64-bit keys.
 *
 *     kinds KIND KEYS RATE [CAPACITY]
 *
 * Prints the median nanoseconds a key to add and to look up absent keys, then the measured error
 * and the bits a key. Making and finishing the filter count as adding. For `count-min`, RATE is the
 * error, lookups are counts, and the measured error is the share of counts that pass its bound. */
#include "timing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH = 1 << 22, KEYS_TO_TIME = 5000000, MAX_RUNS = 51 };
enum { ADD_NS, LOOKUP_NS, ERROR, BITS, FIGURES };

static uint64_t keys[BATCH], counts[BATCH];
static bool answers[BATCH];

/* Fills the batch with up to `wanted` keys that have not been used before. */
static size_t fresh_keys(uint64_t wanted) {
    static uint64_t state = 88172645463325252;
    size_t count = wanted < BATCH ? wanted : BATCH;
    for (size_t i = 0; i < count; i++) {
        state ^= state << 13;
        state ^= state >> 7;
        keys[i] = state ^= state << 17;
    }
    return count;
}

static double time_adds(const bg_options *options, uint64_t total, bg_filter **filter) {
    double elapsed = -now_ns();
    check(bg_create(options, filter));
    for (uint64_t done = 0; done < total;) {
        elapsed += now_ns();
        size_t count = fresh_keys(total - done);
        elapsed -= now_ns();
        check(bg_add_many_u64(*filter, keys, count));
        done += count;
    }
    check(bg_finish(*filter));
    return (elapsed + now_ns()) / (double)total;
}

static void run(const bg_options *options, uint64_t total, double figures[FIGURES]) {
    bg_filter *filter;
    figures[ADD_NS] = time_adds(options, total, &filter);

    bool counting = options->error != 0;
    size_t count = fresh_keys(total), wrong = 0;
    double start = now_ns();
    check(counting ? bg_count_many_u64(filter, keys, count, counts)
                   : bg_may_contain_many_u64(filter, keys, count, answers));
    figures[LOOKUP_NS] = (now_ns() - start) / (double)count;

    for (size_t i = 0; i < count; i++)
        wrong += counting ? (double)counts[i] > options->error * (double)total : answers[i];
    figures[ERROR] = (double)wrong / (double)count;
    figures[BITS] = (double)bg_describe(filter).bytes * 8 / (double)total;
    bg_free(filter);
}

int main(int argc, char **argv) {
    uint64_t total = argc == 4 || argc == 5 ? strtoull(argv[2], NULL, 10) : 0;
    if (total == 0) {
        fprintf(stderr, "usage: kinds KIND KEYS RATE [CAPACITY]\n");
        return 2;
    }
    bg_options options = {.kind = argv[1]};
    if (strcmp(options.kind, "count-min") == 0) {
        options.error = strtod(argv[3], NULL);
    } else {
        options.fp_rate = strtod(argv[3], NULL);
        options.capacity = argc == 5 ? strtoull(argv[4], NULL, 10) : total;
    }
    /* Fault the answers' pages in now, and not while a lookup is timed. */
    memset(counts, 1, sizeof counts);
    memset(answers, 1, sizeof answers);

    size_t runs = KEYS_TO_TIME / total < MAX_RUNS ? KEYS_TO_TIME / total | 1 : MAX_RUNS;
    double samples[FIGURES][MAX_RUNS], figures[FIGURES];
    for (size_t i = 0; i < runs; i++) {
        run(&options, total, figures);
        for (size_t f = 0; f < FIGURES; f++)
            samples[f][i] = figures[f];
    }
    for (size_t f = 0; f < FIGURES; f++) {
        printf("%g%c", median(samples[f], runs), f + 1 < FIGURES ? ' ' : '\n');
    }
    return 0;
}
