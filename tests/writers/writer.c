/* `bloomgate add FILTER` and `bloomgate build -o FILTER -n 100000`, through the C interface. */
#include <bloomgate.h>

#include <stdio.h>
#include <string.h>

static bg_status write_keys(bool adds, const char *path, bg_filter **filter) {
    bg_status status =
        adds ? bg_edit(path, NULL, filter) : bg_create(&(bg_options){.capacity = 100000}, filter);
    for (char line[256]; status == BG_OK && fgets(line, sizeof line, stdin);)
        status = bg_add(*filter, line, strcspn(line, "\n"));
    return status == BG_OK ? bg_save(*filter, path) : status;
}

int main(int count, char **arguments) {
    bg_filter *filter = NULL;
    bg_status status = write_keys(strcmp(arguments[1], "add") == 0, arguments[count - 1], &filter);
    if (status != BG_OK)
        (void)fprintf(stderr, "%s\n", bg_last_error()->message);
    bg_free(filter);
    return status == BG_OK ? 0 : 2;
}
