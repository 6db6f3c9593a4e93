/* How keys arrive changes nothing: their form, the size of a batch, the kernel or the threads. */
#include "variants.h"

/* Keys of every length from 0 to 299, which differ only near their ends. */
enum { MIXED = 3000, LONGEST = 300 };
static bg_key mixed[MIXED];

static void make_mixed_keys(void) {
    static char text[MIXED][LONGEST];
    for (size_t i = 0; i < MIXED; i++) {
        size_t size = i * 7 % LONGEST;
        memset(text[i], 'k', size);
        memcpy(text[i] + (size > 2 ? size - 2 : 0), &i, 2);
        mixed[i] = (bg_key){text[i], size};
    }
}

static bg_filter *mixed_filter(bg_options options, size_t batch) {
    options.capacity = MIXED;
    bg_filter *filter = make_filter(options);
    for (size_t i = 0; i < MIXED; i += batch)
        assert_ok(bg_add_many(filter, mixed + i, MIXED - i < batch ? MIXED - i : batch));
    assert_ok(bg_finish(filter));
    return filter;
}

TEST(every_kernel_and_batch_size_gives_the_same_bytes) {
    static const size_t batches[] = {1, 7, 8, 9, 64, 65, 255, 256, 257, MIXED};
    static const double rates[] = {0.2, 0.05, 0.01, 1e-4, 1e-9};
    const char *kind, *kernel;
    make_mixed_keys();
    FOR_EACH_KIND(kind) {
        for (size_t b = 0; b < LENGTH(batches); b++) {
            bg_options options = {.kind = kind, .fp_rate = rates[b % LENGTH(rates)], .seed = b % 2};
            options.kernel = "portable";
            bg_filter *reference = mixed_filter(options, MIXED);
            for (size_t i = 0; (kernel = bg_kernel_name(i)); i++) {
                options.kernel = kernel;
                bg_filter *filter = mixed_filter(options, batches[b]);
                assert_string_equal(bg_describe(filter).kernel, kernel);
                assert_same_file(filter, reference);
                assert_int_equal(hits_in_range(filter, 0, 5000), hits_in_range(reference, 0, 5000));
                for (size_t key = 0; key < MIXED; key += 3)
                    assert_true(bg_may_contain(filter, mixed[key].data, mixed[key].size));
                bg_free(filter);
            }
            bg_free(reference);
        }
    }
}

static void compare_with_single_keys(bg_options options) {
    enum { KEYS = 5000 };
    static uint64_t keys[KEYS];
    static bool expected[KEYS], seen[KEYS];
    if (!(abilities_of(options.kind) & BG_CAN_ADD))
        return;
    if (strcmp(options.kind, "cuckoo") == 0 && !options.growth)
        options.capacity = KEYS; /* it would refuse keys past that */
    uint64_t random = 1;
    for (size_t i = 0; i < KEYS; i++)
        keys[i] = next_random(&random) % (i / 2 + 1);

    bg_filter *single = make_filter(options), *tested = make_filter(options);
    bg_filter *whole = make_filter(options);
    for (size_t i = 0; i < KEYS; i++) {
        expected[i] = bg_may_contain_u64(single, keys[i]);
        assert_ok(bg_add_u64(single, keys[i]));
    }
    for (size_t done = 0, count = 0; done < KEYS; done += count) {
        count = next_random(&random) % 600 % (KEYS - done + 1);
        assert_ok(bg_test_and_add_many_u64(tested, keys + done, count, seen + done));
    }
    assert_ok(bg_add_many_u64(whole, keys, KEYS));
    assert_memory_equal(seen, expected, sizeof seen);
    assert_same_file(single, tested);
    assert_same_file(single, whole);
    bg_free(whole);
    bg_free(tested);
    bg_free(single);
}

TEST(batches_of_any_size_equal_single_keys) { for_each_variant(compare_with_single_keys); }

/* Sizes run past twice the keys that the direct loop has in flight. */
static void compare_integer_batches(bg_options options) {
    enum { MOST = 280 };
    bg_filter *batched = make_filter(options), *single = make_filter(options);
    for (uint64_t count = 0, first = 0; count <= MOST; first += 2 * count++) {
        uint64_t keys[MOST];
        bool answers[MOST];
        for (size_t i = 0; i < count; i++)
            assert_ok(bg_add_u64(single, keys[i] = first + i));
        assert_ok(bg_add_many_u64(batched, keys, count));
        for (size_t i = 0; i < count; i += 3)
            keys[i] += count;
        assert_ok(bg_may_contain_many_u64(batched, keys, count, answers));
        for (size_t i = 0; i < count; i++)
            assert_int_equal(answers[i], bg_may_contain_u64(single, keys[i]));
    }
    assert_same_file(batched, single);
    bg_free(batched);
    bg_free(single);
}

TEST(integer_batches_of_every_size_equal_single_keys_in_and_beyond_the_cache) {
    static const double rates[] = {0.2, 0.01, 1e-4, 1e-6};
    for (size_t k = 0; bg_kernel_name(k); k++)
        for (size_t r = 0; r < LENGTH(rates); r++)
            for (uint64_t capacity = 20000; capacity <= 2000000; capacity *= 100)
                compare_integer_batches((bg_options){
                    .capacity = capacity, .fp_rate = rates[r], .kernel = bg_kernel_name(k)});
}

TEST(integers_bytes_and_hashes_are_the_same_keys) {
    enum { COUNT = 600 };
    uint64_t values[COUNT];
    bg_key keys[COUNT];
    bg_hash hashes[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        values[i] = i;
        keys[i] = (bg_key){&values[i], 8};
    }
    const char *kind;
    FOR_EACH_KIND(kind) {
        for (int wide = 0; wide < 2 && !stores_keys(kind); wide++) {
            bg_options options = {.kind = kind, .capacity = COUNT, .fp_rate = wide ? 1e-9 : 0.01};
            bg_filter *from_bytes = make_filter(options), *from_hashes = make_filter(options);
            assert_ok(bg_add_many(from_bytes, keys, COUNT));
            assert_ok(bg_hash_many(from_hashes, keys, COUNT, hashes));
            assert_ok(bg_add_many_hashes(from_hashes, hashes, COUNT));
            assert_ok(bg_finish(from_bytes));
            assert_ok(bg_finish(from_hashes));
            assert_same_file(from_bytes, from_hashes);
            assert_holds_range(from_bytes, 0, COUNT);
            bg_free(from_bytes);
            bg_free(from_hashes);
        }
    }
}

static void compare_thread_counts(double rate, uint64_t room, size_t kinds) {
    enum { COUNT = 200000 };
    static uint64_t keys[2 * COUNT];
    static bool alone[2 * COUNT], together[2 * COUNT];
    for (size_t i = 0; i < LENGTH(keys); i++)
        keys[i] = i;
    for (size_t k = 0; k < kinds && bg_kind_name(k); k++) {
        bg_options options = {.kind = bg_kind_name(k), .capacity = room * COUNT, .fp_rate = rate};
        bg_filter *one = filled_filter(options, COUNT);
        options.threads = 3;
        bg_filter *many = make_filter(options);
        assert_ok(bg_add_many_u64(many, keys, COUNT));
        assert_ok(bg_finish(many));
        assert_same_file(one, many);
        assert_ok(bg_may_contain_many_u64(one, keys, LENGTH(keys), alone));
        assert_ok(bg_may_contain_many_u64(many, keys, LENGTH(keys), together));
        assert_memory_equal(alone, together, sizeof alone);
        bg_free(one);
        bg_free(many);
    }
}

TEST(thread_count_changes_no_byte_and_no_answer) {
    compare_thread_counts(0.01, 1, SIZE_MAX);
    compare_thread_counts(1e-4, 1, SIZE_MAX);
    /* In a table much larger than the batch, threads fill partitions and not copies. */
    compare_thread_counts(0.01, 10, SIZE_MAX);
    compare_thread_counts(1e-4, 10, 1);
}

TEST(a_batch_stops_at_its_first_bad_key_on_any_number_of_threads) {
    enum { COUNT = 700000, BAD = 690000 };
    static char text[COUNT][8];
    static bg_key keys[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        keys[i] = (bg_key){text[i], (size_t)snprintf(text[i], sizeof text[i], "%zu", i)};
    keys[BAD] = keys[COUNT - 1] = text_key("junk");

    bg_options options = {.kind = "scalable", .keys = "int64", .capacity = COUNT};
    bg_filter *expected = filled_filter(options, BAD);
    for (options.threads = 1; options.threads <= 2; options.threads++) {
        bg_filter *filter = make_filter(options);
        assert_int_equal(bg_add_many(filter, keys, COUNT), BG_BAD_KEY);
        assert_int_equal(bg_last_error()->key_index, BAD);
        assert_same_file(filter, expected);
        bg_free(filter);
    }
    bg_free(expected);
}

TEST(test_and_add_calls_a_key_new_at_most_once) {
    enum { DISTINCT = 700, COUNT = 3 * DISTINCT };
    uint64_t keys[COUNT];
    bool seen[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        keys[i] = i < 2 * DISTINCT ? i / 2 : i - 2 * DISTINCT;
    const char *kind;
    FOR_EACH_KIND(kind) {
        if (!(abilities_of(kind) & BG_CAN_ADD))
            continue;
        bg_filter *filter =
            make_filter((bg_options){.kind = kind, .capacity = COUNT, .fp_rate = 1e-5});
        assert_ok(bg_test_and_add_many_u64(filter, keys, COUNT, seen));
        for (size_t i = 0; i < COUNT; i++)
            assert_int_equal(seen[i], i >= 2 * DISTINCT || i % 2 == 1);
        bg_free(filter);
    }
}

RUN_TESTS(cmocka_unit_test(every_kernel_and_batch_size_gives_the_same_bytes),
          cmocka_unit_test(batches_of_any_size_equal_single_keys),
          cmocka_unit_test(integer_batches_of_every_size_equal_single_keys_in_and_beyond_the_cache),
          cmocka_unit_test(integers_bytes_and_hashes_are_the_same_keys),
          cmocka_unit_test(thread_count_changes_no_byte_and_no_answer),
          cmocka_unit_test(a_batch_stops_at_its_first_bad_key_on_any_number_of_threads),
          cmocka_unit_test(test_and_add_calls_a_key_new_at_most_once))
