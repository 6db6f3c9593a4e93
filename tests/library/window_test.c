/* `window`: what it keeps and when it forgets, by count and by the clock. */
#include "support.h"

/* So low that a key which tests present was kept. */
static const double EXACT = 1e-12;

static uint64_t read_clock(void *now) { return *(const uint64_t *)now; }

static bg_options timed(double seconds, double rate, uint64_t *now) {
    return (bg_options){.kind = "window",
                        .capacity = 1000,
                        .fp_rate = rate,
                        .window_seconds = seconds,
                        .clock = read_clock,
                        .clock_context = now};
}

TEST(keeps_the_last_n_keys_and_forgets_by_2n) {
    const uint64_t capacities[] = {1, 2, 7, 300};
    for (size_t i = 0; i < LENGTH(capacities); i++) {
        uint64_t n = capacities[i];
        bg_filter *filter =
            make_filter((bg_options){.kind = "window", .capacity = n, .fp_rate = EXACT});
        for (uint64_t end = 1; end < 5 * n; end++) {
            assert_ok(bg_add_u64(filter, end - 1));
            assert_holds_range(filter, end > n ? end - n : 0, end);
            assert_int_equal(hits_in_range(filter, 0, end > 2 * n ? end - 2 * n : 0), 0);
        }
        bg_free(filter);
    }
}

TEST(a_repeat_refreshes_a_key) {
    bg_filter *filter =
        make_filter((bg_options){.kind = "window", .capacity = 100, .fp_rate = EXACT});
    for (uint64_t round = 0; round < 200; round++) {
        bool seen = false;
        assert_ok(bg_test_and_add(filter, "hot", 3, &seen));
        assert_int_equal(seen, round > 0);
        add_range(filter, round * 100, round * 100 + 98 + round % 2);
    }
    add_range(filter, STRANGERS, STRANGERS + 200);
    assert_false(bg_may_contain(filter, "hot", 3));
    bg_free(filter);
}

TEST(rate_and_memory_hold_on_an_endless_stream) {
    bg_filter *filter = make_filter((bg_options){.kind = "window", .capacity = 20000});
    uint64_t bytes = bg_describe(filter).bytes;
    assert_ok(bg_add_u64(filter, 0));
    for (uint64_t end = 19999; end < 200000; end += 20000) {
        add_range(filter, end < 20000 ? 1 : end - 20000, end); /* to the fullest moment */
        assert_rate_holds(filter, 0.01, 200000);
        assert_false(bg_measure(filter).over_capacity);
    }
    assert_int_equal(bg_describe(filter).total, 39999);
    assert_int_equal(bg_describe(filter).bytes, bytes);
    bg_free(filter);
}

TEST(keeps_t_seconds_and_forgets_by_2t) {
    enum { KEYS = 50, T = 250 };
    uint64_t now = 1700000000000, random = 1, added_at[KEYS] = {0};
    bg_filter *filter = make_filter(timed(T / 1000.0, EXACT, &now));
    for (int step = 0; step < 5000; step++) {
        now += next_random(&random) % (step % 50 ? 20 : 4 * T);
        for (uint64_t key = 0; key < KEYS; key++) {
            uint64_t age = now - added_at[key];
            if (age <= T || age >= 2 * T)
                assert_int_equal(bg_may_contain_u64(filter, key), age <= T);
        }
        uint64_t key = next_random(&random) % KEYS;
        assert_ok(bg_add_u64(filter, key));
        added_at[key] = now;
    }
    bg_free(filter);
}

TEST(a_burst_keeps_its_keys_and_shows_its_rate) {
    uint64_t now = 0;
    bg_filter *filter = filled_filter(timed(10, 0.01, &now), 3000);
    now += 10000;
    assert_holds_range(filter, 0, 3000);
    bg_stats stats = bg_measure(filter);
    double measured = (double)hits_in_range(filter, STRANGERS, STRANGERS + 100000) / 100000;
    assert_true(stats.over_capacity && measured > 0.1);
    assert_true(fabs(stats.current_fp_rate / measured - 1) < 0.2);

    now += 10000;
    stats = bg_measure(filter);
    assert_true(!stats.over_capacity && stats.current_fp_rate == 0 && stats.estimated_keys == 0);
    assert_int_equal(bg_describe(filter).total, 0);
    bg_free(filter);
}

TEST(a_clock_that_steps_back_loses_nothing) {
    uint64_t now = 100000;
    bg_filter *filter = filled_filter(timed(1, EXACT, &now), 100);
    for (uint64_t step = 1; step < 8; step++) {
        now -= 1700;
        add_range(filter, step * 100, step * 100 + 100);
        assert_holds_range(filter, 0, step * 100 + 100);
    }
    now = 101000;
    assert_holds_range(filter, 0, 800);
    bg_free(filter);
}

TEST(lookups_change_no_byte_and_a_file_goes_on_ageing) {
    uint64_t now = 5000;
    bg_options options = timed(1, EXACT, &now);
    bg_filter *filter = filled_filter(options, 100), *loaded = NULL;
    bg_key file = exported(filter);
    now += 2000;
    assert_int_equal(hits_in_range(filter, 0, 100), 0);
    assert_ok(bg_load(file.data, file.size,
                      &(bg_options){.clock = read_clock, .clock_context = &now}, &loaded));
    assert_same_file(filter, loaded);
    assert_int_equal(hits_in_range(loaded, 0, 100), 0);
    now -= 1000;
    assert_holds_range(loaded, 0, 100);
    free((void *)file.data);
    bg_free(loaded);
    bg_free(filter);
}

TEST(seconds_are_checked_and_kept) {
    const double good[] = {0.001, 0.007, 0.1, 1.1, 4.35, 86400, 1e10};
    const double bad[] = {-1, 1e-4, 1e11, NAN, INFINITY};
    bg_info plan;
    for (size_t i = 0; i < LENGTH(good); i++) {
        bg_options options = timed(good[i], 0.01, NULL);
        options.clock = NULL;
        assert_ok(bg_plan(&options, &plan));
        assert_true(plan.window_seconds == good[i] && (plan.abilities & BG_CAN_FORGET));
    }
    for (size_t i = 0; i < LENGTH(bad); i++) {
        bg_options options = timed(bad[i], 0.01, NULL);
        assert_fails(bg_plan(&options, &plan), BG_INVALID, "seconds");
    }
}

TEST(merging_is_refused) {
    bg_filter *filter = make_filter((bg_options){.kind = "window", .capacity = 100});
    assert_fails(bg_union(filter, filter), BG_UNSUPPORTED, "bloom");
    assert_fails(bg_intersect(filter, filter), BG_UNSUPPORTED, "bloom");
    bg_free(filter);
}

RUN_TESTS(cmocka_unit_test(keeps_the_last_n_keys_and_forgets_by_2n),
          cmocka_unit_test(a_repeat_refreshes_a_key),
          cmocka_unit_test(rate_and_memory_hold_on_an_endless_stream),
          cmocka_unit_test(keeps_t_seconds_and_forgets_by_2t),
          cmocka_unit_test(a_burst_keeps_its_keys_and_shows_its_rate),
          cmocka_unit_test(a_clock_that_steps_back_loses_nothing),
          cmocka_unit_test(lookups_change_no_byte_and_a_file_goes_on_ageing),
          cmocka_unit_test(seconds_are_checked_and_kept), cmocka_unit_test(merging_is_refused))
