#include "foreign/redisbloom/redisbloom.h"

#include "foreign/foreign.h"

uint64_t bg_murmur2_64(bg_key key, uint64_t seed) {
    const uint64_t multiplier = UINT64_C(0xc6a4a7935bd1e995);
    const uint8_t *bytes = key.data;
    uint64_t state = seed ^ key.size * multiplier;
    size_t at = 0;
    for (; at + 8 <= key.size; at += 8) {
        uint64_t word = bg_load64(bytes + at) * multiplier;
        state = (state ^ (word ^ word >> 47) * multiplier) * multiplier;
    }
    if (at < key.size)
        state = (state ^ bg_load_short(bytes + at, key.size - at)) * multiplier;
    state = (state ^ state >> 47) * multiplier;
    return state ^ state >> 47;
}

bg_status bg_read_redis_header(const bg_filter *filter, const bg_source *source, size_t offset,
                               void *header, size_t size) {
    if (source->size < offset + size)
        return bg_expect_size(filter, source, offset + size);
    memcpy(header, source->bytes + offset, size);
    return BG_OK;
}

bg_status bg_read_redis_table(bg_filter *filter, const bg_source *source, uint64_t *offset,
                              bg_shape shape) {
    if (shape.size == 0 || shape.size > BG_MAX_BYTES)
        return bg_fail_field(filter, "length");
    uint64_t start = *offset;
    *offset += shape.size;
    if (source->size < *offset)
        return bg_expect_size(filter, source, *offset);
    filter->holds = BG_ANY_KEYS;
    return bg_borrow_table(filter, shape, source->bytes + start);
}

void bg_write_redis_tables(const bg_filter *filter, bg_sink *sink) {
    for (size_t i = 0; i < filter->table_count; i++)
        bg_sink_put(sink, filter->tables[i].data, filter->tables[i].shape.size);
}
