/* `int32`, `int64` and `hex`: keys written as decimal or hex text, and hashed as their value. */
#include "keys/hex.h"
#include "keys/key_type.h"
#include "keys/scratch.h"
#include "keys/slice.h"

/* Parses eight decimal digits within one 64-bit word, by combining adjacent digits into numbers of
 * two, four and then eight digits. False if any byte is not a digit. */
static bool read_8_digits(bg_key text, uint64_t *value) {
    const uint64_t each_byte = UINT64_MAX / 255;
    uint64_t digits = bg_load64(text.data) ^ each_byte * '0';
    uint64_t pairs = (digits * 10 + (digits >> 8)) & UINT64_C(0x00ff00ff00ff00ff);
    uint64_t fours = (pairs * 100 + (pairs >> 16)) & UINT64_C(0x0000ffff0000ffff);
    *value = (uint32_t)(fours * 10000 + (fours >> 32));
    return ((digits | (digits + each_byte * 6)) & each_byte * 0xf0) == 0;
}

static bg_status parse_integer(bg_key text, unsigned width, uint64_t *value) {
    bool negative = bg_skip(&text, "-");
    if (!negative)
        bg_skip(&text, "+");

    uint64_t magnitude = 0;
    bool valid = text.size > 0, overflow = false;
    for (; text.size % 8; text = bg_from(text, 1)) {
        valid &= bg_is_digit(bg_byte(text, 0));
        magnitude = magnitude * 10 + bg_byte(text, 0) - '0';
    }
    for (uint64_t eight = 0; text.size > 0; text = bg_from(text, 8)) {
        valid &= read_8_digits(text, &eight);
        overflow |= magnitude > UINT64_MAX / 100000000;
        magnitude = magnitude * 100000000 + eight;
        overflow |= magnitude < eight;
    }
    if (!valid)
        return bg_fail(BG_BAD_KEY, "not a decimal integer");
    /* int64 also accepts values up to UINT64_MAX, because bg_add_u64 does. */
    uint64_t most = width == 4 ? INT32_MAX : UINT64_MAX;
    uint64_t most_negative = UINT64_C(1) << (8 * width - 1);
    if (overflow || magnitude > (negative ? most_negative : most))
        return bg_fail(BG_BAD_KEY, "the integer does not fit in %u bits", 8 * width);
    *value = negative ? 0 - magnitude : magnitude;
    return BG_OK;
}

static bg_status prepare_integer(const bg_filter *filter, bg_key key, bool for_lookup,
                                 bg_key_callback *found, void *context) {
    (void)for_lookup;
    uint64_t value = 0;
    BG_TRY(parse_integer(bg_trim(key), filter->key_type->integer_width, &value));
    found(context, (bg_key){&value, sizeof value});
    return BG_OK;
}

static bg_status prepare_hex(const bg_filter *filter, bg_key key, bool for_lookup,
                             bg_key_callback *found, void *context) {
    (void)for_lookup;
    key = bg_trim(key);
    bg_skip(&key, "0x");
    size_t size = key.size / 2;
    bg_scratch scratch;
    BG_TRY(bg_take_scratch(filter, size, &scratch));
    bool valid =
        key.size == 0 || (key.size % 2 == 0 && bg_decode_hex(key.data, size, scratch.bytes));
    if (valid)
        found(context, (bg_key){scratch.bytes, size});
    bg_drop_scratch(filter, &scratch);
    return valid ? BG_OK : bg_fail(BG_BAD_KEY, "not hex: expected pairs of the digits 0-9 and a-f");
}

const bg_key_type bg_int32_keys = {.name = "int32", .integer_width = 4, .prepare = prepare_integer};
const bg_key_type bg_int64_keys = {.name = "int64", .integer_width = 8, .prepare = prepare_integer};
const bg_key_type bg_hex_keys = {.name = "hex", .prepare = prepare_hex};
