/* Times what the grid does not: single calls beside libbloom, adds from two threads, and
 * whole-filter work beside memcpy. Keys are fresh 64-bit integers, and the rate is 1%.
 *
 *     calls KEYS ROUNDS
 *
 * Prints a name and a median for each figure: nanoseconds a key, or for whole-filter work a byte.
 */
#include "timing.h"
#include <bloom.h>

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct bench {
    size_t count;
    uint64_t *keys; /* the members, then as many strangers */
    size_t hits;
    bg_filter *filter, *other, *shared;
    struct bloom peer;
    size_t file_size;
    char *file, *spare;
} bench;

static void add(bench *b) {
    for (size_t i = 0; i < b->count; i++)
        bg_add_u64(b->filter, b->keys[i]);
}

static void look_up(bench *b, const uint64_t *keys) {
    size_t hits = 0;
    for (size_t i = 0; i < b->count; i++)
        hits += bg_may_contain_u64(b->filter, keys[i]);
    b->hits = hits;
}

static void peer_add(bench *b) {
    for (size_t i = 0; i < b->count; i++)
        bloom_add(&b->peer, &b->keys[i], 8);
}

static void peer_look_up(bench *b, const uint64_t *keys) {
    size_t hits = 0;
    for (size_t i = 0; i < b->count; i++)
        hits += (size_t)bloom_check(&b->peer, &keys[i], 8);
    b->hits = hits;
}

static void present(bench *b) { look_up(b, b->keys); }
static void absent(bench *b) { look_up(b, b->keys + b->count); }
static void peer_present(bench *b) { peer_look_up(b, b->keys); }
static void peer_absent(bench *b) { peer_look_up(b, b->keys + b->count); }

typedef struct half {
    bg_filter *filter;
    const uint64_t *keys;
    size_t count, batch;
} half;

static void *add_half(void *argument) {
    half mine = *(half *)argument;
    for (size_t i = 0; i + mine.batch <= mine.count; i += mine.batch)
        check(mine.batch == 1 ? bg_add_u64(mine.filter, mine.keys[i])
                              : bg_add_many_u64(mine.filter, mine.keys + i, mine.batch));
    return NULL;
}

static void add_together(bench *b, size_t batch) {
    size_t each = b->count / 2;
    half halves[] = {{b->shared, b->keys, each, batch}, {b->shared, b->keys + each, each, batch}};
    pthread_t thread;
    pthread_create(&thread, NULL, add_half, &halves[1]);
    add_half(&halves[0]);
    pthread_join(thread, NULL);
}

static void shared_singly(bench *b) { add_together(b, 1); }
static void shared_batches(bench *b) { add_together(b, 1000); }
static void copy_bytes(bench *b) { memcpy(b->spare, b->file, b->file_size); }
static void unite(bench *b) { check(bg_union(b->other, b->filter)); }
static void measure(bench *b) { b->hits = (size_t)bg_measure(b->filter).estimated_keys; }

static void verify(bench *b) {
    bg_filter *view;
    check(bg_view(b->file, b->file_size, NULL, &view));
    bg_free(view);
}

static const struct step {
    const char *name;
    void (*run)(bench *);
    bool per_byte, shows_rate;
} steps[] = {
    {"bloomgate/add", add},
    {"bloomgate/present", present},
    {"bloomgate/absent", absent, .shows_rate = true},
    {"libbloom/add", peer_add},
    {"libbloom/present", peer_present},
    {"libbloom/absent", peer_absent, .shows_rate = true},
    {"bloomgate/shared", shared_singly},
    {"bloomgate/shared-batches", shared_batches},
    {"memcpy", copy_bytes, true},
    {"union", unite, true},
    {"statistics", measure, true},
    {"verified-open", verify, true},
};

enum { STEPS = sizeof steps / sizeof *steps, MAX_ROUNDS = 101 };

static void start_round(bench *b) {
    for (size_t i = 0; i < 2 * b->count; i++)
        b->keys[i] = (uint64_t)mrand48() << 32 ^ (uint32_t)mrand48();
    check(bg_export(b->filter, 0, b->file, b->file_size));
    check(bg_clear(b->filter));
    bloom_reset(&b->peer);
}

int main(int argc, char **argv) {
    size_t rounds = argc == 3 ? strtoull(argv[2], NULL, 10) : 0;
    if (rounds == 0 || rounds > MAX_ROUNDS) {
        fprintf(stderr, "usage: calls KEYS ROUNDS\n");
        return 2;
    }
    static bench b;
    b.count = strtoull(argv[1], NULL, 10);
    b.keys = malloc(2 * b.count * sizeof *b.keys);
    check(bg_create(&(bg_options){.capacity = b.count}, &b.filter));
    check(bg_create(&(bg_options){.capacity = b.count, .concurrent = true}, &b.shared));
    check(bg_copy(b.filter, &b.other));
    bloom_init(&b.peer, (int)b.count, 0.01);
    b.file_size = bg_file_size(b.filter);
    b.file = malloc(b.file_size);
    b.spare = memset(malloc(b.file_size), 1, b.file_size);
    srand48((long)now_ns());

    double times[STEPS][MAX_ROUNDS], rates[STEPS] = {0};
    for (size_t round = 0; round < rounds; round++) {
        start_round(&b);
        for (size_t i = 0; i < STEPS; i++) {
            check(bg_clear(b.shared));
            if (steps[i].per_byte)
                steps[i].run(&b); /* each starts with its own bytes as warm as they can be */
            double start = now_ns();
            steps[i].run(&b);
            times[i][round] =
                (now_ns() - start) / (double)(steps[i].per_byte ? b.file_size : b.count);
            rates[i] += (double)b.hits / (double)(b.count * rounds);
        }
    }
    for (size_t i = 0; i < STEPS; i++) {
        printf("%s %g\n", steps[i].name, median(times[i], rounds));
        if (steps[i].shows_rate)
            printf("%s/rate %g\n", steps[i].name, rates[i]);
    }
    printf("bloomgate/bits %g\n", 8.0 * (double)bg_describe(b.filter).bytes / (double)b.count);
    printf("libbloom/bits %g\n", (double)b.peer.bits / (double)b.count);
    return 0;
}
