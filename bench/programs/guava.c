/* What GuavaBench.java times, with the same arguments and output: guava MEMBERS PROBES RATE FILTER
 */
#include "timing.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct lines {
    bg_key *keys;
    size_t count;
} lines;

static void require(bool condition, const char *message) {
    if (!condition) {
        (void)fprintf(stderr, "%s\n", message);
        exit(EXIT_FAILURE);
    }
}

static void must(bg_status status) { require(status == BG_OK, bg_last_error()->message); }

static double nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static lines read_lines(const char *path) {
    int file = open(path, O_RDONLY);
    size_t size = (size_t)lseek(file, 0, SEEK_END);
    const char *text = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
    lines found = {calloc(size / 2, sizeof(bg_key)), 0};
    require(text != MAP_FAILED && found.keys, "cannot read the keys");
    for (const char *at = text, *end; (end = memchr(at, '\n', text + size - at)); at = end + 1)
        found.keys[found.count++] = (bg_key){at, end - at};
    return found;
}

int main(int count, char **arguments) {
    require(count == 5, "usage: guava MEMBERS PROBES RATE FILTER");
    lines members = read_lines(arguments[1]), probes = read_lines(arguments[2]);
    bool *answers = malloc(probes.count + 1);
    bg_options options = {.format = "guava",
                          .keys = "bytes",
                          .capacity = members.count,
                          .fp_rate = strtod(arguments[3], NULL)};
    bg_filter *filter = NULL;
    size_t found = 0;

    double start = nanoseconds();
    must(bg_create(&options, &filter));
    must(bg_add_many(filter, members.keys, members.count));
    double added = nanoseconds();
    must(bg_may_contain_many(filter, probes.keys, probes.count, answers));
    for (size_t i = 0; i < probes.count; i++)
        found += answers[i];
    double end = nanoseconds();

    printf("%f %f %zu\n", (added - start) / (double)members.count,
           (end - added) / (double)probes.count, found);
    must(bg_save(filter, arguments[4]));
    bg_free(filter);
    free(answers);
    free(members.keys);
    free(probes.keys);
}
