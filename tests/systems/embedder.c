/* A program that has copied the amalgamation: embedder KEY_TYPE FORMAT */
#include <bloomgate/inline.h>

#include <stdio.h>

int main(int count, char **words) {
    if (count != 3)
        return 2;
    bg_options options = {.capacity = 1000, .keys = words[1], .format = words[2]};
    bg_filter *filter;
    bg_inline fast;
    if (bg_create(&options, &filter) != BG_OK || bg_inline_of(filter, &fast) != BG_OK)
        return puts(bg_last_error()->message) < 0;
    bg_inline_add_u64(&fast, 1);
    bg_inline_add_u64(&fast, 2);
    printf("%s %s %s\n", bg_may_contain_u64(filter, 2) ? "maybe" : "no",
           bg_inline_may_contain_u64(&fast, 3) ? "maybe" : "no", bg_describe(filter).kernel);
    bg_free(filter);
    return 0;
}
