/* Streams generated keys into a filter, saves it, reopens it and checks it.
 *
 *     stream_keys KIND KEYS RATE FILE
 *
 * Prints its figures as JSON. The peak is that of the build and the save. */
#include <bloomgate.h>

#include <err.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { BATCH = 1 << 22, PROBES = 100000000 };

static void must(bg_status status) {
    if (status != BG_OK)
        errx(1, "%s", bg_last_error()->message);
}

/* Adds the integers first..end-1, or else counts how many may be present. */
static uint64_t stream(bg_filter *filter, bool adding, uint64_t first, uint64_t end) {
    static uint64_t keys[BATCH];
    static bool answers[BATCH];
    uint64_t hits = 0;
    while (first < end) {
        size_t count = 0;
        while (count < BATCH && first < end)
            keys[count++] = first++;
        must(adding ? bg_add_many_u64(filter, keys, count)
                    : bg_may_contain_many_u64(filter, keys, count, answers));
        for (size_t i = 0; !adding && i < count; i++)
            hits += answers[i];
    }
    return hits;
}

static uint64_t digest_of(const bg_filter *filter) {
    static char piece[1 << 22];
    uint64_t digest = 0, end = bg_file_size(filter);
    for (uint64_t offset = 0; offset < end; offset += sizeof piece) {
        size_t size = end - offset < sizeof piece ? end - offset : sizeof piece;
        must(bg_export(filter, offset, piece, size));
        digest = XXH3_64bits_withSeed(piece, size, digest);
    }
    return digest;
}

static double seconds_on(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

/* The seconds since the last call. */
static double lap(void) {
    static double last;
    double before = last;
    last = seconds_on(CLOCK_MONOTONIC);
    return last - before;
}

/* Returns the digest of the filter as it was in memory. */
static uint64_t build(const bg_options *options, const char *path) {
    bg_filter *filter = NULL;
    lap();
    must(bg_create(options, &filter));
    stream(filter, true, 0, options->capacity);
    must(bg_finish(filter));
    printf("\"build_seconds\": %.1f, \"build_cpu_seconds\": %.1f, ", lap(),
           seconds_on(CLOCK_PROCESS_CPUTIME_ID));
    must(bg_save(filter, path));
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("\"save_seconds\": %.1f, \"peak_bytes\": %ld, ", lap(), usage.ru_maxrss * 1024);
    uint64_t digest = digest_of(filter);
    bg_free(filter);
    return digest;
}

static void check(const char *path, uint64_t keys, uint64_t digest) {
    bg_filter *filter = NULL;
    lap();
    must(bg_open(path, &(bg_options){.threads = BG_ALL_CORES}, &filter));
    printf("\"open_seconds\": %.1f, ", lap());
    printf("\"lost\": %" PRIu64 ", ", keys - stream(filter, false, 0, keys));
    printf("\"check_seconds\": %.1f, \"cpu_seconds\": %.1f, ", lap(),
           seconds_on(CLOCK_PROCESS_CPUTIME_ID));
    printf("\"probes\": %d, \"false_positives\": %" PRIu64 ", ", PROBES,
           stream(filter, false, keys, keys + PROBES));
    printf("\"identical\": %s", digest_of(filter) == digest ? "true" : "false");
    bg_free(filter);
}

int main(int argc, char **argv) {
    if (argc != 5)
        errx(2, "usage: stream_keys KIND KEYS RATE FILE");
    bg_options options = {.kind = argv[1],
                          .capacity = strtoull(argv[2], NULL, 10),
                          .fp_rate = strtod(argv[3], NULL),
                          .threads = BG_ALL_CORES};
    printf("{");
    check(argv[4], options.capacity, build(&options, argv[4]));
    printf("}\n");
    return 0;
}
