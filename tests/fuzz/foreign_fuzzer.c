/* Other systems' formats. The input is three bytes of choices, then the file. If the choice of
 * format is BY_NAME, the file's name comes before it, up to a NUL. */
#include "fuzz.h"

#include <unistd.h>

enum { BY_NAME = 0xff };

/* Index 0 is our own format or the default key type, which here means naming none. */
static const char *name_at(const char *(*name)(size_t), size_t index) {
    size_t count = 1;
    while (name(count))
        count++;
    return index % count ? name(index % count) : NULL;
}

/* Cassandra's version is parsed from the name of its file. */
static void open_by_name(bg_key input) {
    char folder[] = P_tmpdir "/bloomgate-XXXXXX", path[128];
    size_t length = strnlen(input.data, input.size);
    if (length == input.size || memchr(input.data, '/', length) || !mkdtemp(folder))
        return;
    snprintf(path, sizeof path, "%s/%s", folder, (const char *)input.data);
    bg_key file = {(const char *)input.data + length + 1, input.size - length - 1};
    bg_filter *filter = NULL;
    bg_options options = {.keys = "bytes", .memory_limit = 1 << 20};
    if (symlink(path_holding(file), path) == 0) {
        (void)!bg_open(path, &options, &filter);
        unlink(path);
    }
    rmdir(folder);
    if (filter)
        exercise(filter);
    bg_free(filter);
}

void fuzz(bg_key input) {
    uint8_t format = take_byte(&input), keys = take_byte(&input), way = take_byte(&input);
    const char *type = name_at(bg_key_type_name, keys);
    bg_options options = {.format = name_at(bg_format_name, format),
                          .keys = type || keys ? type : "bytes"};
    if (format == BY_NAME)
        open_by_name(input);
    else
        load_and_exercise(input, options, way);
}

static void add_sample(const char *format, bg_key file) {
    uint8_t choices[3] = {0};
    add_seed((bg_key){choices, sizeof choices}, file);
    while (strcmp(bg_format_name(choices[0]), format) != 0)
        choices[0]++;
    add_seed((bg_key){choices, sizeof choices}, file);
    if (strstr(format, "cassandra")) {
        static const char newer[] = "\xff\0\0nb-1-big-Filter.db";
        static const char older[] = "\xff\0\0space-table-ka-1-Filter.db";
        add_seed((bg_key){newer, sizeof newer}, file);
        add_seed((bg_key){older, sizeof older}, file);
    }
}

void make_seeds(void) { each_foreign_sample(add_sample); }
