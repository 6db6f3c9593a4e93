#include "api/stamp.h"

#include "kernels/kernel.h"

static uint64_t chain(uint64_t hash, const void *bytes, size_t size) {
    return bg_fastest_kernel()->checksum(bytes, size, hash);
}

/* Inodes are used again and clocks are coarse, so the file's two ends count too. In our format they
 * hold the header and the checksums. */
uint64_t bg_file_version(const bg_file *file) {
    bg_file_facts facts;
    if (!bg_os_file_facts(file, &facts))
        return 0;
    uint64_t numbers[] = {facts.device, facts.inode, facts.size, facts.written};
    uint64_t hash = chain(0, numbers, sizeof numbers);

    uint8_t bytes[4096];
    size_t size = (size_t)bg_min(facts.size, sizeof bytes);
    for (int end = 0; end < 2; end++) {
        if (!bg_os_read(file, end ? facts.size - size : 0, bytes, size))
            return 0;
        hash = chain(hash, bytes, size);
    }
    return hash | 1;
}

static uint64_t hash_real_path(const char *path) {
    char real[BG_MAX_PATH];
    const char *name = bg_os_real_path(path, real) ? real : path;
    return chain(0, name, strlen(name));
}

bg_file_stamp bg_stamp_file(const bg_file *file, const char *path) {
    return (bg_file_stamp){.name = chain(hash_real_path("."), path, strlen(path)),
                           .target = hash_real_path(path),
                           .version = bg_file_version(file)};
}
