#include "header.h"

#include "little_endian.h"

#define XXH_INLINE_ALL
#include <string.h>
#include <xxhash.h>

/* Offsets of little-endian fields, after the magic. */
enum { BODY_SIZE = 8, ITEMS = 16, DELETES = 24, BUCKET_SIZE = 32, ITERATIONS = 40 };
enum { TIME = 48, LEAD = 56, CHECKSUM = 64 };
enum { FIELD_BYTES = 8, MAX_DIGITS = 18 };
static const uint8_t MAGIC[FIELD_BYTES] = "bgfdump1";
static const uint8_t FILE_PREFIX[4] = "bgf:";

void write_header(header fields, uint8_t bytes[HEADER_BYTES]) {
    memcpy(bytes, MAGIC, sizeof MAGIC);
    put_number(bytes + BODY_SIZE, FIELD_BYTES, fields.body_size);
    put_number(bytes + ITEMS, FIELD_BYTES, fields.tallies.items);
    put_number(bytes + DELETES, FIELD_BYTES, fields.tallies.deletes);
    put_number(bytes + BUCKET_SIZE, FIELD_BYTES, fields.tallies.bucket_size);
    put_number(bytes + ITERATIONS, FIELD_BYTES, fields.tallies.max_iterations);
    put_number(bytes + TIME, FIELD_BYTES, (uint64_t)fields.clock.time);
    put_number(bytes + LEAD, FIELD_BYTES, (uint64_t)fields.clock.lead);
    put_number(bytes + CHECKSUM, FIELD_BYTES, XXH3_64bits(bytes, CHECKSUM));
}

static bool read_file_size(const uint8_t *text, size_t size, header *found) {
    if (size <= sizeof FILE_PREFIX || size > sizeof FILE_PREFIX + MAX_DIGITS ||
        memcmp(text, FILE_PREFIX, sizeof FILE_PREFIX) != 0)
        return false;
    *found = (header){.is_file = true};
    for (size_t i = sizeof FILE_PREFIX; i < size; i++) {
        if (text[i] < '0' || text[i] > '9')
            return false;
        found->body_size = found->body_size * 10 + (text[i] - '0');
    }
    return true;
}

bool read_header(bg_key bytes, header *found) {
    const uint8_t *at = bytes.data;
    if (bytes.size != HEADER_BYTES)
        return read_file_size(at, bytes.size, found);
    *found = (header){
        .body_size = get_number(at + BODY_SIZE, FIELD_BYTES),
        .tallies = {.items = get_number(at + ITEMS, FIELD_BYTES),
                    .deletes = get_number(at + DELETES, FIELD_BYTES),
                    .bucket_size = get_number(at + BUCKET_SIZE, FIELD_BYTES),
                    .max_iterations = get_number(at + ITERATIONS, FIELD_BYTES)},
        .clock = {.time = (long long)get_number(at + TIME, FIELD_BYTES),
                  .lead = (long long)get_number(at + LEAD, FIELD_BYTES)},
    };
    return memcmp(at, MAGIC, sizeof MAGIC) == 0 &&
           get_number(at + CHECKSUM, FIELD_BYTES) == XXH3_64bits(at, CHECKSUM);
}
