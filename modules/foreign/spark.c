/* Spark's util.sketch.BloomFilter: a version, k, in version 2 a seed, then an array of longs. */
#include "foreign/foreign.h"

#include <math.h>

enum { V1_HEADER_SIZE = 12, V2_HEADER_SIZE = 16 };

static uint32_t rotate(uint32_t value, unsigned by) { return value << by | value >> (32 - by); }

static uint32_t absorb(uint32_t state, uint32_t word) {
    return rotate(state ^ rotate(word * 0xcc9e2d51, 15) * 0x1b873593, 13) * 5 + 0xe6546b64;
}

/* MurmurHash3 x86_32, except that each byte of the tail is sign-extended into a block of its own.
 */
static uint32_t murmur(bg_key key, uint32_t state) {
    const uint8_t *bytes = key.data;
    size_t at = 0;
    for (; at + 4 <= key.size; at += 4)
        state = absorb(state, bg_load32(bytes + at));
    for (; at < key.size; at++)
        state = absorb(state, (uint32_t)(int8_t)bytes[at]);
    state ^= (uint32_t)key.size;
    state = (state ^ state >> 16) * 0x85ebca6b;
    state = (state ^ state >> 13) * 0xc2b2ae35;
    return state ^ state >> 16;
}

/* The second hash waits for the first, so two passes let the CPU work on several keys at once. */
static void hash(const bg_filter *filter, const bg_key *keys, size_t count, uint64_t *low,
                 uint64_t *high) {
    for (size_t i = 0; i < count; i++)
        low[i] = murmur(keys[i], (uint32_t)filter->seed);
    for (size_t i = 0; i < count; i++)
        high[i] = low[i] |= (uint64_t)murmur(keys[i], (uint32_t)low[i]) << 32;
}

/* Spark widens every integer to a long. */
static size_t integer_bytes(uint64_t value, size_t width, uint8_t bytes[8]) {
    bg_store64(bytes, width == 4 ? (uint64_t)(int32_t)value : value);
    return 8;
}

static void locate_v2(const bg_filter *filter, const bg_shape *shape, unsigned probe, uint64_t *low,
                      uint64_t *high, size_t count, uint64_t *bits) {
    (void)filter, (void)high;
    bg_divisor size = bg_divisor_of(shape->cells);
    for (size_t i = 0; i < count; i++) {
        int64_t start = (int64_t)(int32_t)low[i] * INT32_MAX;
        int64_t step = (int32_t)(low[i] >> 32);
        bits[i] = bg_remainder(bg_flip(start + (probe + 1) * step), size) ^ BG_SWAP_BYTES;
    }
}

static bg_status plan(bg_filter *filter, const bg_options *options);

#define SPARK_OPERATIONS                                                                           \
    .plan = plan, .hash = hash, .integer_bytes = integer_bytes, BG_FOREIGN_LOOKUPS,                \
    BG_FOREIGN_CHANGES

static const bg_foreign_kind v1 = {
    {.name = "spark-v1", SPARK_OPERATIONS}, bg_locate_int_pair, .is_narrow = true};
static const bg_foreign_kind v2 = {
    {.name = "spark-v2", SPARK_OPERATIONS}, locate_v2, .is_narrow = true};

static bg_status plan(bg_filter *filter, const bg_options *options) {
    bool is_v2 = filter->kind == &v2.kind;
    BG_TRY(bg_refuse_unrecorded(filter, is_v2));
    if (options->random_seed)
        filter->seed &= UINT32_MAX;
    if (filter->seed > UINT32_MAX)
        return bg_fail(BG_INVALID, "the seed of a spark filter must fit 32 bits");
    double bits = bg_textbook_bits(filter);
    if (!is_v2 && bits > INT32_MAX)
        return bg_fail(BG_INVALID, "spark-v1 reaches only 2^31 bits, so it would miss this rate: "
                                   "use the spark format, which Spark reads from 4.1 on");
    return bg_plan_longs(filter, bits, bits / (double)filter->capacity * M_LN2);
}

static bg_java_header parse(const bg_source *source) {
    uint8_t bytes[V2_HEADER_SIZE];
    bg_peek(source, bytes, sizeof bytes);
    uint32_t version = bg_load_big32(bytes);
    if (version != 1 && version != 2)
        return (bg_java_header){0};
    size_t size = version == 1 ? V1_HEADER_SIZE : V2_HEADER_SIZE;
    return (bg_java_header){size, bg_load_big32(bytes + 4), bg_load_big32(bytes + size - 4)};
}

static bg_likeness recognise(const bg_source *source) {
    return bg_java_likeness(source, parse(source));
}

/* The file records its version, so every name of the format reads both. */
static bg_status read_file(bg_filter *filter, const bg_source *source) {
    bg_java_header header = parse(source);
    filter->format = &bg_spark_format;
    BG_TRY(bg_read_longs(filter, source, header));
    filter->kind = header.size == V2_HEADER_SIZE ? &v2.kind : &v1.kind;
    filter->seed = header.size == V2_HEADER_SIZE ? bg_load_big32(source->bytes + 8) : 0;
    return BG_OK;
}

static void write_file(const bg_filter *filter, bg_sink *sink) {
    bool is_v2 = filter->kind == &v2.kind;
    uint8_t header[V2_HEADER_SIZE];
    bg_store_big32(header, is_v2 ? 2 : 1);
    bg_store_big32(header + 4, filter->tables[0].shape.probes);
    bg_store_big32(header + 8, filter->seed);
    bg_write_longs(filter, sink, header, is_v2 ? V2_HEADER_SIZE : V1_HEADER_SIZE);
}

#define SPARK_FILE .needs_keys = true, .read = read_file, .write = write_file

const bg_format bg_spark_format = {
    .name = "spark", .kind = &v2.kind, .recognise = recognise, SPARK_FILE};
const bg_format bg_spark_v1_format = {.name = "spark-v1", .kind = &v1.kind, SPARK_FILE};
const bg_format bg_spark_v2_format = {.name = "spark-v2", .kind = &v2.kind, SPARK_FILE};
