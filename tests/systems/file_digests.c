/* Prints a digest of the file and of the answers for the same keys in many filters, of every kind
 * and on every kernel. Every system must print the same. */
#include <bloomgate.h>

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { KEYS = 2000, ASKED = 2 * KEYS, LONGEST = 300 };

static char texts[ASKED][LONGEST];
static bg_key keys[ASKED];

static void check(bg_status status) {
    if (status != BG_OK) {
        fprintf(stderr, "%s\n", bg_last_error()->message);
        exit(1);
    }
}

static uint64_t fnv1a(const void *bytes, size_t size) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001b3);
    return hash;
}

/* 0 if the kind does not take these options. */
static uint64_t digest_of(bg_options options) {
    static bool answers[ASKED];
    bg_filter *filter;
    if (bg_create(&options, &filter) != BG_OK)
        return 0;
    check(bg_add_many(filter, keys, KEYS / 2));
    for (size_t i = KEYS / 2; i < KEYS; i++)
        check(i % 2 ? bg_add(filter, keys[i].data, keys[i].size) : bg_add_u64(filter, i << 20));
    check(bg_finish(filter));
    check(bg_may_contain_many(filter, keys, ASKED, answers));
    size_t size = (size_t)bg_file_size(filter);
    void *file = malloc(size);
    check(bg_export(filter, 0, file, size));
    uint64_t digest = fnv1a(file, size) ^ fnv1a(answers, sizeof answers);
    free(file);
    bg_free(filter);
    return digest;
}

static void print_digests(bg_options options) {
    uint64_t digest = digest_of(options);
    for (size_t i = 1; (options.kernel = bg_kernel_name(i)); i++)
        if (digest_of(options) != digest)
            printf("%s differs: ", options.kernel);
    printf("%s %" PRIu64 " %.6f %.1f %" PRIu64 " %016" PRIx64 "\n", options.kind, options.capacity,
           options.fp_rate * 1e6, options.bits_per_key, options.memory, digest);
}

int main(void) {
    static const double rates[] = {0.3, 0.1, 0.02, 0.01, 1e-3, 1e-4, 1e-6, 1e-8, 1e-12};
    for (size_t i = 0; i < ASKED; i++) { /* lengths run through every case of the hash */
        memset(texts[i], 'k', LONGEST);
        keys[i] = (bg_key){texts[i], (size_t)sprintf(texts[i], "%zu", i) + i % (LONGEST - 8)};
    }
    const char *kind;
    for (size_t k = 0; (kind = bg_kind_name(k)); k++) {
        for (size_t r = 0; r < sizeof rates / sizeof *rates; r++) {
            uint64_t capacity = KEYS + 777 * r;
            print_digests((bg_options){capacity, rates[r], .kind = kind, .seed = r});
            print_digests((bg_options){capacity, .bits_per_key = 9.5 + 3.0 * r, .kind = kind});
            print_digests((bg_options){.fp_rate = rates[r], .memory = 50000, .kind = kind});
        }
    }
    return 0;
}
