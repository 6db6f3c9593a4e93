/* A user's program, in C that is also C++. It adds a key of the type named, saves the filter,
 * reopens it, and prints the answers for that key and for another.
 *
 *     outside KEY_TYPE KEY OTHER_KEY
 */
#include <bloomgate.h>

#include <stdio.h>
#include <string.h>

static const char *answer(const bg_filter *filter, const char *key) {
    return bg_may_contain(filter, key, strlen(key)) ? "maybe" : "no";
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    static bg_options options;
    options.capacity = 1000;
    options.keys = argv[1];
    bg_filter *built = NULL, *opened = NULL;
    bool failed = bg_create(&options, &built) || bg_add(built, argv[2], strlen(argv[2])) ||
                  bg_save(built, "outside.bgf") || bg_open("outside.bgf", NULL, &opened);
    if (failed)
        printf("%s\n", bg_last_error()->message);
    else
        printf("%s %s\n", answer(opened, argv[2]), answer(opened, argv[3]));
    bg_free(built);
    bg_free(opened);
    return 0;
}
