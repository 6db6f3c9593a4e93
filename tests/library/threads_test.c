/* Filters shared between threads. */
#include "scratch.h"

#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 8, KEYS = 20000, BATCH = 50 };

typedef struct race {
    bg_filter *filter;
    pthread_barrier_t start;
    atomic_uint turn, lost;
    atomic_uchar times_new[KEYS];
} race;

/* Every thread tests and adds every key, some singly and some in batches. */
static void *claim_keys(void *argument) {
    race *shared = argument;
    unsigned way = shared->turn++ % 4;
    uint64_t keys[RANGE_STEP];
    bool seen[BATCH];
    pthread_barrier_wait(&shared->start);
    for (uint64_t first = 0; first < KEYS; first += BATCH) {
        fill_range(keys, first, first + BATCH);
        if (way == 0)
            for (size_t i = 0; i < BATCH; i++)
                bg_test_and_add(shared->filter, &keys[i], 8, &seen[i]);
        else
            bg_test_and_add_many_u64(shared->filter, keys, BATCH, seen);
        for (size_t i = 0; i < BATCH; i++) {
            shared->times_new[first + i] += !seen[i];
            shared->lost += !bg_may_contain_u64(shared->filter, keys[i]);
        }
    }
    return NULL;
}

static void *add_own_keys(void *argument) {
    race *shared = argument;
    uint64_t first = (uint64_t)shared->turn++ * (KEYS / THREADS), keys[RANGE_STEP];
    size_t count = fill_range(keys, first, first + KEYS / THREADS);
    pthread_barrier_wait(&shared->start);
    for (size_t i = 0; i < count / 2; i++)
        bg_add_u64(shared->filter, keys[i]);
    bg_add_many_u64(shared->filter, keys + count / 2, count - count / 2);
    return NULL;
}

static race *run_race(bg_options options, void *(*runner)(void *)) {
    race *shared = calloc(1, sizeof *shared);
    pthread_t threads[THREADS];
    options.concurrent = true;
    shared->filter = make_filter(options);
    pthread_barrier_init(&shared->start, NULL, THREADS);
    for (size_t i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, runner, shared), 0);
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return shared;
}

static void end_race(race *shared) {
    bg_free(shared->filter);
    free(shared);
}

TEST(racing_threads_call_each_key_new_at_most_once) {
    for (size_t k = 0; bg_kind_name(k); k++) {
        bg_options options = {.kind = bg_kind_name(k), .capacity = KEYS, .fp_rate = 1e-4};
        bg_info plan;
        assert_ok(bg_plan(&options, &plan));
        if (!(plan.abilities & BG_CAN_ADD))
            continue;
        if (plan.abilities & BG_CAN_GROW)
            options.capacity = 100;
        if (plan.abilities & (BG_CAN_FORGET | BG_CAN_REMOVE))
            options.capacity *= THREADS;

        race *shared = run_race(options, claim_keys);
        size_t new_keys = 0;
        for (size_t i = 0; i < KEYS; i++) {
            assert_in_range(shared->times_new[i], 0, 1);
            new_keys += shared->times_new[i];
        }
        assert_in_range(new_keys, KEYS - 20, KEYS);
        assert_int_equal(shared->lost, 0);
        end_race(shared);
    }
}

TEST(racing_adds_lose_no_key) {
    for (size_t k = 0; bg_kind_name(k); k++) {
        race *shared =
            run_race((bg_options){.kind = bg_kind_name(k), .capacity = KEYS}, add_own_keys);
        assert_ok(bg_finish(shared->filter));
        assert_holds_range(shared->filter, 0, KEYS);
        end_race(shared);
    }
}

TEST(racing_adds_set_the_bits_that_one_thread_would) {
    static const double rates[] = {0.2, 0.05, 0.01, 1e-4, 1e-9};
    for (size_t r = 0; r < LENGTH(rates); r++) {
        bg_options options = {.capacity = KEYS, .fp_rate = rates[r]};
        race *shared = run_race(options, add_own_keys);
        bg_filter *alone = filled_filter(options, KEYS);
        assert_same_file(shared->filter, alone);
        assert_int_equal(hits_in_range(shared->filter, 0, 50000), hits_in_range(alone, 0, 50000));
        bg_free(alone);
        end_race(shared);
    }
}

typedef struct feed {
    bg_filter *filter;
    atomic_uint added;
    atomic_bool stop;
} feed;

enum { FED_KEYS = 2000000 };

static void *add_until_stopped(void *argument) {
    feed *source = argument;
    while (!source->stop && source->added < FED_KEYS)
        source->added += bg_add_u64(source->filter, source->added) == BG_OK;
    return NULL;
}

TEST(a_filter_is_saved_whole_while_it_changes) {
    const char *path = "filter.bgf";
    const bg_options choices[] = {{.kind = "bloom", .capacity = FED_KEYS},
                                  {.kind = "classic", .capacity = FED_KEYS},
                                  {.kind = "cuckoo", .capacity = FED_KEYS},
                                  {.kind = "scalable", .capacity = 10}};
    for (size_t i = 0; i < LENGTH(choices); i++) {
        bg_options options = choices[i];
        options.concurrent = true;
        feed source = {make_filter(options)};
        pthread_t adder;
        assert_int_equal(pthread_create(&adder, NULL, add_until_stopped, &source), 0);
        for (uint64_t round = 1; round <= 3; round++) {
            while (source.added < 1000 * round)
                assert_true(bg_describe(source.filter).bytes > 0);
            uint64_t added = source.added;
            bg_filter *saved = NULL;
            assert_ok(bg_save(source.filter, path));
            assert_ok(bg_open(path, NULL, &saved));
            assert_holds_range(saved, 0, added);
            bg_free(saved);
        }
        source.stop = true;
        pthread_join(adder, NULL);
        bg_free(source.filter);
    }
}

RUN_TESTS_IN_SCRATCH_FOLDER(cmocka_unit_test(a_filter_is_saved_whole_while_it_changes),
                            cmocka_unit_test(racing_threads_call_each_key_new_at_most_once),
                            cmocka_unit_test(racing_adds_lose_no_key),
                            cmocka_unit_test(racing_adds_set_the_bits_that_one_thread_would))
