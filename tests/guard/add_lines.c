/* add_lines FILTER [KIND CAPACITY]: adds the lines of standard input one at a time, under the
 * capacity guard, to a new filter or else to the file. Saves it, and exits with 3 if it is past its
 * capacity. */
#include <bloomgate.h>

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_over(bg_status status) {
    if (status != BG_OK && status != BG_OVER_CAPACITY)
        errx(2, "%s", bg_last_error()->message);
    return status == BG_OVER_CAPACITY;
}

int main(int argc, char **argv) {
    bg_options options = {.guard_capacity = true};
    if (argc == 4) {
        options.kind = argv[2];
        options.capacity = strtoull(argv[3], NULL, 10);
    }
    bg_filter *filter = NULL;
    is_over(argc == 4 ? bg_create(&options, &filter) : bg_open(argv[1], &options, &filter));
    unsigned reports = 0;
    for (char line[64]; fgets(line, sizeof line, stdin);)
        reports += is_over(bg_add(filter, line, strcspn(line, "\n")));
    bool over = is_over(bg_check_capacity(filter));
    if (reports > 1 || (reports && !over))
        errx(2, "the guard reported %u times, and the last check says %d", reports, over);
    is_over(bg_save(filter, argv[1]));
    bg_free(filter);
    return over ? 3 : 0;
}
