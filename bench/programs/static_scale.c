/* Streams generated keys into a `static` filter at 1%, saves it, reopens it and checks it.
 *
 *     static_scale KEYS FILE
 *
 * Prints JSON: the seconds and peak memory of the build, the size, the keys lost and the rate. */
#include <bloomgate.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

enum { BATCH = 1 << 18, PROBES = 20000000 };

static void must(bg_status status) {
    if (status == BG_OK)
        return;
    (void)fprintf(stderr, "static_scale: %s\n", bg_last_error()->message);
    exit(1);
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

static double seconds_on(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    if (argc != 3) {
        (void)fprintf(stderr, "usage: static_scale KEYS FILE\n");
        return 2;
    }
    uint64_t keys = strtoull(argv[1], NULL, 10);
    bg_filter *filter = NULL;
    double start = seconds_on(CLOCK_MONOTONIC);
    must(bg_create(&(bg_options){.kind = "static", .threads = BG_ALL_CORES}, &filter));
    stream(filter, true, 0, keys);
    must(bg_finish(filter));
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("{\"seconds\": %.1f, \"cpu_seconds\": %.1f, \"peak_bytes\": %ld, ",
           seconds_on(CLOCK_MONOTONIC) - start, seconds_on(CLOCK_PROCESS_CPUTIME_ID),
           usage.ru_maxrss * 1024);
    must(bg_save(filter, argv[2]));
    bg_free(filter);

    must(bg_open(argv[2], &(bg_options){.threads = BG_ALL_CORES}, &filter));
    uint64_t bytes = bg_describe(filter).bytes;
    printf("\"bytes\": %" PRIu64 ", \"bits_per_key\": %.3f, \"lost\": %" PRIu64 ", \"rate\": %g}\n",
           bytes, 8 * (double)bytes / (double)keys, keys - stream(filter, false, 0, keys),
           (double)stream(filter, false, keys, keys + PROBES) / PROBES);
    bg_free(filter);
    return 0;
}
