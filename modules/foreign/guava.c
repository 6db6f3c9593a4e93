/* Guava's BloomFilter.writeTo: a strategy byte, k in a byte, then an array of longs. */
#include "foreign/foreign.h"
#include "foreign/murmur3.h"

#include <math.h>

enum { MITZ_32, MITZ_64, HEADER_SIZE = 6 };

static void hash(const bg_filter *filter, const bg_key *keys, size_t count, uint64_t *low,
                 uint64_t *high) {
    (void)filter;
    bg_murmur3_many(keys, count, false, low, high);
}

static void locate_64(const bg_filter *filter, const bg_shape *shape, unsigned probe, uint64_t *low,
                      uint64_t *high, size_t count, uint64_t *bits) {
    (void)filter;
    bg_divisor size = bg_divisor_of(shape->cells);
    for (size_t i = 0; i < count; i++)
        bits[i] = bg_remainder((low[i] + probe * high[i]) & INT64_MAX, size) ^ BG_SWAP_BYTES;
}

static bg_status plan(bg_filter *filter, const bg_options *options) {
    (void)options;
    BG_TRY(bg_refuse_unrecorded(filter, false));
    return bg_plan_longs(filter, bg_textbook_bits(filter), -log(bg_key_rate(filter)) / M_LN2);
}

static const bg_foreign_kind strategies[] = {
    [MITZ_32] = {{.name = "guava-mitz32",
                  .loaded_only = true,
                  .hash = hash,
                  BG_FOREIGN_LOOKUPS,
                  BG_FOREIGN_CHANGES},
                 bg_locate_int_pair,
                 .is_narrow = true},
    [MITZ_64] =
        {{.name = "guava", .plan = plan, .hash = hash, BG_FOREIGN_LOOKUPS, BG_FOREIGN_CHANGES},
         locate_64},
};

static bg_java_header parse(const bg_source *source) {
    uint8_t bytes[HEADER_SIZE];
    bg_peek(source, bytes, sizeof bytes);
    return (bg_java_header){bytes[0] <= MITZ_64 ? HEADER_SIZE : 0, bytes[1],
                            bg_load_big32(bytes + 2)};
}

static bg_likeness recognise(const bg_source *source) {
    return bg_java_likeness(source, parse(source));
}

static bg_status read_file(bg_filter *filter, const bg_source *source) {
    BG_TRY(bg_read_longs(filter, source, parse(source)));
    filter->kind = &strategies[source->bytes[0]].kind;
    return BG_OK;
}

static void write_file(const bg_filter *filter, bg_sink *sink) {
    uint8_t header[HEADER_SIZE] = {filter->kind == &strategies[MITZ_64].kind ? MITZ_64 : MITZ_32,
                                   (uint8_t)filter->tables[0].shape.probes};
    bg_write_longs(filter, sink, header, sizeof header);
}

const bg_format bg_guava_format = {.name = "guava",
                                   .kind = &strategies[MITZ_64].kind,
                                   .needs_keys = true,
                                   .recognise = recognise,
                                   .read = read_file,
                                   .write = write_file};
