/* The entry points that libFuzzer calls, and the plumbing around them. */
#include "fuzz.h"

#include <sys/mman.h>
#include <unistd.h>

static const char *seed_folder;

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    (void)argc, (void)argv;
    seed_folder = getenv("FUZZ_SEED_FOLDER");
    if (seed_folder)
        make_seeds();
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    fuzz((bg_key){data, size});
    return 0;
}

void report_finding(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: this does not hold: %s\nThe library's last failure: %s\n", file, line,
            condition, bg_last_error()->message);
    abort();
}

uint8_t take_byte(bg_key *input) {
    if (input->size == 0)
        return 0;
    const uint8_t *first = input->data;
    *input = (bg_key){first + 1, input->size - 1};
    return *first;
}

/* It leaves no slack, so that the sanitizer sees any read past the end. */
void append(blob *to, bg_key more) {
    size_t size = to->size + more.size;
    uint8_t *data = realloc(to->data, size ? size : 1);
    require(data);
    if (more.size)
        memcpy(data + to->size, more.data, more.size);
    *to = (blob){data, size};
}

void add_seed(bg_key choices, bg_key bytes) {
    static unsigned count;
    char path[4096];
    snprintf(path, sizeof path, "%s/seed-%u", seed_folder, count++);
    FILE *file = fopen(path, "wb");
    require(file);
    fwrite(choices.data, 1, choices.size, file);
    fwrite(bytes.data, 1, bytes.size, file);
    require(fclose(file) == 0);
}

const char *path_holding(bg_key bytes) {
    static char path[32];
    static int file;
    if (!path[0]) {
        file = memfd_create("input", 0);
        snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    }
    require(ftruncate(file, 0) == 0);
    require(pwrite(file, bytes.data, bytes.size, 0) == (ssize_t)bytes.size);
    return path;
}
