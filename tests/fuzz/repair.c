/* Without this, nearly every changed file would stop at a checksum. It follows docs/format.md. */
#include "fuzz.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { HEADER = 128, TABLE_COUNT = 104, SHAPES_CHECKSUM = 112, CHECKSUM = 120, SHAPE = 64 };
enum { MAX_TABLES = 64, MAX_TABLE_BYTES = 1 << 14 }; /* so a table has one checksum at most */

static uint64_t get(const blob *file, size_t offset) {
    uint64_t value;
    memcpy(&value, file->data + offset, sizeof value);
    return value;
}

static void set(blob *file, size_t offset, uint64_t value) {
    memcpy(file->data + offset, &value, sizeof value);
}

static void resize(blob *file, size_t size) {
    static const uint8_t zeros[MAX_TABLE_BYTES];
    file->size = size < file->size ? size : file->size;
    append(file, (bg_key){zeros, size - file->size});
}

static void repair_tables(blob *file, size_t tables) {
    uint64_t checksums[MAX_TABLES], seed = get(file, CHECKSUM);
    size_t end = HEADER + tables * SHAPE, count = 0;
    for (size_t i = 0; i < tables; i++) {
        uint64_t size = get(file, HEADER + i * SHAPE);
        if (size > MAX_TABLE_BYTES)
            return;
        if (file->size < end + size)
            resize(file, end + size);
        if (size > 0)
            checksums[count++] = XXH3_64bits_withSeed(file->data + end, size, ++seed);
        end += size;
    }
    resize(file, end);
    append(file, (bg_key){checksums, count * sizeof *checksums});
}

void repair_file(blob *file) {
    if (file->size < HEADER)
        return;
    uint64_t tables = get(file, TABLE_COUNT), checksum = 0;
    bool has_shapes = tables <= MAX_TABLES && file->size >= HEADER + tables * SHAPE;
    for (size_t i = 0; has_shapes && i < tables; i++)
        checksum = XXH3_64bits_withSeed(file->data + HEADER + i * SHAPE, SHAPE, checksum);
    set(file, SHAPES_CHECKSUM, checksum);
    set(file, CHECKSUM, XXH3_64bits(file->data, CHECKSUM));
    if (has_shapes)
        repair_tables(file, tables);
}
