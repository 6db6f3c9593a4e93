/* Allocator hooks and limits. Each allocation fails in turn. */
#include "scratch.h"

#include <stdatomic.h>

typedef struct budget {
    atomic_long calls, live, peak; /* the last two in bytes */
    long failing_call;
} budget;

/* Memory comes back dirty and only 8-aligned, as a host's allocator may give it. */
static void *allocate(void *context, size_t size) {
    budget *state = context;
    if (++state->calls == state->failing_call)
        return NULL;
    long live = atomic_fetch_add(&state->live, (long)size) + (long)size;
    if (live > state->peak)
        state->peak = live;
    long *memory = memset(malloc(size + sizeof(long)), 0xa5, size + sizeof(long));
    *memory = (long)size;
    return memory + 1;
}

static void release(void *context, void *memory) {
    long *start = (long *)memory - 1;
    ((budget *)context)->live -= *start;
    free(start);
}

enum { KEYS = 3000 };

/* Adds the keys, going on from wherever memory ran out. */
static void add_all(bg_filter *filter, uint64_t first) {
    uint64_t keys[RANGE_STEP];
    fill_range(keys, first, first + KEYS);
    bg_status status = bg_add_many_u64(filter, keys, KEYS);
    if (status != BG_OK) {
        assert_fails(status, BG_NO_MEMORY, "memory");
        add_range(filter, first + bg_last_error()->key_index, first + KEYS);
    }
}

/* Only one allocation fails, so a call that ran out of memory succeeds when it is made again. */
#define with_retry(call)                                                                           \
    do {                                                                                           \
        bg_status first_try = (call);                                                              \
        if (first_try != BG_OK) {                                                                  \
            assert_fails(first_try, BG_NO_MEMORY, "memory");                                       \
            assert_ok(call);                                                                       \
        }                                                                                          \
    } while (0)

static bg_filter *reopen(bg_key file, const bg_options *options) {
    write_file("filter.bgf", file);
    bg_filter *opened = NULL;
    with_retry(bg_open("filter.bgf", options, &opened));
    assert_holds_range(opened, 0, KEYS);
    return opened;
}

static void live_a_life(bg_options options) {
    bg_filter *filter, *copy, *view;
    with_retry(bg_create(&options, &filter));
    add_all(filter, 0);
    with_retry(bg_finish(filter));
    with_retry(bg_copy(filter, &copy));
    bg_key file = exported(copy);
    bg_options running = {.allocator = options.allocator, .concurrent = options.concurrent};
    bg_free(reopen(file, &running));
    with_retry(bg_view(file.data, file.size, &running, &view));
    if (bg_describe(view).abilities & BG_CAN_ADD && !options.fit)
        add_all(view, KEYS);
    assert_holds_range(view, 0, KEYS);
    bg_free(view);
    bg_free(copy);
    bg_free(filter);
    free((void *)file.data);
}

static void fail_each_allocation(bg_options options) {
    for (long failing = 1;; failing++) {
        budget state = {.failing_call = failing};
        options.allocator = (bg_allocator){allocate, release, &state};
        live_a_life(options);
        assert_int_equal(state.live, 0);
        if (state.calls < failing)
            return;
    }
}

TEST(any_allocation_may_fail_and_nothing_is_lost) {
    for (size_t k = 0; bg_kind_name(k); k++) {
        fail_each_allocation((bg_options){.kind = bg_kind_name(k), .capacity = 2 * KEYS});
        fail_each_allocation((bg_options){
            .kind = bg_kind_name(k), .fit = !stores_keys(bg_kind_name(k)), .concurrent = true});
    }
    fail_each_allocation((bg_options){.kind = "scalable", .capacity = 100});
    fail_each_allocation((bg_options){.kind = "cuckoo", .capacity = 100, .growth = 2});
}

TEST(a_big_batch_succeeds_without_scratch) {
    enum { COUNT = 200000 };
    static uint64_t keys[COUNT];
    for (size_t i = 0; i < COUNT; i++)
        keys[i] = i;
    budget hooks = {0};
    bg_filter *filter = make_filter(
        (bg_options){.capacity = COUNT, .threads = 3, .allocator = {allocate, release, &hooks}});
    hooks.failing_call = hooks.calls + 1;
    assert_ok(bg_add_many_u64(filter, keys, COUNT));
    assert_int_equal(hooks.calls, hooks.failing_call);
    assert_holds_range(filter, 0, COUNT);
    bg_free(filter);
}

TEST(a_big_batch_borrows_at_most_64_mib) {
    enum { COUNT = 600000 };
    static uint64_t ids[COUNT];
    static bg_key keys[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        ids[i] = i;
        keys[i] = (bg_key){&ids[i], sizeof *ids};
    }
    for (int digits = 2; digits <= 18; digits += 2) {
        budget hooks = {0};
        bg_filter *filter = make_filter((bg_options){.capacity = COUNT,
                                                     .fp_rate = pow(10, -digits),
                                                     .keys = "text",
                                                     .threads = 8,
                                                     .allocator = {allocate, release, &hooks}});
        assert_ok(bg_add_many(filter, keys, COUNT));
        assert_in_range(hooks.peak - hooks.live, 1, 64 << 20);
        bg_free(filter);
    }
}

TEST(clearing_an_opened_filter_frees_what_it_grew) {
    static const char *const kinds[] = {"scalable", "cuckoo"};
    for (size_t k = 0; k < LENGTH(kinds); k++) {
        bg_options options = {.kind = kinds[k], .capacity = 100, .growth = 2};
        bg_filter *grown = filled_filter(options, 100000), *fresh = make_filter(options);
        bg_key file = exported(grown);
        budget hooks = {0};
        bg_filter *opened = reopen(file, &(bg_options){.allocator = {allocate, release, &hooks}});
        assert_ok(bg_clear(opened));
        assert_in_range(hooks.live, 1, file.size / 10);
        assert_same_file(opened, fresh);
        bg_free(opened);
        bg_free(fresh);
        bg_free(grown);
        free((void *)file.data);
    }
}

TEST(an_empty_batch_copies_nothing_that_is_borrowed) {
    const char *kind;
    FOR_EACH_KIND(kind) {
        bg_filter *filter = filled_filter((bg_options){.kind = kind, .capacity = 10}, 10), *view;
        bg_key file = exported(filter);
        budget hooks = {0};
        assert_ok(bg_view(file.data, file.size,
                          &(bg_options){.allocator = {allocate, release, &hooks}}, &view));
        long calls = hooks.calls;
        bg_add_many(view, NULL, 0);
        bg_remove_many(view, NULL, 0);
        bg_increase_many(view, NULL, 0, NULL);
        assert_int_equal(hooks.calls, calls);
        bg_free(view);
        bg_free(filter);
        free((void *)file.data);
    }
}

TEST(the_memory_limit_covers_creation_growth_and_loading) {
    bg_options limited = {.capacity = 1000000, .memory_limit = 4096};
    bg_filter *filter = NULL;
    assert_fails(bg_create(&limited, &filter), BG_NO_MEMORY, "limit");

    filter = make_filter((bg_options){.kind = "scalable", .capacity = 100, .memory_limit = 4096});
    uint64_t keys[RANGE_STEP];
    assert_fails(bg_add_many_u64(filter, keys, fill_range(keys, 0, RANGE_STEP)), BG_NO_MEMORY,
                 "limit");
    uint64_t taken = bg_last_error()->key_index;
    assert_in_range(taken, 100, RANGE_STEP);
    assert_holds_range(filter, 0, taken);

    bg_key file = exported(filter);
    bg_free(filter);
    limited = (bg_options){.memory_limit = 100};
    assert_fails(bg_load(file.data, file.size, &limited, &filter), BG_NO_MEMORY, "limit");
    free((void *)file.data);
}

RUN_TESTS_IN_SCRATCH_FOLDER(cmocka_unit_test(any_allocation_may_fail_and_nothing_is_lost),
                            cmocka_unit_test(a_big_batch_succeeds_without_scratch),
                            cmocka_unit_test(a_big_batch_borrows_at_most_64_mib),
                            cmocka_unit_test(clearing_an_opened_filter_frees_what_it_grew),
                            cmocka_unit_test(an_empty_batch_copies_nothing_that_is_borrowed),
                            cmocka_unit_test(the_memory_limit_covers_creation_growth_and_loading))
