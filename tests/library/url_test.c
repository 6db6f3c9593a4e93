#include "key_support.h"

/* From https://developers.google.com/safe-browsing/v4/urls-hashing. A key has no scheme. */
TEST(the_documented_urls_are_canonicalised) {
    const char *cases[][2] = {
        {"http://host/%25%32%35", "host/%25"},
        {"http://host/%25%32%35%25%32%35", "host/%25%25"},
        {"http://host/%2525252525252525", "host/%25"},
        {"http://host/asdf%25%32%35asd", "host/asdf%25asd"},
        {"http://host/%%%25%32%35asd%%", "host/%25%25%25asd%25%25"},
        {"http://www.google.com/", "www.google.com/"},
        {"http://%31%36%38%2e%31%38%38%2e%39%39%2e%32%36/%2E%73%65%63%75%72%65/"
         "%77%77%77%2E%65%62%61%79%2E%63%6F%6D/",
         "168.188.99.26/.secure/www.ebay.com/"},
        {"http://195.127.0.11/uploads/%20%20%20%20/.verify/"
         ".eBaysecure=updateuserdataxplimnbqmn-xplmvalidateinfoswqpcmlx=hgplmcx/",
         "195.127.0.11/uploads/%20%20%20%20/.verify/"
         ".eBaysecure=updateuserdataxplimnbqmn-xplmvalidateinfoswqpcmlx=hgplmcx/"},
        {"http://host%23.com/%257Ea%2521b%2540c%2523d%2524e%25f%255E00%252611%252A22%252833%252944_"
         "55%252B",
         "host%23.com/~a!b@c%23d$e%25f^00&11*22(33)44_55+"},
        {"http://3279880203/blah", "195.127.0.11/blah"},
        {"http://www.google.com/blah/..", "www.google.com/"},
        {"www.google.com/", "www.google.com/"},
        {"www.google.com", "www.google.com/"},
        {"http://www.evil.com/blah#frag", "www.evil.com/blah"},
        {"http://www.GOOgle.com/", "www.google.com/"},
        {"http://www.google.com.../", "www.google.com/"},
        {"http://www.google.com/foo\tbar\rbaz\n2", "www.google.com/foobarbaz2"},
        {"http://www.google.com/q?", "www.google.com/q?"},
        {"http://www.google.com/q?r?", "www.google.com/q?r?"},
        {"http://www.google.com/q?r?s", "www.google.com/q?r?s"},
        {"http://evil.com/foo#bar#baz", "evil.com/foo"},
        {"http://evil.com/foo;", "evil.com/foo;"},
        {"http://evil.com/foo?bar;", "evil.com/foo?bar;"},
        {"http://\x01\x80.com/", "%01%80.com/"},
        {"http://notrailingslash.com", "notrailingslash.com/"},
        {"http://www.gotaport.com:1234/", "www.gotaport.com/"},
        {"  http://www.google.com/  ", "www.google.com/"},
        {"http:// leadingspace.com/", "%20leadingspace.com/"},
        {"http://%20leadingspace.com/", "%20leadingspace.com/"},
        {"%20leadingspace.com/", "%20leadingspace.com/"},
        {"https://www.securesite.com/", "www.securesite.com/"},
        {"http://host.com/ab%23cd", "host.com/ab%23cd"},
        {"http://host.com//twoslashes?more//slashes", "host.com/twoslashes?more//slashes"},
    };
    bg_filter *filter = filter_of("url");
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_string_equal(stored(filter, cases[i][0]), cases[i][1]);
    bg_free(filter);
}

/* From the same page. */
TEST(the_documented_urls_are_expanded) {
    bg_filter *filter = filter_of("url");
    assert_string_equal(tried(filter, "http://a.b.c/1/2.html?param=1"),
                        "a.b.c/1/2.html?param=1 a.b.c/1/2.html a.b.c/ a.b.c/1/ "
                        "b.c/1/2.html?param=1 b.c/1/2.html b.c/ b.c/1/");
    assert_string_equal(tried(filter, "http://a.b.c.d.e.f.g/1.html"),
                        "a.b.c.d.e.f.g/1.html a.b.c.d.e.f.g/ c.d.e.f.g/1.html c.d.e.f.g/ "
                        "d.e.f.g/1.html d.e.f.g/ e.f.g/1.html e.f.g/ f.g/1.html f.g/");
    assert_string_equal(tried(filter, "http://1.2.3.4/1/"), "1.2.3.4/1/ 1.2.3.4/");
    bg_free(filter);
}

TEST(disguises_are_seen_through) {
    const char *cases[][2] = {
        {"http://0300.0250.0x1.1/", "192.168.1.1/"},
        {"http://192.11010305/", "192.168.1.1/"},
        {"http://[::FFFF:192.168.1.1]:80/", "192.168.1.1/"},
        {"http://1.2.3.4.5/", "1.2.3.4.5/"},
        {"http://1.2.3.4 x/", "1.2.3.4%20x/"},
        {"http://b%C3%BCcher.example/ü", "xn--bcher-kva.example/%C3%BC"},
        {"ftp://good.example:x@evil.example", "evil.example/"},
        {"http:\\\\evil.example\\a", "evil.example/a"},
        {"http://a.example?q=/../", "a.example/?q=/../"},
        {"http://a.example/../a/./b/%2e%2E/c/.", "a.example/a/c/"},
        {"http://a.example/a/.../..b", "a.example/a/.../..b"},
        {"http://a.example/%00%0a", "a.example/%00%0A"},
    };
    bg_filter *filter = filter_of("url");
    for (size_t i = 0; i < LENGTH(cases); i++)
        assert_string_equal(stored(filter, cases[i][0]), cases[i][1]);
    assert_refused(filter, (const char *[]){"", "/path", "http://", "http://.../", "not a url",
                                            "javascript:alert(1)", "http://[nope]/", NULL});
    bg_free(filter);
}

TEST(an_entry_covers_what_lies_under_it) {
    bg_filter *filter = filter_with((bg_options){.keys = "url"});
    assert_true(bg_describe(filter).fp_rate == 1e-6);
    add_text(filter, "evil.example");
    add_text(filter, "http://shared.example/bad/");
    add_text(filter, "http://shared.example/page?id=1");
    assert_true(has_text(filter, "https://www.evil.example/any/thing?at=all"));
    assert_true(has_text(filter, "https://shared.example/bad/file.exe"));
    assert_true(has_text(filter, "https://shared.example/page?id=1#top"));
    assert_false(has_text(filter, "https://shared.example/page?id=2"));
    assert_false(has_text(filter, "https://shared.example/"));
    bg_free(filter);
}

TEST(lists_give_their_urls) {
    const list_line lines[] = {
        {"http://1.2.3.4:8080/a,b c", "http://1.2.3.4:8080/a,b c", BG_OK},
        {"a.example/x # note", "a.example/x", BG_OK},
        {"# http://a.example/", "", BG_OK},
        {"||a.example^", "", BG_UNSUPPORTED},
        {"url", "", BG_BAD_KEY},
        {"404", "", BG_BAD_KEY},
        {"0.0.0.0 a.example", "", BG_BAD_KEY},
        {"\"1\",\"2024-01-01\",\"http://a.example/\"", "", BG_BAD_KEY},
        {0},
    };
    bg_filter *filter = filter_of("url");
    assert_lines_split(filter, lines);
    bg_free(filter);
}

/* Undoing one layer of escapes a pass would take hours here. */
TEST(long_urls_work_up_to_the_limit) {
    enum { LIMIT = 2 << 20 };
    char *url = calloc(LIMIT + 2, 1);
    for (char *end = stpcpy(url, "a.example/x%"); end < url + LIMIT;)
        end = stpcpy(end, "25");
    bg_filter *filter = filter_of("url");
    assert_string_equal(stored(filter, url), "a.example/x%25");
    memset(url + 10, 0xff, LIMIT - 10);
    add_text(filter, url);
    assert_true(has_text(filter, url));
    url[LIMIT] = 'x';
    assert_refused(filter, (const char *[]){url, NULL});
    bg_free(filter);
    free(url);
}

TEST(the_rate_holds_with_thirty_expressions) {
    bg_filter *filter =
        filter_with((bg_options){.keys = "url", .capacity = 20000, .fp_rate = 0.02});
    assert_int_equal(prepared(filter, text_key("a.b.c.d.e.f.n1/1/2/3/4/5?q"), true)->count, 30);
    add_numbered(filter, "a.b.c.d.e.f.m%zu/1/2/3/4/5?q", 20000);
    assert_int_equal(count_found(filter, "a.b.c.d.e.f.m%zu/1/2/3/4/5?q", 20000), 20000);
    assert_hits_within_rate(count_found(filter, "a.b.c.d.e.f.n%zu/1/2/3/4/5?q", 20000), 20000,
                            0.02);
    bg_free(filter);
}

RUN_TESTS(cmocka_unit_test(the_documented_urls_are_canonicalised),
          cmocka_unit_test(the_documented_urls_are_expanded),
          cmocka_unit_test(disguises_are_seen_through),
          cmocka_unit_test(an_entry_covers_what_lies_under_it),
          cmocka_unit_test(lists_give_their_urls), cmocka_unit_test(long_urls_work_up_to_the_limit),
          cmocka_unit_test(the_rate_holds_with_thirty_expressions))
