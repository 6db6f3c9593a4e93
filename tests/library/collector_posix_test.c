/* Collecting keys when the temporary file cannot be written. */
#include "support.h"

#include <errno.h>
#include <signal.h>
#include <unistd.h>

/* Past the 64 MiB that stay in memory, at 8 bytes a hash. */
enum { MANY = 9000000 };

/* Adds the integers from `first` on until that fails, and returns the first one not added. */
static uint64_t add_until_refused(bg_filter *filter, uint64_t first) {
    uint64_t keys[RANGE_STEP];
    while (bg_add_many_u64(filter, keys, fill_range(keys, first, UINT64_C(2) * MANY)) == BG_OK)
        require((first += RANGE_STEP) < UINT64_C(2) * MANY, "no add failed");
    assert_int_equal(bg_last_error()->status, BG_IO);
    return first + bg_last_error()->key_index;
}

TEST(a_missing_folder_or_a_full_disk_loses_nothing) {
    char folder[] = "/tmp/bloomgate-test-XXXXXX";
    bg_filter *filter = make_filter((bg_options){.fit = true});
    setenv("TMPDIR", "/no/such/folder", 1);
    uint64_t added = add_until_refused(filter, 0);
    assert_non_null(strstr(bg_last_error()->message, "/no/such/folder"));

    limit_file_size(1000000);
    (void)signal(SIGXFSZ, SIG_IGN);
    setenv("TMPDIR", mkdtemp(folder), 1);
    added = add_until_refused(filter, added);
    limit_file_size(RLIM_INFINITY);
    assert_int_equal(bg_last_error()->system_error, EFBIG);

    add_range(filter, added, MANY);
    assert_int_equal(rmdir(folder), 0); /* the file has no name there */
    unsetenv("TMPDIR");
    assert_ok(bg_finish(filter));
    assert_int_equal(bg_describe(filter).capacity, MANY);
    assert_holds_range(filter, 0, MANY);
    bg_free(filter);
}

RUN_TESTS(cmocka_unit_test(a_missing_folder_or_a_full_disk_loses_nothing))
