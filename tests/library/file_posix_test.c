/* Saves that meet signals, limits, links and pipes. */
#include "scratch.h"

#include <errno.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

static void die_at_once(int signal_number) {
    (void)signal_number;
    raise(SIGKILL);
}

TEST(a_failed_or_killed_save_leaves_the_old_file_and_no_pile) {
    files_here(true);
    bg_filter *old = filled_filter((bg_options){.capacity = 100}, 100);
    bg_filter *large = make_filter((bg_options){.capacity = 100000});
    assert_ok(bg_save(old, "filter.bgf"));

    for (int crash = 0; crash < 3; crash++) {
        pid_t child = fork();
        if (child == 0) {
            signal(SIGXFSZ, die_at_once);
            limit_file_size(10000);
            _exit(bg_save(large, "filter.bgf"));
        }
        int how = 0;
        waitpid(child, &how, 0);
        assert_true(WIFSIGNALED(how));
        assert_file_holds("filter.bgf", 100);
        assert_in_range(files_here(false), 1, 2); /* 2 where a draft cannot be unnamed */
    }

    signal(SIGXFSZ, SIG_IGN);
    limit_file_size(10000);
    bg_status status = bg_save(large, "filter.bgf");
    limit_file_size(RLIM_INFINITY);
    assert_fails(status, BG_IO, "filter.bgf");
    assert_int_equal(bg_last_error()->system_error, EFBIG);
    assert_file_holds("filter.bgf", 100);
    assert_int_equal(files_here(false), 1);
    bg_free(old);
    bg_free(large);
}

TEST(a_save_keeps_links_and_permissions_and_spares_devices) {
    bg_filter *filter = filled_filter((bg_options){.capacity = 100}, 10);
    struct stat facts;
    assert_ok(bg_save(filter, "filter.bgf"));
    assert_int_equal(chmod("filter.bgf", 0640) | symlink("filter.bgf", "link.bgf"), 0);
    add_range(filter, 10, 100);
    assert_ok(bg_save(filter, "link.bgf"));
    assert_file_holds("filter.bgf", 100);
    assert_true(stat("filter.bgf", &facts) == 0 && (facts.st_mode & 0777) == 0640);

    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_fails(bg_save(filter, "pipe"), BG_INVALID, "regular file");
    bg_free(filter);
    assert_fails(bg_open("pipe", NULL, &filter), BG_IO, "pipe");
}

RUN_TESTS_IN_SCRATCH_FOLDER(
    cmocka_unit_test(a_failed_or_killed_save_leaves_the_old_file_and_no_pile),
    cmocka_unit_test(a_save_keeps_links_and_permissions_and_spares_devices))
