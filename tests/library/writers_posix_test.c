/* Saves, edits and forks: what only the C interface can show. See also tests/writers. */
#include "support.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const bg_options small = {.capacity = 10000, .fp_rate = 1e-9};
static const bg_options at_once = {.no_wait = true};
static char folder[] = "/tmp/bloomgate-writers-XXXXXX";

static bg_filter *open_filter(const char *path) {
    bg_filter *filter = NULL;
    assert_ok(bg_open(path, NULL, &filter));
    return filter;
}

static void save_range(const char *path, uint64_t first, uint64_t end) {
    bg_filter *filter = make_filter(small);
    add_range(filter, first, end);
    assert_ok(bg_save(filter, path));
    bg_free(filter);
}

static void assert_file_holds(const char *path, uint64_t first, uint64_t end) {
    bg_filter *filter = open_filter(path);
    assert_holds_range(filter, first, end);
    assert_int_equal(hits_in_range(filter, 0, 10000), end - first);
    bg_free(filter);
}

static int status_of(pid_t child) {
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

/* Asks from another process, since this thread's own edit would be BG_CONFLICT. */
static bool is_locked(const char *path) {
    pid_t child = fork();
    if (child == 0) {
        bg_filter *filter = NULL;
        _exit(bg_edit(path, &at_once, &filter) == BG_IO && bg_last_error()->system_error == EAGAIN);
    }
    return status_of(child) == 1;
}

TEST(the_second_of_two_savers_conflicts) {
    save_range("f", 0, 10);
    assert_int_equal(symlink("f", "link"), 0);
    bg_filter *first = open_filter("f"), *second = open_filter("f"), *copy = NULL;
    assert_ok(bg_copy(second, &copy));
    add_range(first, 10, 20);
    add_range(second, 20, 30);
    assert_ok(bg_save(first, "f"));
    assert_ok(bg_save(first, "./f"));
    assert_ok(bg_save(second, "other"));
    const char *const names[] = {"f", "./f", "link"};
    for (size_t i = 0; i < LENGTH(names); i++)
        assert_fails(bg_save(second, names[i]), BG_CONFLICT, "was replaced");
    assert_fails(bg_save(copy, "f"), BG_CONFLICT, "was replaced");
    assert_file_holds("f", 0, 20);
    assert_holds_range(second, 20, 30);

    assert_ok(bg_save_with(copy, "f", BG_SAVE_OVERWRITE));
    assert_file_holds("f", 0, 10);
    assert_fails(bg_save(first, "f"), BG_CONFLICT, "was replaced");
    assert_fails(bg_save_with(first, "f", 1 << 20), BG_INVALID, "unknown");
    bg_free(first), bg_free(second), bg_free(copy);
    unlink("f"), unlink("link"), unlink("other");
}

TEST(a_new_filter_remembers_the_file_that_it_saved) {
    bg_filter *filter = filled_filter(small, 10);
    assert_ok(bg_save_with(filter, "f", BG_SAVE_PRIVATE));
    assert_ok(bg_save(filter, "f"));
    save_range("f", 50, 60);
    assert_fails(bg_save(filter, "f"), BG_CONFLICT, "was replaced");
    struct stat facts;
    assert_true(stat("f", &facts) == 0 && (facts.st_mode & 0777) == 0600);
    bg_free(filter);
    unlink("f");
}

TEST(a_link_that_was_turned_to_another_file_conflicts) {
    save_range("monday", 0, 10);
    save_range("tuesday", 10, 20);
    assert_int_equal(symlink("monday", "link"), 0);
    bg_filter *filter = open_filter("link");
    assert_int_equal(unlink("link") | symlink("tuesday", "link"), 0);
    assert_fails(bg_save(filter, "link"), BG_CONFLICT, "was replaced");
    bg_free(filter);
    unlink("monday"), unlink("tuesday"), unlink("link");
}

static void *move_file_in(void *context, size_t size) {
    if (*(bool *)context)
        (void)rename("other", "f");
    return malloc(size);
}

static void release(void *context, void *memory) { (void)context, free(memory); }

/* A concurrent filter allocates its copy once the save is under way. */
TEST(a_file_that_arrives_during_the_save_is_kept) {
    save_range("f", 0, 10);
    save_range("other", 50, 60);
    bool moves = false;
    bg_filter *filter = NULL;
    bg_options options = {.concurrent = true, .allocator = {move_file_in, release, &moves}};
    assert_ok(bg_open("f", &options, &filter));
    moves = true;
    assert_fails(bg_save(filter, "f"), BG_CONFLICT, "was replaced");
    assert_file_holds("f", 50, 60);
    bg_free(filter);
    unlink("f");
}

TEST(an_edit_holds_the_lock_through_its_saves) {
    bg_filter *filter = NULL, *other = NULL;
    assert_fails(bg_edit("f", NULL, &filter), BG_IO, "No such file");
    assert_fails(bg_edit(".", NULL, &filter), BG_INVALID, "not a regular file");
    assert_ok(bg_edit("f", &small, &filter));
    for (uint64_t i = 0; i < 3; i++) {
        assert_true(is_locked("f"));
        add_range(filter, i, i + 1);
        assert_ok(bg_save(filter, i == 1 ? "other" : "f"));
    }
    assert_true(is_locked("f") && !is_locked("other"));
    assert_fails(bg_edit("f", NULL, &other), BG_CONFLICT, "already editing");
    assert_ok(bg_copy(filter, &other));
    assert_fails(bg_save(other, "f"), BG_CONFLICT, "already editing");
    bg_free(filter);
    assert_false(is_locked("f"));
    assert_ok(bg_save(other, "f"));
    assert_file_holds("f", 0, 3);
    bg_free(other);
    unlink("f"), unlink("other");
}

TEST(a_forked_child_does_not_keep_the_lock) {
    bg_filter *filter = NULL;
    assert_ok(bg_edit("f", &small, &filter));
    int started[2], resume[2];
    char byte = 0;
    assert_int_equal(pipe(started) | pipe(resume), 0);
    pid_t child = fork();
    if (child == 0) {
        bool waited = write(started[1], "", 1) == 1 && read(resume[0], &byte, 1) == 1;
        bg_status status = waited ? bg_save(filter, "f") : BG_IO;
        bg_free(filter);
        _exit(status);
    }
    assert_int_equal(read(started[0], &byte, 1), 1);
    add_range(filter, 0, 10);
    assert_ok(bg_save(filter, "f"));
    bg_free(filter);
    assert_false(is_locked("f"));
    assert_int_equal(write(resume[1], "", 1), 1);
    assert_int_equal(status_of(child), BG_CONFLICT);
    assert_file_holds("f", 0, 10);
    unlink("f");
}

static void *fork_once(void *context, size_t size) {
    pid_t *child = context;
    if (*child == -1 && (*child = fork()) == 0)
        pause();
    return malloc(size);
}

TEST(a_fork_during_a_save_leaves_no_lock) {
    save_range("f", 0, 10);
    assert_int_equal(link("f", "old"), 0);
    pid_t child = 0;
    bg_options options = small;
    options.concurrent = true;
    options.allocator = (bg_allocator){fork_once, release, &child};
    bg_filter *filter = make_filter(options);
    child = -1;
    assert_ok(bg_save(filter, "f"));
    assert_true(child > 0);
    bool locked = true;
    for (int tries = 0; locked && tries < 5000; tries++) /* the child may not have run yet */
        locked = is_locked("f") || is_locked("old");
    kill(child, SIGKILL);
    status_of(child);
    assert_false(locked);
    bg_free(filter);
    unlink("f"), unlink("old");
}

static atomic_bool keeps_adding;

static void *add_until_told(void *filter) {
    for (uint64_t key = 0; keeps_adding; key++)
        (void)bg_add_u64(filter, key % 100);
    return NULL;
}

TEST(a_concurrent_filter_works_in_a_child_that_was_forked_during_an_add) {
    const char *const kinds[] = {"bloom", "classic", "counting", "scalable"};
    for (size_t i = 0; i < LENGTH(kinds); i++) {
        bg_filter *filter =
            filled_filter((bg_options){200, .kind = kinds[i], .concurrent = true}, 100);
        pthread_t adder;
        keeps_adding = true;
        assert_int_equal(pthread_create(&adder, NULL, add_until_told, filter), 0);
        for (int round = 0; round < 20; round++) {
            pid_t child = fork();
            if (child == 0) {
                alarm(60);
                for (uint64_t key = 0; key < 150; key++)
                    if (bg_add_u64(filter, key) != BG_OK || !bg_may_contain_u64(filter, key))
                        _exit(1);
                _exit(0);
            }
            assert_int_equal(status_of(child), 0);
        }
        keeps_adding = false;
        pthread_join(adder, NULL);
        bg_free(filter);
    }
}

/* Wide hashes fill the collector's 64 MiB with 4.2 million keys. */
TEST(the_spill_file_stays_with_the_parent) {
    enum { SPILLING = 4400000, MORE = 4400000 };
    bg_filter *filter = make_filter((bg_options){.fit = true, .fp_rate = 1e-7});
    add_range(filter, 0, SPILLING);
    pid_t child = fork();
    if (child == 0) {
        bg_status added = BG_OK;
        for (uint64_t key = STRANGERS; added == BG_OK && key < STRANGERS + MORE; key++)
            added = bg_add_u64(filter, key);
        _exit(added == BG_FORKED ? (int)bg_finish(filter) : 0);
    }
    assert_int_equal(status_of(child), BG_FORKED);
    assert_ok(bg_finish(filter));
    assert_holds_range(filter, 0, SPILLING);
    bg_free(filter);
}

static bg_status load_with(const bg_filter *filter, bg_options options) {
    bg_key file = exported(filter);
    bg_filter *loaded = NULL;
    bg_status status = bg_load(file.data, file.size, &options, &loaded);
    bg_free(loaded);
    free((void *)file.data);
    return status;
}

TEST(a_reader_takes_the_options_that_made_the_file_and_no_others) {
    const struct {
        bg_options made, other;
        const char *words;
    } cases[] = {
        {{.capacity = 100, .keys = "domain"}, {.subdomains = true}, "subdomains"},
        {{.capacity = 100, .keys = "domain", .subdomains = true}, {.capacity = 101}, "capacity"},
        {{.capacity = 100, .fp_rate = 0.02}, {.fp_rate = 0.01}, "fp_rate"},
        {{.capacity = 100, .kind = "cuckoo", .growth = 2}, {.kind = "bloom"}, "cuckoo"},
        {{.capacity = 100, .seed = 1}, {.seed = 2}, "seed"},
        {{.capacity = 100}, {.random_seed = true}, "seed"},
        {{.capacity = 100, .random_seed = true}, {.memory = 1 << 20}, "memory"},
        {{.capacity = 999, .bits_per_key = 9}, {.capacity = 999, .bits_per_key = 20}, "per_key"},
        {{.memory = 5000, .fp_rate = 0.01}, {.memory = 9000, .fp_rate = 0.01}, "memory"},
        {{.kind = "classic", .bits = 1001, .hashes = 3}, {.bits = 1002}, "bits"},
        {{.kind = "partitioned", .bits = 1001, .hashes = 3}, {.hashes = 4}, "hashes"},
        {{.growth = 4}, {.growth = 2}, "growth"},
        {{.kind = "window", .capacity = 9, .window_seconds = 60}, {.window_seconds = 9}, "window"},
        {{.kind = "count-min", .error = 0.01}, {.error = 0.001}, "error"},
        {{.kind = "count-min", .confidence = 0.9}, {.confidence = 0.9999}, "confidence"},
        {{.kind = "count-min", .width = 100, .depth = 3}, {.width = 99}, "width"},
        {{.kind = "count-min", .width = 100, .depth = 3}, {.depth = 4}, "depth"},
        {{.kind = "top-k", .k = 5}, {.k = 6}, "another k"},
        {{.format = "guava", .keys = "bytes", .capacity = 1000, .fp_rate = 0.03},
         {.keys = "bytes", .capacity = 5000},
         "capacity"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        bg_filter *filter = make_filter(cases[i].made);
        assert_ok(load_with(filter, cases[i].made));
        assert_fails(load_with(filter, cases[i].other), BG_MISMATCH, cases[i].words);
        bg_free(filter);
    }
    bg_filter *filter = make_filter(small);
    bg_free(filter);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_second_of_two_savers_conflicts),
        cmocka_unit_test(a_new_filter_remembers_the_file_that_it_saved),
        cmocka_unit_test(a_link_that_was_turned_to_another_file_conflicts),
        cmocka_unit_test(a_file_that_arrives_during_the_save_is_kept),
        cmocka_unit_test(an_edit_holds_the_lock_through_its_saves),
        cmocka_unit_test(a_forked_child_does_not_keep_the_lock),
        cmocka_unit_test(a_fork_during_a_save_leaves_no_lock),
        cmocka_unit_test(a_concurrent_filter_works_in_a_child_that_was_forked_during_an_add),
        cmocka_unit_test(the_spill_file_stays_with_the_parent),
        cmocka_unit_test(a_reader_takes_the_options_that_made_the_file_and_no_others),
    };
    if (!mkdtemp(folder) || chdir(folder) != 0)
        return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return failures || rmdir(folder) != 0; /* which fails if a draft was left */
}
