/* `int32`, `int64` and `hex`: text that spells a value. */
#include "keys/hex.h"
#include "keys/key_type.h"
#include "keys/scratch.h"
#include "keys/slice.h"

static bg_status parse_integer(bg_key text, unsigned width, uint64_t *value) {
    bool negative = bg_skip(&text, "-");
    if (!negative)
        bg_skip(&text, "+");
    if (text.size == 0 || !bg_only_digits(text))
        return bg_fail(BG_BAD_KEY, "not a decimal integer");

    uint64_t magnitude = 0;
    bool overflow = false;
    for (size_t i = 0; i < text.size; i++) {
        overflow |= __builtin_mul_overflow(magnitude, 10, &magnitude);
        overflow |= __builtin_add_overflow(magnitude, bg_byte(text, i) - '0', &magnitude);
    }
    /* The integer calls take unsigned values, so int64 does too. */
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
