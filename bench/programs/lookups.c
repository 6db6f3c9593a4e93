/* Times one lookup a call through the library, in each kind, at a rate of 1%. The keys are fresh
 * 64-bit integers, and a random half of those asked are present.
 *
 *     lookups KEYS ROUNDS KIND...
 *
 * Prints each kind and its median nanoseconds a lookup. The kinds take turns. */
#include "timing.h"

#include <stdio.h>

enum { MAX_KINDS = 16, MAX_ROUNDS = 101 };

static uint64_t random_key(void) { return (uint64_t)mrand48() << 32 ^ (uint32_t)mrand48(); }

static bg_filter *filled(const char *kind, const uint64_t *members, size_t count) {
    bg_filter *filter;
    check(bg_create(&(bg_options){.kind = kind, .capacity = count}, &filter));
    check(bg_add_many_u64(filter, members, count));
    check(bg_finish(filter));
    return filter;
}

static double time_lookups(const bg_filter *filter, const uint64_t *asked, size_t count,
                           size_t present) {
    size_t hits = 0;
    double start = now_ns();
    for (size_t i = 0; i < count; i++)
        hits += bg_may_contain_u64(filter, asked[i]);
    double took = now_ns() - start;
    if (hits < present)
        errx(1, "%s lost a key", bg_describe(filter).kind);
    return took / (double)count;
}

int main(int argc, char **argv) {
    size_t kinds = argc > 3 ? (size_t)argc - 3 : 0,
           rounds = kinds ? strtoull(argv[2], NULL, 10) : 0;
    size_t count = kinds ? strtoull(argv[1], NULL, 10) : 0;
    if (count == 0 || rounds == 0 || rounds > MAX_ROUNDS || kinds > MAX_KINDS)
        errx(2, "usage: lookups KEYS ROUNDS KIND...");
    size_t asked_count = count < 2000000 ? count : 2000000;
    uint64_t *members = malloc((count + asked_count) * sizeof *members), *asked = members + count;
    srand48((long)now_ns());
    for (size_t i = 0; i < count; i++)
        members[i] = random_key();
    bg_filter *filters[MAX_KINDS];
    for (size_t k = 0; k < kinds; k++)
        filters[k] = filled(argv[3 + k], members, count);

    double times[MAX_KINDS][MAX_ROUNDS];
    for (size_t round = 0; round < rounds; round++) {
        size_t present = 0;
        for (size_t i = 0; i < asked_count; i++) {
            uint64_t key = random_key();
            present += key % 2;
            asked[i] = key % 2 ? members[key / 2 % count] : key;
        }
        for (size_t k = 0; k < kinds; k++)
            times[k][round] = time_lookups(filters[k], asked, asked_count, present);
    }
    for (size_t k = 0; k < kinds; k++)
        printf("%s %g\n", argv[3 + k], median(times[k], rounds));
    free(members);
    return 0;
}
