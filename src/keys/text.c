/* `text` keys are trimmed and lower-cased. `utf16` keys are converted from UTF-8 to UTF-16LE. */
#include "keys/key_type.h"
#include "keys/scratch.h"
#include "keys/utf8.h"

static bg_status prepare_text(const bg_filter *filter, bg_key key, bool for_lookup,
                              bg_key_callback *found, void *context) {
    (void)for_lookup;
    key = bg_trim(key);
    bg_scratch scratch;
    BG_TRY(bg_take_scratch(filter, key.size, &scratch));
    uint8_t *lowered = scratch.bytes;
    for (size_t i = 0; i < key.size; i++)
        lowered[i] = bg_lower(bg_byte(key, i));
    found(context, (bg_key){lowered, key.size});
    bg_drop_scratch(filter, &scratch);
    return BG_OK;
}

static uint8_t *put_unit(uint8_t *out, int32_t unit) {
    out[0] = (uint8_t)unit;
    out[1] = (uint8_t)(unit >> 8);
    return out + 2;
}

/* Returns the end of the output, or NULL if the text is not valid UTF-8. */
static uint8_t *to_utf16(bg_key text, uint8_t *restrict out) {
    if (bg_is_ascii(text)) {
        for (size_t i = 0; i < text.size; i++)
            out = put_unit(out, bg_byte(text, i));
        return out;
    }
    while (text.size > 0) {
        int32_t point = bg_take_code_point(&text);
        if (point == BG_ILL_FORMED)
            return NULL;
        if (point >= 0x10000) {
            out = put_unit(out, 0xd800 | (point - 0x10000) >> 10);
            point = 0xdc00 | (point & 0x3ff);
        }
        out = put_unit(out, point);
    }
    return out;
}

static bg_status prepare_utf16(const bg_filter *filter, bg_key key, bool for_lookup,
                               bg_key_callback *found, void *context) {
    (void)for_lookup;
    bg_scratch scratch;
    BG_TRY(bg_take_scratch(filter, key.size > SIZE_MAX / 2 ? SIZE_MAX : 2 * key.size, &scratch));
    const uint8_t *end = to_utf16(key, scratch.bytes);
    if (end)
        found(context, (bg_key){scratch.bytes, (size_t)(end - scratch.bytes)});
    bg_drop_scratch(filter, &scratch);
    return end ? BG_OK : bg_fail(BG_BAD_KEY, "not valid UTF-8");
}

const bg_key_type bg_text_keys = {.name = "text", .folds_text = true, .prepare = prepare_text};
const bg_key_type bg_utf16_keys = {.name = "utf16", .prepare = prepare_utf16};
