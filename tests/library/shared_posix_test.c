/* The shared filter, with real processes that are killed, stopped and forked. */
#include "shared_support.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum { WORKERS = 4, STATE_OFFSET = 14 };

/* What the workers tell the test, in memory that they share with it. */
static struct report {
    _Atomic uint64_t added[WORKERS]; /* adds that have returned */
    _Atomic unsigned char times_new[KEYS];
    atomic_bool go, stop;
} * report;

static void *shared_memory(size_t size) {
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

static int start_afresh(void **state) {
    (void)state;
    memset(report, 0, sizeof *report);
    unlink("f");
    alarm(240); /* a process that blocks another would otherwise hang the test */
    return 0;
}

static bool is_at_rest(void) {
    bg_key file = read_file();
    bool at_rest = ((const char *)file.data)[STATE_OFFSET] == 0;
    free((void *)file.data);
    return at_rest;
}

/* The file is the very one that a private filter of these keys would save. */
static void assert_ordinary(bg_options options, uint64_t keys) {
    bg_filter *expected = filled_filter(options, keys);
    bg_key file = read_file(), wanted = exported(expected);
    assert_int_equal(file.size, wanted.size);
    assert_true(memcmp(file.data, wanted.data, file.size) == 0);
    free((void *)file.data), free((void *)wanted.data);
    bg_free(expected);
}

static pid_t start(bg_status (*work)(unsigned worker), unsigned worker) {
    pid_t child = fork();
    if (child == 0) {
        alarm(240);
        bg_status status = work(worker);
        if (status != BG_OK)
            (void)fprintf(stderr, "%s\n", bg_last_error()->message);
        _exit(status);
    }
    return child;
}

static void assert_ends(pid_t child, int wanted) {
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, wanted);
}

/* ---- Racing ---- */

static bg_options racing;

static bg_status offer_every_key(unsigned worker) {
    while (!report->go)
        sched_yield();
    bg_filter *filter = NULL;
    bg_status status = bg_share("f", &racing, &filter);
    bool seen[50];
    uint64_t keys[50];
    for (uint64_t first = 0, step = worker % 2 ? 50 : 1; !status && first < KEYS; first += step) {
        for (uint64_t i = 0; i < step; i++)
            keys[i] = first + i;
        status = bg_test_and_add_many_u64(filter, keys, step, seen);
        for (uint64_t i = 0; i < step; i++)
            report->times_new[first + i] += !seen[i];
    }
    bg_free(filter);
    return status;
}

TEST(racing_creators_get_one_filter_and_each_key_is_new_at_most_once) {
    const bg_options designs[] = {sized,
                                  {KEYS, 1e-9},
                                  {KEYS, 1e-4, .kind = "split-block"},
                                  {KEYS, 1e-4, .random_seed = true}};
    for (size_t design = 0; design < LENGTH(designs); design++) {
        start_afresh(NULL);
        racing = designs[design];
        pid_t workers[WORKERS];
        for (unsigned i = 0; i < WORKERS; i++)
            workers[i] = start(offer_every_key, i);
        report->go = true;
        for (unsigned i = 0; i < WORKERS; i++)
            assert_ends(workers[i], 0);
        uint64_t new_keys = 0;
        for (size_t key = 0; key < KEYS; key++) {
            assert_in_range(report->times_new[key], 0, 1);
            new_keys += report->times_new[key];
        }
        assert_in_range(new_keys, KEYS - 50, KEYS);
        if (!racing.random_seed)
            assert_ordinary(racing, KEYS);
    }
}

/* ---- Kills and stops ---- */

static uint64_t key_of(unsigned worker, uint64_t serial) { return (uint64_t)worker << 40 | serial; }

/* Joins, adds a few keys and leaves, over and over, so that a signal may land at any step. */
static bg_status come_and_go(unsigned worker) {
    bg_status status = BG_OK;
    while (status == BG_OK && !report->stop) {
        bg_filter *filter = NULL;
        status = bg_share("f", &sized, &filter);
        for (int i = 0; status == BG_OK && i < 5; i++) {
            status = bg_add_u64(filter, key_of(worker, report->added[worker]));
            report->added[worker] += status == BG_OK;
        }
        bg_free(filter);
    }
    return status;
}

/* The file opens, and has each worker's latest keys. A filter this empty would not hide a loss. */
static void assert_nothing_lost(__typeof__(bg_open) *read) {
    uint64_t added[WORKERS];
    for (unsigned i = 0; i < WORKERS; i++)
        added[i] = report->added[i];
    bg_filter *filter = NULL;
    assert_ok(read("f", NULL, &filter));
    assert_ok(bg_verify(filter));
    for (unsigned i = 0; i < WORKERS; i++)
        assert_holds_range(filter, key_of(i, added[i] > 500 ? added[i] - 500 : 0),
                           key_of(i, added[i]));
    bg_free(filter);
}

static bool is_too_full(void) { return report->added[0] + report->added[1] > KEYS; }

TEST(a_kill_at_any_point_loses_no_add_that_returned) {
    uint64_t random = 1;
    for (int round = 0; round < 1000; round++) {
        if (round % 100 == 0 || is_too_full())
            start_afresh(NULL);
        pid_t workers[] = {start(come_and_go, 0), start(come_and_go, 1)};
        for (size_t i = 0; i < LENGTH(workers); i++) {
            usleep(next_random(&random) % 700);
            kill(workers[i], SIGKILL);
            assert_ends(workers[i], SIGKILL);
        }
        if (report->added[0] || report->added[1])
            assert_nothing_lost(round % 2 ? bg_open : bg_map);
    }
    bg_free(share(&sized));
    assert_true(is_at_rest());
    assert_nothing_lost(bg_open);
}

static pid_t stopped_worker;

TEST(a_stopped_worker_blocks_nobody) {
    uint64_t random = 2;
    pid_t worker = start(come_and_go, 0);
    for (int round = 0; round < 1000; round++) {
        usleep(next_random(&random) % 300);
        kill(stopped_worker = worker, SIGSTOP);
        assert_int_equal(waitpid(worker, NULL, WUNTRACED), worker);
        bg_filter *filter = share(&sized);
        assert_ok(bg_add_u64(filter, key_of(1, report->added[1]++)));
        bg_free(filter);
        assert_nothing_lost(round % 2 ? bg_open : bg_map);
        kill(worker, SIGCONT);
        stopped_worker = 0;
    }
    report->stop = true;
    assert_ends(worker, 0);
    assert_true(is_at_rest());
    assert_nothing_lost(bg_open);
}

/* Whatever a reader then writes must have valid checksums too. */
TEST(readers_survive_sharers_that_come_and_go) {
    bg_free(share(&sized));
    pid_t worker = start(come_and_go, 0);
    for (int round = 0; round < 300 || report->added[0] < 1000; round++) {
        assert_nothing_lost(round % 2 ? bg_open : bg_map);
        bg_filter *mapped = NULL, *again = NULL;
        assert_ok(bg_map("f", NULL, &mapped));
        bg_key file = exported(mapped);
        assert_ok(bg_load(file.data, file.size, NULL, &again));
        bg_free(again);
        assert_ok(bg_save(mapped, "copy"));
        assert_ok(bg_open("copy", NULL, &again));
        bg_free(again), bg_free(mapped), free((void *)file.data);
    }
    report->stop = true;
    assert_ends(worker, 0);
    unlink("copy");
}

TEST(a_map_that_is_not_yet_verified_outlasts_sharers) {
    bg_free(share(&(bg_options){.capacity = 20000000}));
    bg_filter *during = NULL, *after = NULL;
    assert_ok(bg_map("f", NULL, &during));
    assert_ok(bg_map("f", NULL, &after));
    bg_filter *filter = share(NULL);
    add_range(filter, 0, 1000);
    assert_ok(bg_verify(during));
    bg_free(filter);
    assert_ok(bg_verify(after));
    assert_holds_range(after, 0, 1000);
    bg_free(during), bg_free(after);
}

TEST(a_forked_child_is_a_sharer_until_it_leaves) {
    for (int child_stays = 0; child_stays < 2; child_stays++) {
        start_afresh(NULL);
        bg_filter *filter = share(&sized);
        pid_t child = fork();
        if (child == 0) {
            while (child_stays && !report->go)
                usleep(100);
            bg_status status = bg_add_u64(filter, 1);
            bg_free(filter);
            _exit(status);
        }
        if (!child_stays)
            assert_ends(child, 0);
        assert_false(is_at_rest());
        assert_ok(bg_add_u64(filter, 0));
        bg_free(filter);
        assert_int_equal(is_at_rest(), !child_stays);
        report->go = true;
        if (child_stays)
            assert_ends(child, 0);
        assert_ordinary(sized, 2);
    }
}

/* ---- Other users of the file ---- */

TEST(nothing_replaces_a_shared_file_and_an_edit_joins_in) {
    bg_filter *filter = share(&sized), *edited = NULL, *opened = NULL, *copy = NULL;
    bg_filter *other = filled_filter(sized, 100);
    assert_ok(bg_open("f", NULL, &opened));
    assert_ok(bg_copy(filter, &copy));
    assert_true(bg_describe(filter).shared && !bg_describe(copy).shared);
    assert_fails(bg_save_with(other, "f", BG_SAVE_OVERWRITE), BG_CONFLICT, "is shared");
    assert_fails(bg_clear(filter), BG_UNSUPPORTED, "shared");
    assert_fails(bg_intersect(filter, other), BG_UNSUPPORTED, "shared");
    assert_fails(bg_sync(other), BG_UNSUPPORTED, "shared");

    assert_ok(bg_edit("f", NULL, &edited));
    assert_ok(bg_union(edited, other));
    assert_holds_range(filter, 0, 100);
    assert_fails(bg_check_key_form(filter, BG_BYTE_KEYS), BG_MISMATCH, "only integer");
    assert_ok(bg_save(edited, "f"));
    bg_free(filter), bg_free(edited);
    assert_fails(bg_save(opened, "f"), BG_CONFLICT, "changed");
    assert_fails(bg_save(copy, "f"), BG_CONFLICT, "changed");
    assert_ordinary(sized, 100);

    assert_ok(bg_edit("f", NULL, &edited));
    assert_fails(bg_share("f", NULL, &filter), BG_CONFLICT, "already editing");
    bg_free(edited), bg_free(other), bg_free(opened), bg_free(copy);
}

static bg_status add_one_key(unsigned key) {
    bg_filter *filter = NULL;
    bg_status status = bg_share("f", NULL, &filter);
    status = status ? status : bg_add_u64(filter, key);
    bg_free(filter);
    return status;
}

TEST(a_sharer_waits_for_an_edit_and_joins_its_last_file) {
    bg_filter *edited = NULL;
    assert_ok(bg_edit("f", &sized, &edited));
    pid_t worker = start(add_one_key, 5);
    for (uint64_t key = 0; key < 5; key++) {
        usleep(5000);
        assert_ok(bg_add_u64(edited, key));
        assert_ok(bg_save(edited, "f"));
    }
    bg_free(edited);
    assert_ends(worker, 0);
    assert_ordinary(sized, 6);
}

TEST(a_sync_tells_that_the_file_was_taken_away) {
    bg_filter *filter = share(&sized);
    unlink("f");
    assert_fails(bg_sync(filter), BG_CONFLICT, "removed");
    bg_free(filter);
}

TEST(what_cannot_be_shared_is_refused_by_name) {
    bg_filter *filter = NULL;
    assert_fails(bg_share("f", NULL, &filter), BG_IO, "No such file");
    const char *kind = NULL;
    FOR_EACH_KIND(kind) {
        if (strcmp(kind, "bloom") == 0 || strcmp(kind, "split-block") == 0)
            continue;
        bg_options options = {.capacity = 100, .kind = kind};
        bg_info plan;
        options.capacity = bg_plan(&options, &plan) == BG_OK ? 100 : 0;
        assert_fails(bg_share("f", &options, &filter), BG_UNSUPPORTED, kind);
        assert_int_equal(access("f", F_OK), -1);
        bg_filter *other = filled_filter(options, 10);
        assert_ok(bg_save(other, "f"));
        assert_fails(bg_share("f", NULL, &filter), BG_UNSUPPORTED, kind);
        bg_free(other);
        unlink("f");
    }
    bg_free(share(&sized));
    assert_fails(bg_share("f", &(bg_options){.capacity = 5}, &filter), BG_MISMATCH, "capacity");
    assert_ordinary(sized, 0);
}

/* So that one failure does not spoil the tests after it. */
static int end_workers(void **state) {
    (void)state;
    report->go = report->stop = true;
    if (stopped_worker)
        kill(stopped_worker, SIGKILL);
    stopped_worker = 0;
    while (wait(NULL) > 0)
        continue;
    return 0;
}

#define AFRESH(test) cmocka_unit_test_setup_teardown(test, start_afresh, end_workers)

int main(void) {
    const struct CMUnitTest tests[] = {
        AFRESH(racing_creators_get_one_filter_and_each_key_is_new_at_most_once),
        AFRESH(a_kill_at_any_point_loses_no_add_that_returned),
        AFRESH(a_stopped_worker_blocks_nobody),
        AFRESH(readers_survive_sharers_that_come_and_go),
        AFRESH(a_map_that_is_not_yet_verified_outlasts_sharers),
        AFRESH(a_forked_child_is_a_sharer_until_it_leaves),
        AFRESH(nothing_replaces_a_shared_file_and_an_edit_joins_in),
        AFRESH(a_sharer_waits_for_an_edit_and_joins_its_last_file),
        AFRESH(a_sync_tells_that_the_file_was_taken_away),
        AFRESH(what_cannot_be_shared_is_refused_by_name),
    };
    report = shared_memory(sizeof *report);
    return enter_folder() ? leave_folder(cmocka_run_group_tests(tests, NULL, NULL)) : SKIPPED;
}
