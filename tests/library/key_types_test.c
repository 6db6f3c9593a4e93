/* The key types that make one key of one value, and what holds for all of them. */
#include "key_support.h"

#include <ctype.h>

#define assert_stored_bytes(filter, input, bytes)                                                  \
    do {                                                                                           \
        const shown *keys = prepared(filter, text_key(input), false);                              \
        assert_int_equal(keys->status, BG_OK);                                                     \
        assert_int_equal(keys->size, sizeof(bytes) - 1);                                           \
        assert_memory_equal(keys->text, bytes, keys->size);                                        \
    } while (0)

TEST(text_ignores_outer_space_and_ascii_case) {
    bg_filter *filter = filter_of("text");
    assert_string_equal(stored(filter, " \tAda  LOVELACE@[Z]\r\n"), "ada  lovelace@[z]");
    assert_string_equal(stored(filter, "ÉCOLE"), "École");
    assert_string_equal(stored(filter, "  "), "");

    static char long_key[10000];
    memset(long_key, 'Q', sizeof long_key - 1);
    add_text(filter, long_key);
    memset(long_key, 'q', sizeof long_key - 1);
    assert_true(has_text(filter, long_key));
    long_key[sizeof long_key - 2] = 'r';
    assert_false(has_text(filter, long_key));
    bg_free(filter);
}

TEST(int64_agrees_with_the_integer_calls) {
    bg_filter *filter = filter_of("int64");
    add_text(filter, " +0042 ");
    add_text(filter, "-9223372036854775808");
    assert_ok(bg_add_u64(filter, UINT64_MAX));
    assert_true(bg_may_contain_u64(filter, 42));
    assert_true(bg_may_contain_u64(filter, (uint64_t)INT64_MIN));
    assert_true(has_text(filter, "-1"));
    assert_true(has_text(filter, "18446744073709551615"));
    assert_false(has_text(filter, "-42"));
    assert_refused(filter, (const char *[]){"", "-", "+-1", "1.0", "1e3", "0x10", "1 2", "1,000",
                                            "18446744073709551616", "-9223372036854775809",
                                            "184467440737095516160", NULL});
    bg_free(filter);
}

TEST(int64_takes_only_digits_at_every_place) {
    bg_filter *filter = filter_of("int64");
    for (size_t size = 3; size <= 19; size++) {
        for (size_t trial = 256; trial < (size - 1) * 256; trial++) {
            char digits[] = "9182736450918273645";
            digits[trial / 256] = (char)trial;
            digits[size] = '\0';
            const shown *keys = prepared(filter, (bg_key){digits, size}, false);
            assert_int_equal(keys->status == BG_OK, isdigit((uint8_t)trial) != 0);
            uint64_t value = strtoull(digits, NULL, 10);
            if (keys->status == BG_OK)
                assert_memory_equal(keys->text, &value, sizeof value);
        }
    }
    bg_free(filter);
}

TEST(int32_keeps_to_its_range) {
    bg_filter *filter = filter_of("int32");
    assert_stored_bytes(filter, "-2147483648", "\0\0\0\x80\xff\xff\xff\xff");
    assert_stored_bytes(filter, "2147483647", "\xff\xff\xff\x7f\0\0\0\0");
    assert_refused(filter, (const char *[]){"2147483648", "-2147483649", NULL});
    bg_free(filter);
}

TEST(hex_takes_only_digits_at_every_place) {
    bg_filter *filter = filter_of("hex");
    assert_stored_bytes(filter, "", "");
    assert_stored_bytes(filter, " 0XdeAD00 ", "\xde\xad\0");
    assert_refused(filter, (const char *[]){"x", "abc", "de ad", NULL});
    for (size_t size = 2; size <= 42; size += 2) {
        for (size_t trial = 0; trial < size * 256; trial++) {
            char digits[42];
            size_t at = trial / 256;
            memset(digits, '7', size);
            digits[at] = (char)trial;
            const shown *keys = prepared(filter, (bg_key){digits, size}, false);
            assert_int_equal(keys->status == BG_OK, isxdigit((uint8_t)trial) != 0);
            char pair[] = {digits[at & ~1UL], digits[at | 1], 0};
            if (keys->status == BG_OK)
                assert_int_equal((uint8_t)keys->text[at / 2], strtol(pair, NULL, 16));
        }
    }
    bg_free(filter);
}

TEST(utf16_is_little_endian_with_surrogate_pairs) {
    bg_filter *filter = filter_of("utf16");
    assert_stored_bytes(filter, "A é€😀", "A\0 \0\xe9\0\xac\x20\x3d\xd8\0\xde");
    assert_stored_bytes(filter, "\xf4\x8f\xbf\xbf", "\xff\xdb\xff\xdf");
    assert_refused(filter, (const char *[]){"\x80", "caf\xe9", "\xc0\xaf", "\xe0\x9f\xbf", "\xc3(",
                                            "\xed\xa0\x80", "\xf4\x90\x80\x80", "\xf0\x9f\x98",
                                            "\xf8\x88\x80\x80\x80", NULL});
    bg_free(filter);
}

#define SHA1 "5BAA61E4C9B93F3F0682250B6CF8331B7EE68FD8"
#define NTLM "8846F7EAEE8FB117AD06BDD830B7586C"

TEST(digests_take_either_case_and_a_count) {
    bg_filter *sha1 = filter_of("sha1");
    bg_filter *ntlm = filter_of("ntlm");
    add_text(sha1, SHA1 ":10434004\r");
    add_text(ntlm, NTLM);
    assert_true(has_text(sha1, "5baa61e4c9b93f3f0682250b6cf8331b7ee68fd8"));
    assert_false(has_text(sha1, "5baa61e4c9b93f3f0682250b6cf8331b7ee68fd9"));
    assert_true(has_text(ntlm, "8846f7eaee8fb117ad06bdd830b7586c:3"));
    assert_refused(sha1, (const char *[]){"", NTLM, NTLM ":1234567", SHA1 ":", SHA1 "0", SHA1 ":x",
                                          SHA1 " 1", NULL});
    assert_refused(ntlm, (const char *[]){SHA1, SHA1 ":1", NULL});
    assert_non_null(strstr(stored(sha1, NTLM ":5"), "NTLM"));
    assert_null(strstr(stored(sha1, "hunter2"), "hunter2"));
    bg_free(sha1);
    bg_free(ntlm);
}

TEST(passwords_give_the_published_digests) {
    const char *cases[][3] = {
        {"sha1", "password", SHA1},
        {"sha1", "abc", "A9993E364706816ABA3E25717850C26C9CD0D89D"},
        {"sha1", "", "DA39A3EE5E6B4B0D3255BFEF95601890AFD80709"},
        {"ntlm", "password", NTLM},
        {"ntlm", "", "31D6CFE0D16AE931B73C59D7E0C089C0"},
        {"ntlm", " pässwörd😀", "8A8DA006C5A0FB1D7EBCD27797B2254A"},
    };
    char key[BG_PASSWORD_KEY_SIZE];
    for (size_t i = 0; i < LENGTH(cases); i++) {
        bg_filter *filter = filter_of(cases[i][0]);
        bg_status status = bg_password_key(filter, text_key(cases[i][1]), key);
        if (status == BG_UNSUPPORTED && strstr(bg_last_error()->message, "this build"))
            skip();
        assert_ok(status);
        assert_string_equal(key, cases[i][2]);
        bg_free(filter);
    }
    bg_filter *filter = filter_of("text");
    assert_int_equal(bg_password_key(filter, text_key("password"), key), BG_UNSUPPORTED);
    bg_free(filter);
}

TEST(a_file_keeps_its_key_type) {
    bg_filter *filter = filter_of("text");
    add_text(filter, "Mixed Case");
    bg_key file = exported(filter);
    bg_free(filter);
    assert_ok(bg_load(file.data, file.size, NULL, &filter));
    assert_true(has_text(filter, " MIXED case"));
    bg_free(filter);
    free((void *)file.data);
}

static void add_listed_key(void *filter, bg_key key) {
    assert_ok(bg_add(filter, key.data, key.size));
}

/* Random strings of the pieces that the parsers look for. */
TEST(whatever_is_added_is_found) {
    static const char *const pieces[] = {
        "http://", "a",  "B.example", ".",    "..", "/",    "\\",  "%",        "%2e", "%2F", "25",
        "?",       "#",  "@",         ":",    "80", "[",    "]",   "::1",      "||",  "^",   "*.",
        " ",       "\t", "ü",         "\xff", "。", "0x7f", "1.2", "0.0.0.0 ", "-",   "_",   "$"};
    uint64_t seed = 1;
    for (size_t type = 0; bg_key_type_name(type); type++) {
        bg_filter *filter = filter_with(
            (bg_options){.keys = bg_key_type_name(type), .capacity = 20, .fp_rate = 1e-6});
        size_t added = 0;
        for (int trial = 0; trial < 30000; trial++) {
            char text[100] = "";
            char *end = text;
            for (size_t count = next_random(&seed) % 9; count > 0; count--)
                end = stpcpy(end, pieces[next_random(&seed) % (LENGTH(pieces))]);
            assert_ok(bg_clear(filter));
            if (bg_add(filter, text, strlen(text)) == BG_OK && ++added && !has_text(filter, text))
                fail_msg("%s lost '%s'", bg_key_type_name(type), text);
            if (strstr("domain url", bg_key_type_name(type)))
                (void)bg_split_list_line(filter, text_key(text), add_listed_key, filter);
        }
        assert_true(added > 0 || strstr("sha1 ntlm", bg_key_type_name(type)));
        bg_free(filter);
    }
}

RUN_TESTS(cmocka_unit_test(text_ignores_outer_space_and_ascii_case),
          cmocka_unit_test(int64_agrees_with_the_integer_calls),
          cmocka_unit_test(int64_takes_only_digits_at_every_place),
          cmocka_unit_test(int32_keeps_to_its_range),
          cmocka_unit_test(hex_takes_only_digits_at_every_place),
          cmocka_unit_test(utf16_is_little_endian_with_surrogate_pairs),
          cmocka_unit_test(digests_take_either_case_and_a_count),
          cmocka_unit_test(passwords_give_the_published_digests),
          cmocka_unit_test(a_file_keeps_its_key_type), cmocka_unit_test(whatever_is_added_is_found))
