/* What happens to keys between bg_add and bg_finish. */
#include "support.h"

#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <unistd.h>

/* Past the 64 MiB that stay in memory, at 8 bytes a hash. */
enum { MANY = 9000000 };

typedef struct usage {
    size_t now, peak;
} usage;

static void *allocate(void *context, size_t size) {
    usage *used = context;
    void *memory = malloc(size);
    used->now += malloc_usable_size(memory);
    used->peak = used->now > used->peak ? used->now : used->peak;
    return memory;
}

static void release(void *context, void *memory) {
    ((usage *)context)->now -= malloc_usable_size(memory);
    free(memory);
}

static size_t peak_memory(uint64_t distinct, unsigned rounds) {
    usage used = {0};
    bg_filter *filter =
        make_filter((bg_options){.fit = true, .allocator = {allocate, release, &used}});
    while (rounds--)
        add_range(filter, 0, distinct);
    assert_ok(bg_finish(filter));
    assert_int_equal(bg_describe(filter).capacity, distinct);
    bg_free(filter);
    assert_int_equal(used.now, 0);
    return used.peak;
}

TEST(memory_follows_the_distinct_keys_up_to_a_limit) {
    assert_in_range(peak_memory(10, 1), 1, 100 << 10);
    assert_in_range(peak_memory(10, 1000000), 1, 100 << 10);
    assert_in_range(peak_memory(UINT64_C(2) * MANY, 1), 1, 100 << 20);
}

TEST(repeats_in_the_file_are_counted_once) {
    const bg_options choices[] = {{.kind = "static", .threads = 2}, {.fit = true, .fp_rate = 1e-7}};
    for (size_t i = 0; i < LENGTH(choices); i++) {
        uint64_t keys = MANY >> i;
        bg_filter *filter = make_filter(choices[i]);
        add_range(filter, keys / 2, keys);
        add_range(filter, 0, keys);
        add_range(filter, 0, keys / 2);
        assert_ok(bg_finish(filter));
        assert_int_equal(bg_describe(filter).capacity, keys);
        assert_holds_range(filter, 0, keys);
        bg_free(filter);
    }
}

TEST(kinds_that_remove_get_every_occurrence) {
    enum { KEYS = 5000, TIMES = 3 };
    bg_filter *filter = make_filter((bg_options){.kind = "cuckoo", .fit = true});
    for (int round = 0; round < TIMES; round++)
        add_range(filter, 0, KEYS);
    assert_ok(bg_finish(filter));
    assert_int_equal(bg_describe(filter).capacity, KEYS * TIMES);
    for (uint64_t i = 0; i < (uint64_t)KEYS * TIMES; i++)
        assert_ok(bg_remove_many_u64(filter, (uint64_t[]){i % KEYS}, 1));
    assert_int_equal(hits_in_range(filter, 0, KEYS), 0);
    bg_free(filter);
}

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

RUN_TESTS(cmocka_unit_test(memory_follows_the_distinct_keys_up_to_a_limit),
          cmocka_unit_test(repeats_in_the_file_are_counted_once),
          cmocka_unit_test(kinds_that_remove_get_every_occurrence),
          cmocka_unit_test(a_missing_folder_or_a_full_disk_loses_nothing))
