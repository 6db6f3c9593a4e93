/* `counting`: removing, counting, counters that stick, and sums. */
#include "support.h"

static const double RATES[] = {0.01, 1e-4, 1e-9}; /* one slice, and several */

static bg_filter *counting(uint64_t capacity, double rate) {
    return make_filter((bg_options){.kind = "counting", .capacity = capacity, .fp_rate = rate});
}

static void add_times(bg_filter *filter, uint64_t key, uint64_t times) {
    while (times-- > 0)
        assert_ok(bg_add_u64(filter, key));
}

TEST(takes_at_most_48_bits_a_key) {
    for (uint64_t keys = 1000; keys <= 1000000000; keys *= 10) {
        bg_info plan;
        assert_ok(bg_plan(&(bg_options){.kind = "counting", .capacity = keys}, &plan));
        assert_true(plan.bytes * 8 <= 48 * keys);
    }
}

TEST(removing_half_leaves_the_filter_of_the_other_half) {
    for (size_t i = 0; i < LENGTH(RATES); i++) {
        bg_filter *filter = counting(200000, RATES[i]), *half = counting(200000, RATES[i]);
        add_range(filter, 0, 2 * RANGE_STEP);
        add_range(half, 0, RANGE_STEP);
        uint64_t keys[RANGE_STEP];
        assert_ok(bg_remove_many_u64(filter, keys, fill_range(keys, RANGE_STEP, 2 * RANGE_STEP)));
        assert_same_file(filter, half);
        bg_free(half);
        bg_free(filter);
    }
}

TEST(a_batch_of_removes_stops_at_the_first_absent_key) {
    enum { KEYS = 300 };
    uint64_t keys[RANGE_STEP];
    for (size_t i = 0; i < LENGTH(RATES); i++) {
        /* Overfull, so that an absent key often passes the first slice and fails a later one. */
        bg_filter *filter = counting(KEYS / 2, RATES[i]), *singly = counting(KEYS / 2, RATES[i]);
        for (size_t stop = 0; stop < KEYS; stop++) {
            assert_ok(bg_clear(filter));
            assert_ok(bg_clear(singly));
            add_range(filter, 0, KEYS);
            add_range(singly, 0, KEYS);
            fill_range(keys, 0, KEYS);
            size_t done = 0;
            for (keys[stop] = KEYS + stop; done < KEYS && bg_may_contain_u64(singly, keys[done]);)
                assert_ok(remove_u64(singly, keys[done++]));
            assert_int_equal(bg_remove_many_u64(filter, keys, KEYS),
                             done < KEYS ? BG_ABSENT : BG_OK);
            if (done < KEYS)
                assert_int_equal(bg_last_error()->key_index, done);
            assert_same_file(filter, singly);
        }
        bg_free(singly);
        bg_free(filter);
    }
}

TEST(counts_rise_to_15_and_stay) {
    for (size_t i = 0; i < LENGTH(RATES); i++) {
        bg_filter *filter = counting(1000, RATES[i]);
        assert_int_equal(bg_describe(filter).max_count, 15);
        for (uint64_t times = 0; times < 40; times++) {
            assert_int_equal(count_u64(filter, 7), times < 15 ? times : 15);
            assert_ok(bg_add_u64(filter, 7));
        }
        assert_int_equal(bg_describe(filter).total, 40);
        bg_free(filter);
    }
}

TEST(one_key_added_and_removed_300_times_leaves_the_others) {
    for (size_t i = 0; i < LENGTH(RATES); i++) {
        bg_filter *filter = counting(100, RATES[i]);
        add_range(filter, 0, 50);
        add_times(filter, 1000, 300);
        add_range(filter, 50, 100);
        for (int round = 0; round < 300; round++)
            assert_ok(remove_u64(filter, 1000));
        assert_holds_range(filter, 0, 100);
        bg_free(filter);
    }
}

TEST(counts_are_never_too_low_under_churn) {
    enum { KEYS = 200 };
    bg_filter *filter = counting(KEYS, 0.01);
    uint64_t held[KEYS] = {0}, random = 1;
    for (int step = 0; step < 30000; step++) {
        uint64_t key = next_random(&random) % KEYS;
        bool removing = held[key] > 0 && next_random(&random) % 5 < 3;
        assert_ok(removing ? remove_u64(filter, key) : bg_add_u64(filter, key));
        held[key] = removing ? held[key] - 1 : held[key] + 1;
        key = next_random(&random) % KEYS;
        assert_true(count_u64(filter, key) >= (held[key] < 15 ? held[key] : 15));
    }
    bg_free(filter);
}

TEST(a_refused_remove_changes_nothing) {
    for (size_t i = 0; i < LENGTH(RATES); i++) {
        bg_filter *filter = counting(1000, RATES[i]), *before = NULL;
        add_range(filter, 0, 1000);
        assert_ok(bg_copy(filter, &before));
        for (uint64_t key = STRANGERS; key < STRANGERS + 5000; key++)
            if (!bg_may_contain_u64(filter, key))
                assert_fails(remove_u64(filter, key), BG_ABSENT, "not in the filter");
        assert_same_file(filter, before);
        bg_free(before);
        bg_free(filter);
    }
}

TEST(a_batch_stops_at_the_first_remove_too_many) {
    bg_filter *filter = counting(1000, 0.01);
    add_range(filter, 1, 4);
    assert_fails(bg_remove_many_u64(filter, (uint64_t[]){1, 2, 1, 3}, 4), BG_ABSENT, "remove");
    assert_int_equal(bg_last_error()->key_index, 2);
    assert_true(count_u64(filter, 2) == 0 && count_u64(filter, 3) == 1);

    /* Stuck counters cannot tell, but the total can. */
    assert_ok(remove_u64(filter, 3));
    add_times(filter, 5, 20);
    for (int round = 0; round < 20; round++)
        assert_ok(remove_u64(filter, 5));
    assert_fails(remove_u64(filter, 5), BG_ABSENT, "remove");
    bg_free(filter);
}

TEST(a_union_equals_adding_both_for_every_pair_of_counts) {
    bg_filter *left = counting(20000, 0.01), *right = counting(20000, 0.01);
    bg_filter *both = counting(20000, 0.01);
    for (uint64_t key = 0; key < 256; key++) {
        add_times(left, key, key % 16);
        add_times(right, key, key / 16);
        add_times(both, key, key % 16 + key / 16);
    }
    assert_ok(bg_union(left, right));
    assert_same_file(left, both);
    assert_fails(bg_intersect(left, right), BG_UNSUPPORTED, "bloom");
    bg_free(both);
    bg_free(right);
    bg_free(left);
}

RUN_TESTS(cmocka_unit_test(takes_at_most_48_bits_a_key),
          cmocka_unit_test(removing_half_leaves_the_filter_of_the_other_half),
          cmocka_unit_test(a_batch_of_removes_stops_at_the_first_absent_key),
          cmocka_unit_test(counts_rise_to_15_and_stay),
          cmocka_unit_test(one_key_added_and_removed_300_times_leaves_the_others),
          cmocka_unit_test(counts_are_never_too_low_under_churn),
          cmocka_unit_test(a_refused_remove_changes_nothing),
          cmocka_unit_test(a_batch_stops_at_the_first_remove_too_many),
          cmocka_unit_test(a_union_equals_adding_both_for_every_pair_of_counts))
