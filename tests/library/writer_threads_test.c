/* Threads that edit and save one file. */
#include "scratch.h"

#include <pthread.h>

static const bg_options small = {.capacity = 10000, .fp_rate = 1e-9};

static void *edit_in_turns(void *first) {
    bool failed = false;
    for (uint64_t key = *(uint64_t *)first; key < 40; key += 4) {
        bg_filter *filter = NULL;
        failed |= bg_edit("f", &small, &filter) || bg_add_u64(filter, key) || bg_save(filter, "f");
        bg_free(filter);
    }
    return failed ? first : NULL;
}

static bg_filter *common;

static void *save_in_turns(void *first) {
    bool failed = false;
    for (uint64_t key = 40 + *(uint64_t *)first; key < 80; key += 4)
        failed |= bg_add_u64(common, key) || bg_save(common, "f");
    return failed ? first : NULL;
}

static void run_four(void *(*work)(void *)) {
    pthread_t threads[4];
    uint64_t firsts[] = {0, 1, 2, 3};
    for (int i = 0; i < 4; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, work, &firsts[i]), 0);
    for (int i = 0; i < 4; i++) {
        void *failed = NULL;
        pthread_join(threads[i], &failed);
        assert_null(failed);
    }
}

TEST(threads_take_turns) {
    for (int edits = 0; edits < 2; edits++) {
        run_four(edit_in_turns);
        assert_ok((edits ? bg_edit : bg_open)("f", &(bg_options){.concurrent = true}, &common));
        run_four(save_in_turns);
        bg_free(common);
        assert_file_holds("f", 80);
        assert_int_equal(files_here(true), 1);
    }
}

RUN_TESTS_IN_SCRATCH_FOLDER(cmocka_unit_test(threads_take_turns))
