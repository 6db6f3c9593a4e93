/* What happens to keys between bg_add and bg_finish. */
#include "support.h"

/* Past the 64 MiB that stay in memory, at 8 bytes a hash. */
enum { MANY = 9000000 };

typedef struct usage {
    size_t now, peak;
} usage;

static void *allocate(void *context, size_t size) {
    usage *used = context;
    size_t *memory = malloc(sizeof size + size);
    used->now += *memory = size;
    used->peak = used->now > used->peak ? used->now : used->peak;
    return memory + 1;
}

static void release(void *context, void *memory) {
    size_t *start = (size_t *)memory - 1;
    ((usage *)context)->now -= *start;
    free(start);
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

RUN_TESTS(cmocka_unit_test(memory_follows_the_distinct_keys_up_to_a_limit),
          cmocka_unit_test(repeats_in_the_file_are_counted_once),
          cmocka_unit_test(kinds_that_remove_get_every_occurrence))
