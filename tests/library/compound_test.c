/* Compound keys. The bytes spelled out here are stored in users' filters, so they never change. */
#include "key_support.h"

#define BYTES(text) ((bg_key){text, sizeof(text) - 1})
#define MARKER "\xFF\x00\x1F\xFD"

/* The result lasts until the next call. */
static bg_key pair(const char *first, const char *second) {
    static char bytes[20000];
    bg_key parts[] = {text_key(first), text_key(second)};
    return (bg_key){bytes, bg_join_key(parts, 2, bytes, sizeof bytes)};
}

static void assert_same_key(bg_key actual, bg_key expected) {
    assert_int_equal(actual.size, expected.size);
    assert_memory_equal(actual.data, expected.data, expected.size);
}

static void assert_prepared(const char *type, bg_key key, bg_key expected) {
    bg_filter *filter = filter_of(type);
    for (int for_lookup = 0; for_lookup < 2; for_lookup++) {
        const shown *keys = prepared(filter, key, for_lookup);
        assert_int_equal(keys->status, BG_OK);
        assert_same_key((bg_key){keys->text, keys->size}, expected);
    }
    bg_free(filter);
}

TEST(the_stored_form_is_pinned) {
    assert_same_key(pair("eu", "ann"), BYTES(MARKER "\2eu\3ann"));
    assert_same_key(pair("", ""), BYTES(MARKER "\0\0"));
    char part[301] = "";
    memset(part, 'x', 300);
    assert_int_equal(pair(part, "").size, 4 + 2 + 300 + 1);
    assert_memory_equal(pair(part, "").data, MARKER "\xAC\x02x", 7);
}

TEST(one_part_is_an_ordinary_key) {
    char bytes[3];
    assert_int_equal(bg_join_key(&BYTES("ann"), 1, bytes, sizeof bytes), 3);
    assert_memory_equal(bytes, "ann", 3);
}

TEST(a_small_buffer_is_not_overrun) {
    bg_key parts[] = {BYTES("eu"), BYTES("ann")};
    assert_int_equal(bg_join_key(parts, 2, NULL, 0), 11);
    for (size_t capacity = 0; capacity < 11; capacity++) {
        char bytes[12] = "###########";
        assert_int_equal(bg_join_key(parts, 2, bytes, capacity), 11);
        assert_int_equal(strspn(bytes + capacity, "#"), 11 - capacity);
    }
}

TEST(only_what_a_join_makes_is_split) {
    bg_key parts[2];
    assert_int_equal(bg_split_key(pair("ab", "c"), parts, 2), 2);
    assert_same_key(parts[0], BYTES("ab"));
    assert_same_key(parts[1], BYTES("c"));
    const bg_key plain[] = {BYTES("ann"),
                            BYTES(MARKER),
                            BYTES(MARKER "\1x"),
                            BYTES(MARKER "\1x\2y"),
                            BYTES(MARKER "\1x\1y\x80"),
                            BYTES(MARKER "\x81\0x\1y"),
                            BYTES(MARKER "\0\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\1")};
    for (size_t i = 0; i < sizeof plain / sizeof *plain; i++) {
        assert_int_equal(bg_split_key(plain[i], parts, 2), 1);
        assert_same_key(parts[0], plain[i]);
    }
}

TEST(the_key_type_applies_to_each_part) {
    assert_prepared("bytes", pair(" X", "Y"), BYTES(MARKER "\2 X\1Y"));
    assert_prepared("text", pair("EU ", " Ann"), BYTES(MARKER "\2eu\3ann"));
    assert_prepared("int32", pair("+07", " "), BYTES(MARKER "\x08\7\0\0\0\0\0\0\0\0"));
    assert_prepared("utf16", pair(" ", "x"), BYTES(MARKER "\2 \0\2x\0"));
    assert_prepared("domain", pair("X.example.", "http://y.example/"),
                    BYTES(MARKER "\x09x.example\x09y.example"));
}

static void add_pair(bg_filter *filter, const char *first, const char *second) {
    bg_key key = pair(first, second);
    assert_ok(bg_add(filter, key.data, key.size));
}

static bool has_pair(const bg_filter *filter, const char *first, const char *second) {
    bool answer = false;
    assert_ok(bg_may_contain_many(filter, (bg_key[]){pair(first, second)}, 1, &answer));
    return answer;
}

TEST(a_filter_tells_where_the_parts_divide) {
    for (const char *const *type = (const char *[]){"bytes", "text", "int64", NULL}; *type;
         type++) {
        bg_filter *filter = filter_of(*type);
        add_pair(filter, "12", "3");
        assert_true(has_pair(filter, "12", "3"));
        assert_false(has_pair(filter, "1", "23") || has_pair(filter, "12", "4"));
        assert_int_equal(has_pair(filter, "12 ", " 3"), strcmp(*type, "bytes") != 0);
        bg_free(filter);
    }
}

TEST(long_parts_are_prepared_whole) {
    static char part[9000];
    bg_filter *filter = filter_of("text");
    add_pair(filter, memset(part, 'Q', sizeof part - 1), "a");
    assert_true(has_pair(filter, memset(part, 'q', sizeof part - 1), "A"));
    assert_false(has_pair(filter, part, "b"));
    bg_free(filter);
}

TEST(a_part_that_does_not_fit_is_a_bad_key) {
    bg_filter *filter = filter_of("int64");
    const shown *keys = prepared(filter, pair("1", "x"), false);
    assert_int_equal(keys->status, BG_BAD_KEY);
    assert_int_equal(keys->count, 0);
    bg_free(filter);
}

RUN_TESTS(cmocka_unit_test(the_stored_form_is_pinned),
          cmocka_unit_test(one_part_is_an_ordinary_key),
          cmocka_unit_test(a_small_buffer_is_not_overrun),
          cmocka_unit_test(only_what_a_join_makes_is_split),
          cmocka_unit_test(a_filter_tells_where_the_parts_divide),
          cmocka_unit_test(long_parts_are_prepared_whole),
          cmocka_unit_test(a_part_that_does_not_fit_is_a_bad_key),
          cmocka_unit_test(the_key_type_applies_to_each_part))
