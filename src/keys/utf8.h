#pragma once

#include "keys/slice.h"

enum { BG_ILL_FORMED = -1 };

/* Takes one code point off the front of UTF-8 text. */
static inline int32_t bg_take_code_point(bg_key *text) {
    static const int32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    uint8_t lead = bg_byte(*text, 0);
    if (lead < 0x80) {
        *text = bg_from(*text, 1);
        return lead;
    }
    size_t size = lead >= 0xf0 ? 4 : 2 + (lead >= 0xe0);
    if (lead < 0xc0 || lead > 0xf4 || size > text->size)
        return BG_ILL_FORMED;
    int32_t point = lead & (0x7f >> size);
    for (size_t i = 1; i < size; i++) {
        if ((bg_byte(*text, i) & 0xc0) != 0x80)
            return BG_ILL_FORMED;
        point = point << 6 | (bg_byte(*text, i) & 0x3f);
    }
    *text = bg_from(*text, size);
    bool is_surrogate = point >= 0xd800 && point <= 0xdfff;
    return point < least[size] || point > 0x10ffff || is_surrogate ? BG_ILL_FORMED : point;
}
