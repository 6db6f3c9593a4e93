/* `top-k`: its accuracy, the rules of its list, and RedisBloom's keys. */
#include "support.h"

#include <bloomgate/top.h>

enum { MOST_LISTED = 100 };

static bg_filter *make_top(bg_options options) {
    options.kind = "top-k";
    return make_filter(options);
}

static size_t list(const bg_filter *filter, bg_top_entry *entries) {
    size_t count;
    assert_ok(bg_top_list(filter, entries, &count));
    return count;
}

static void assert_list(const bg_filter *filter, const char *wanted) {
    bg_top_entry entries[MOST_LISTED];
    char text[256] = "";
    for (size_t i = 0, count = list(filter, entries), at = 0; i < count; i++)
        at += (size_t)snprintf(text + at, sizeof text - at, "%.*s%d ", (int)entries[i].key.size,
                               (const char *)entries[i].key.data, (int)entries[i].count);
    require(strcmp(text, wanted) == 0, "listed '%s', not '%s'", text, wanted);
}

static void add_times(bg_filter *filter, const char *key, uint64_t times) {
    assert_ok(bg_top_add(filter, &(bg_key){key, strlen(key)}, 1, &times, NULL, NULL));
}

static bool is_listed(const bg_filter *filter, bg_key key) {
    bool answer;
    assert_ok(bg_top_is_listed(filter, &key, 1, &answer));
    return answer;
}

/* A rank from 0 to a million, by the inverse of the continuous distribution. */
static uint64_t zipf(uint64_t *state) {
    double share = (double)(next_random(state) >> 11) * 0x1p-53;
    double first = pow(0.5, -0.1), last = pow(1e6 + 0.5, -0.1);
    return (uint64_t)(pow(first + share * (last - first), -10) - 0.5);
}

static int descending(const void *a, const void *b) {
    return (*(const uint32_t *)a < *(const uint32_t *)b) -
           (*(const uint32_t *)a > *(const uint32_t *)b);
}

TEST(the_default_size_finds_the_top_of_a_zipf_stream) {
    enum { ITEMS = 1000000, HEAD = 1000 };
    for (uint64_t seed = 1; seed <= 3; seed++) {
        uint32_t truth[HEAD] = {0}, sorted[HEAD];
        bg_filter *filter = make_top((bg_options){.k = MOST_LISTED, .seed = seed});
        uint64_t random = seed * 7919;
        for (int i = 0; i < ITEMS; i++) {
            uint64_t key = zipf(&random);
            truth[key < HEAD ? key : 0] += key < HEAD;
            assert_ok(bg_add_u64(filter, key));
        }
        memcpy(sorted, truth, sizeof truth);
        qsort(sorted, HEAD, sizeof *sorted, descending);
        bg_top_entry entries[MOST_LISTED];
        assert_int_equal(list(filter, entries), MOST_LISTED);
        int found = 0;
        for (int i = 0; i < MOST_LISTED; i++) {
            uint64_t key;
            memcpy(&key, entries[i].key.data, sizeof key);
            assert_true(entries[i].is_integer && key < HEAD);
            assert_true(i == 0 || entries[i].count <= entries[i - 1].count);
            require(entries[i].count <= truth[key] && (double)entries[i].count >= 0.99 * truth[key],
                    "counted %d of %d", (int)entries[i].count, (int)truth[key]);
            found += truth[key] >= sorted[MOST_LISTED - 1];
        }
        assert_true(found >= 98);
        bg_free(filter);
    }
}

static void note_expelled(void *letters, size_t index, bg_key expelled) {
    ((char *)letters)[index] = *(const char *)expelled.data;
}

TEST(ties_break_as_redisblooms_clients_expect) {
    static const char stream[] = "ABCDEAABCGDBDAEE1";
    char expelled[] = ".................";
    bg_key keys[sizeof stream - 1];
    for (size_t i = 0; i < LENGTH(keys); i++)
        keys[i] = (bg_key){stream + i, 1};
    bg_filter *filter = make_top((bg_options){.k = 3});
    assert_ok(bg_top_add(filter, keys, LENGTH(keys), NULL, note_expelled, expelled));
    require(strcmp(expelled, "...ACD..E.BC...D.") == 0, "expelled %s", expelled);
    assert_list(filter, "A4 B3 E3 ");
    assert_true(is_listed(filter, text_key("E")) && !is_listed(filter, text_key("D")));
    assert_int_equal(count_text(filter, "D"), 3);
    bg_free(filter);
}

/* Keys of many lengths come and go, so the text moves and the index is repaired many times. */
TEST(the_list_stays_whole_and_depends_only_on_the_order_of_adds) {
    enum { COUNT = 20000 };
    static bg_key keys[COUNT];
    static char bytes[1024];
    uint64_t random = 5;
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (char)(next_random(&random) % 3);
    for (size_t i = 0; i < COUNT; i++)
        keys[i] = (bg_key){bytes + next_random(&random) % 20, next_random(&random) % (1 + i / 40)};
    bg_options options = {.k = 50, .width = 4000, .depth = 2, .threads = 2};
    bg_filter *whole = make_top(options), *pieces = make_top(options);
    assert_ok(bg_add_many(whole, keys, COUNT));
    for (size_t i = 0; i < COUNT; i++) {
        bg_hash hash;
        assert_ok(bg_hash_many(pieces, keys + i, 1, &hash));
        assert_ok(i % 3 == 0   ? bg_add(pieces, keys[i].data, keys[i].size)
                  : i % 3 == 1 ? bg_top_add_hashed(pieces, keys + i, &hash, 1)
                               : bg_top_add(pieces, keys + i, 1, NULL, NULL, NULL));
        if (i % 500)
            continue;
        bg_key file = exported(pieces);
        bg_free(pieces);
        assert_ok(bg_load(file.data, file.size, NULL, &pieces));
        free((void *)file.data);
        bg_top_entry entries[MOST_LISTED];
        for (size_t j = list(pieces, entries); j--;)
            assert_true(is_listed(pieces, entries[j].key));
    }
    assert_same_file(whole, pieces);
    assert_true(is_listed(whole, (bg_key){NULL, 0}));
    assert_ok(bg_clear(whole));
    bg_filter *empty = make_top(options);
    assert_same_file(whole, empty);
    bg_free(whole);
    bg_free(pieces);
    bg_free(empty);
}

TEST(many_adds_at_once_wear_a_rival_down_as_single_adds_do) {
    double mean[2] = {0};
    for (uint64_t seed = 0; seed < 400; seed++) {
        bg_filter *filter = make_top((bg_options){.width = 1, .depth = 1, .seed = seed / 2});
        add_times(filter, "old", 20);
        for (int i = 0; i < (seed % 2 ? 300 : 1); i++)
            add_times(filter, "new", seed % 2 ? 1 : 300);
        mean[seed % 2] += (double)count_text(filter, "new") / 200;
        bg_free(filter);
    }
    /* The sum of 0.9^-c for c up to 20 is 72.3, and the last of those adds counts. */
    for (int i = 0; i < 2; i++)
        require(fabs(mean[i] - (300 - 71.3)) < 7, "a mean count of %g", mean[i]);
}

TEST(counts_stick_and_a_decay_of_one_subtracts) {
    bg_filter *filter = make_top((bg_options){.k = 2, .width = 1, .depth = 1, .decay = 1});
    add_times(filter, "a", 1000000000);
    add_times(filter, "b", 1000000006);
    add_times(filter, "c", 1);
    assert_int_equal(count_text(filter, "b"), 6);
    add_times(filter, "b", UINT64_MAX);
    add_times(filter, "b", 1);
    assert_int_equal(count_text(filter, "b"), UINT32_MAX);
    bg_free(filter);
}

TEST(a_key_that_passes_the_memory_limit_changes_nothing) {
    static char large[100000];
    bg_filter *filter = make_top((bg_options){.k = 1, .memory_limit = sizeof large}), *before;
    add_times(filter, "a", 3);
    assert_ok(bg_add(filter, large, sizeof large)); /* it is not listed, so it takes no room */
    assert_ok(bg_copy(filter, &before));
    bg_key keys[] = {text_key("a"), {large, sizeof large}, text_key("a")};
    assert_fails(bg_increase_many(filter, keys, 3, (uint64_t[]){2, 9, 4}), BG_NO_MEMORY, "limit");
    assert_int_equal(bg_last_error()->key_index, 1);
    add_times(before, "a", 2);
    assert_same_file(filter, before);
    bg_free(filter);
    bg_free(before);
}

TEST(a_key_type_joins_spellings_and_the_first_is_listed) {
    bg_filter *filter = make_top((bg_options){.keys = "text"});
    add_times(filter, "Ann", 1);
    add_times(filter, " ANN", 2);
    assert_list(filter, "Ann3 ");
    bg_free(filter);
}

TEST(what_it_cannot_do_is_refused) {
    bg_filter *filter = make_top((bg_options){0}), *bloom = make_filter((bg_options){0}), *none;
    assert_fails(bg_add_many_hashes(filter, &(bg_hash){0}, 1), BG_UNSUPPORTED, "hashes");
    assert_fails(bg_top_list(bloom, NULL, &(size_t){0}), BG_UNSUPPORTED, "top-k");
    assert_fails(bg_create(&(bg_options){.k = 3}, &none), BG_INVALID, "top-k");
    assert_fails(bg_create(&(bg_options){.kind = "top-k", .decay = 1.5}, &none), BG_INVALID,
                 "decay");
    assert_fails(bg_create(&(bg_options){.kind = "top-k", .k = 1 << 25}, &none), BG_INVALID, "k ");
    assert_fails(bg_create(&(bg_options){.kind = "top-k", .fit = true}, &none), BG_INVALID,
                 "sized");
    bg_free(filter);
    bg_free(bloom);
}

TEST(redisblooms_fields_load_and_take_writes) {
    enum { HELLO = 0x234dad03, EMPTY = 0x4a8566e0 }; /* the fingerprints of "hello" and "" */
    const uint32_t buckets[] = {HELLO, 5};
    const uint32_t heap[3][6] = {{0}, {EMPTY, 0, 1, 2, 2}, {HELLO, UINT32_MAX, 1, 2, 5}};
    const bg_key items[] = {{"", 1}, {"", 1}, {"hello", 6}};
    bg_options options = {.k = 3, .width = 1, .depth = 1, .decay = 0.9};
    bg_key grid = {buckets, sizeof buckets}, slots = {heap, sizeof heap};
    bg_filter *imported, *filter;
    assert_ok(bg_top_from_redisbloom(&options, grid, slots, items, &imported));
    bg_key file = exported(imported);
    assert_ok(bg_load(file.data, file.size, NULL, &filter));
    assert_true(is_listed(filter, text_key("")) && !is_listed(filter, text_key("hell")));
    add_times(filter, "hello", 2);
    assert_list(filter, "hello7 2 ");
    bg_free(filter);
    bg_free(imported);
    free((void *)file.data);

    options.width = UINT32_MAX;
    assert_fails(bg_top_from_redisbloom(&options, grid, slots, items, &filter), BG_DAMAGED,
                 "sizes");
}

TEST(a_heap_of_one_item_over_and_over_is_damaged) {
    enum { K = 1000 };
    static uint32_t heap[K][6];
    static bg_key items[K];
    for (size_t i = 0; i < K; i++)
        items[i] = (bg_key){"a", 2};
    bg_filter *filter;
    assert_fails(bg_top_from_redisbloom(&(bg_options){.k = K, .width = 1, .depth = 1, .decay = 1},
                                        (bg_key){heap, 8}, (bg_key){heap, sizeof heap}, items,
                                        &filter),
                 BG_DAMAGED, "repeat");
}

RUN_TESTS(cmocka_unit_test(the_default_size_finds_the_top_of_a_zipf_stream),
          cmocka_unit_test(ties_break_as_redisblooms_clients_expect),
          cmocka_unit_test(the_list_stays_whole_and_depends_only_on_the_order_of_adds),
          cmocka_unit_test(many_adds_at_once_wear_a_rival_down_as_single_adds_do),
          cmocka_unit_test(counts_stick_and_a_decay_of_one_subtracts),
          cmocka_unit_test(a_key_that_passes_the_memory_limit_changes_nothing),
          cmocka_unit_test(a_key_type_joins_spellings_and_the_first_is_listed),
          cmocka_unit_test(what_it_cannot_do_is_refused),
          cmocka_unit_test(redisblooms_fields_load_and_take_writes),
          cmocka_unit_test(a_heap_of_one_item_over_and_over_is_damaged))
