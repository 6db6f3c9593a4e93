#include "blocklists/words.h"

#include "keys/utf8.h"

static size_t wide_space_size(bg_key text) {
    bg_key rest = text;
    int32_t point = bg_take_code_point(&rest);
    bool is_space = point == 0x85 || point == 0xa0 || point == 0x1680 ||
                    (point >= 0x2000 && point <= 0x200b) || point == 0x2028 || point == 0x2029 ||
                    point == 0x202f || point == 0x205f || point == 0x3000 || point == 0xfeff;
    return is_space ? text.size - rest.size : 0;
}

/* The size of the space that opens the text, or 0. */
BG_INLINE size_t space_size(bg_key text) {
    uint8_t lead = bg_byte(text, 0);
    bool may_be_wide = lead == 0xc2 || (lead >= 0xe1 && lead <= 0xe3) || lead == 0xef;
    return may_be_wide ? wide_space_size(text) : bg_is_space(lead);
}

static size_t last_space_size(bg_key text) {
    uint8_t last = bg_byte(text, text.size - 1);
    for (size_t size = 2; last >= 0x80 && size <= bg_min(3, text.size); size++)
        if (space_size(bg_from(text, text.size - size)) == size)
            return size;
    return bg_is_space(last);
}

bg_key bg_trim_unicode(bg_key text) {
    for (size_t size; text.size > 0 && (size = last_space_size(text));)
        text.size -= size;
    for (size_t size; text.size > 0 && (size = space_size(text));)
        text = bg_from(text, size);
    return text;
}

/* Whether any of eight bytes is below '!' or outside ASCII. */
static bool may_have_space(uint64_t bytes) {
    const uint64_t each_byte = UINT64_MAX / 255;
    return ((bytes - each_byte * '!') | bytes) & each_byte * 0x80;
}

/* A space of no width divides nothing: within a name, browsers pass over it. */
BG_INLINE bool divides_words(bg_key text) {
    return space_size(text) > 0 && !bg_starts_with(text, "\xe2\x80\x8b") &&
           !bg_starts_with(text, "\xef\xbb\xbf");
}

bg_key bg_take_word(bg_key *text) {
    size_t size = 0;
    while (size + 8 <= text->size && !may_have_space(bg_load64(bg_from(*text, size).data)))
        size += 8;
    while (size < text->size && !divides_words(bg_from(*text, size)))
        size++;
    bg_key word = bg_before(*text, size);
    *text = bg_trim_unicode(bg_from(*text, size));
    return word;
}

bool bg_is_one_of(bg_key text, const char *words) {
    for (size_t size; *words; words += size + (words[size] == ' ')) {
        size_t same = 0;
        for (size = 0; words[size] && words[size] != ' '; size++)
            same += size < text.size && bg_lower(bg_byte(text, size)) == (uint8_t)words[size];
        if (same == size && size == text.size)
            return true;
    }
    return false;
}
