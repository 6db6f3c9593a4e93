#include "escape.h"

#include "utf8.h"

static bool is_control(uint32_t point) {
    return point < 0x20 || (point >= 0x7F && point <= 0x9F) ||
           (point >= 0x2028 && point <= 0x202E) || (point >= 0x2066 && point <= 0x2069);
}

/* The size of the character at `at`, or 0 if it must be escaped. */
static size_t printable_size(const unsigned char *at) {
    uint32_t point;
    size_t size = utf8_decode(at, SIZE_MAX, &point);
    return is_control(point) ? 0 : size;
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
