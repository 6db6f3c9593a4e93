#include "escape.h"

#include <stdbool.h>
#include <stdint.h>

static bool is_control(uint32_t point) {
    return point < 0x20 || (point >= 0x7F && point <= 0x9F) ||
           (point >= 0x2028 && point <= 0x202E) || (point >= 0x2066 && point <= 0x2069);
}

/* The size of the character at `at`, or 0 if it must be escaped. */
static size_t printable_size(const unsigned char *at) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    if (*at >= 0x80 && (*at < 0xC0 || *at > 0xF4))
        return 0;
    size_t size = 1 + (*at >= 0xC0) + (*at >= 0xE0) + (*at >= 0xF0);
    uint32_t point = size == 1 ? *at : *at & (0x7FU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((at[i] & 0xC0) != 0x80)
            return 0;
        point = point << 6 | (at[i] & 0x3F);
    }
    bool valid = point >= least[size] && point <= 0x10FFFF && (point < 0xD800 || point > 0xDFFF);
    return valid && !is_control(point) ? size : 0;
}

void put_escaped(const char *text, FILE *stream) {
    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t plain = 0;
        for (size_t size; (size = printable_size(at + plain));)
            plain += size;
        (void)fwrite(at, 1, plain, stream);
        at += plain;
        if (*at)
            (void)fprintf(stream, "\\x%02X", *at++);
    }
}
