/* Puts every other word of a list into a filter, then asks the filter about all of them.
 *
 *     demo WORD_LIST      distinct words, one a line
 */
#include <bloomgate.h>

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* One pass takes about a millisecond, which is too short to time. */
enum { ROUNDS = 100 };

typedef struct words {
    bg_key *keys;
    size_t count;
} words;

static void must(bg_status status) {
    if (status != BG_OK)
        errx(1, "%s", bg_last_error()->message);
}

static void *allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory)
        err(1, "calloc");
    return memory;
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static char *read_text(const char *path) {
    FILE *file = fopen(path, "r");
    char *text = NULL;
    size_t room = 0;
    if (!file)
        err(1, "%s", path);
    if (getdelim(&text, &room, '\0', file) < 0)
        errx(1, "%s has no words to read", path);
    fclose(file);
    return text;
}

/* Deals the lines out in turn, so that each half is full of words that look like the other's. */
static void deal(char *text, words halves[2]) {
    size_t most = strlen(text) / 4 + 1, dealt = 0;
    for (int half = 0; half < 2; half++)
        halves[half] = (words){.keys = allocate(most, sizeof(bg_key))};
    for (char *word = strtok(text, "\r\n"); word; word = strtok(NULL, "\r\n")) {
        words *half = &halves[dealt++ % 2];
        half->keys[half->count++] = (bg_key){word, strlen(word)};
    }
    if (dealt < 2)
        errx(1, "the list needs at least two words");
}

static size_t count_maybes(const bg_filter *filter, words asked) {
    bool *answers = allocate(asked.count, sizeof *answers);
    must(bg_may_contain_many(filter, asked.keys, asked.count, answers));
    size_t maybes = 0;
    for (size_t i = 0; i < asked.count; i++)
        maybes += answers[i];
    free(answers);
    return maybes;
}

static double millions_a_second(words each_round, double start) {
    return ROUNDS * (double)each_round.count / (seconds() - start) / 1e6;
}

int main(int argc, char **argv) {
    if (argc != 2)
        errx(2, "give a word list, such as /usr/share/dict/words");
    char *text = read_text(argv[1]);
    words halves[2];
    deal(text, halves);
    words members = halves[0], strangers = halves[1];

    bg_filter *filter;
    must(bg_create(&(bg_options){.capacity = members.count, .fp_rate = 0.01}, &filter));
    double start = seconds();
    for (int round = 0; round < ROUNDS; round++) {
        must(bg_clear(filter));
        must(bg_add_many(filter, members.keys, members.count));
    }
    double adds = millions_a_second(members, start);

    size_t found = count_maybes(filter, members), mistaken = 0;
    start = seconds();
    for (int round = 0; round < ROUNDS; round++)
        mistaken = count_maybes(filter, strangers);
    double lookups = millions_a_second(strangers, start);

    bg_info info = bg_describe(filter);
    printf("\nA %s filter of every other word in %s\n\n", info.kind, argv[1]);
    printf("  size         %.0f KiB, %.1f bits a word\n", (double)info.bytes / 1024,
           8 * (double)info.bytes / (double)members.count);
    printf("  members      %zu of %zu found\n", found, members.count);
    printf("  non-members  %zu of %zu taken for a \"maybe\"\n", mistaken, strangers.count);
    printf("  rate         %.2f%% measured, %g%% asked for\n",
           100 * (double)mistaken / (double)strangers.count, 100 * info.fp_rate);
    printf("  add          %.0f million keys a second, on one core\n", adds);
    printf("  look up      %.0f million keys a second, on one core\n", lookups);
    printf("  kernel       %s\n", info.kernel);

    bg_free(filter);
    free(members.keys);
    free(strangers.keys);
    free(text);
    return found != members.count;
}
