#include "persistence/header.h"

#define XXH_INLINE_ALL
#include <string.h>
#include <xxhash.h>

/* Offsets of little-endian fields, after the magic. */
enum { BODY_SIZE = 8, ITEMS = 16, DELETES = 24, BUCKET_SIZE = 32, ITERATIONS = 40 };
enum { TIME = 48, LEAD = 56, CHECKSUM = 64 };
enum { FIELD_BYTES = 8, MAX_DIGITS = 18 };
static const uint8_t MAGIC[FIELD_BYTES] = "bgfdump1";
static const uint8_t FILE_PREFIX[4] = "bgf:";

static uint64_t get_field(const uint8_t *bytes) {
    uint64_t number = 0;
    for (size_t i = 0; i < FIELD_BYTES; i++)
        number |= (uint64_t)bytes[i] << 8 * i;
    return number;
}

static void put_field(uint8_t *bytes, uint64_t number) {
    for (size_t i = 0; i < FIELD_BYTES; i++)
        bytes[i] = (uint8_t)(number >> 8 * i);
}

void write_header(header fields, uint8_t bytes[HEADER_BYTES]) {
    memcpy(bytes, MAGIC, sizeof MAGIC);
    put_field(bytes + BODY_SIZE, fields.body_size);
    put_field(bytes + ITEMS, fields.counters.items);
    put_field(bytes + DELETES, fields.counters.deletes);
    put_field(bytes + BUCKET_SIZE, fields.counters.bucket_size);
    put_field(bytes + ITERATIONS, fields.counters.max_iterations);
    put_field(bytes + TIME, (uint64_t)fields.clock.time);
    put_field(bytes + LEAD, (uint64_t)fields.clock.lead);
    put_field(bytes + CHECKSUM, XXH3_64bits(bytes, CHECKSUM));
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
        .body_size = get_field(at + BODY_SIZE),
        .counters = {.items = get_field(at + ITEMS),
                     .deletes = get_field(at + DELETES),
                     .bucket_size = (uint16_t)get_field(at + BUCKET_SIZE),
                     .max_iterations = (uint16_t)get_field(at + ITERATIONS)},
        .clock = {.time = (long long)get_field(at + TIME), .lead = (long long)get_field(at + LEAD)},
    };
    return memcmp(at, MAGIC, sizeof MAGIC) == 0 &&
           get_field(at + CHECKSUM) == XXH3_64bits(at, CHECKSUM);
}
