#include "keys/compound.h"

#include "keys/scratch.h"
#include "keys/slice.h"

enum { MORE = 0x80, DIGIT_BITS = 7 };

/* Like snprintf, it counts the bytes that do not fit. */
typedef struct key_writer {
    uint8_t *bytes;
    size_t capacity, size;
} key_writer;

static void write_bytes(key_writer *out, bg_key bytes) {
    if (bytes.size > 0 && out->size <= out->capacity && bytes.size <= out->capacity - out->size)
        memcpy(out->bytes + out->size, bytes.data, bytes.size);
    out->size = bytes.size > SIZE_MAX - out->size ? SIZE_MAX : out->size + bytes.size;
}

static void write_part(void *out, bg_key part) {
    size_t rest = part.size;
    for (; rest >= MORE; rest >>= DIGIT_BITS)
        write_bytes(out, (bg_key){&(uint8_t){(uint8_t)(rest | MORE)}, 1});
    write_bytes(out, (bg_key){&(uint8_t){(uint8_t)rest}, 1});
    write_bytes(out, part);
}

static key_writer start_compound(void *bytes, size_t capacity) {
    key_writer out = {bytes, capacity, 0};
    write_bytes(&out, (bg_key){BG_COMPOUND_MARKER, BG_COMPOUND_MARKER_SIZE});
    return out;
}

size_t bg_join_key(const bg_key *parts, size_t count, void *key, size_t capacity) {
    key_writer out = count > 1 ? start_compound(key, capacity) : (key_writer){key, capacity, 0};
    if (count == 1)
        write_bytes(&out, parts[0]);
    for (size_t i = 0; count > 1 && i < count; i++)
        write_part(&out, parts[i]);
    return out.size;
}

/* Takes a part off the front. Only the shortest spelling of a size is valid, so that each list of
 * parts has just one key. */
static bool read_part(bg_key *rest, bg_key *part) {
    uint64_t size = 0;
    for (size_t at = 0; at < rest->size && at < 64 / DIGIT_BITS; at++) {
        uint8_t digit = bg_byte(*rest, at);
        size |= (uint64_t)(digit & ~MORE) << (DIGIT_BITS * at);
        if (digit & MORE)
            continue;
        if ((digit == 0 && at > 0) || size >= rest->size - at)
            return false;
        *part = bg_before(bg_from(*rest, at + 1), (size_t)size);
        *rest = bg_from(*rest, at + 1 + part->size);
        return true;
    }
    return false;
}

size_t bg_split_key(bg_key key, bg_key *parts, size_t capacity) {
    size_t count = 0;
    bg_key rest = key, part;
    if (key.size > BG_COMPOUND_MARKER_SIZE &&
        memcmp(key.data, BG_COMPOUND_MARKER, BG_COMPOUND_MARKER_SIZE) == 0)
        for (rest = bg_from(key, BG_COMPOUND_MARKER_SIZE); read_part(&rest, &part); count++)
            if (count < capacity)
                parts[count] = part;
    if (count > 1 && rest.size == 0)
        return count;
    if (capacity > 0)
        parts[0] = key;
    return 1;
}

static bg_status prepare_parts(const bg_filter *filter, bg_key key, key_writer *out) {
    bg_key rest = bg_from(key, BG_COMPOUND_MARKER_SIZE), part;
    while (read_part(&rest, &part)) {
        if (bg_trim(part).size > 0 || filter->key_type == &bg_utf16_keys)
            BG_TRY(filter->key_type->prepare(filter, part, false, write_part, out));
        else
            write_part(out, bg_before(part, 0)); /* a missing value fits every type */
    }
    return BG_OK;
}

bg_status bg_prepare_compound(const bg_filter *filter, bg_key key, bg_key_callback *found,
                              void *context) {
    bg_scratch scratch;
    key_writer out = start_compound(scratch.small, sizeof scratch.small);
    BG_TRY(prepare_parts(filter, key, &out));
    BG_TRY(bg_take_scratch(filter, out.size, &scratch));
    bg_status status = BG_OK;
    if (out.size > out.capacity) {
        out = start_compound(scratch.bytes, out.size);
        status = prepare_parts(filter, key, &out);
    }
    if (status == BG_OK)
        found(context, (bg_key){out.bytes, out.size});
    bg_drop_scratch(filter, &scratch);
    return status;
}
