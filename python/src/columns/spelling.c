#include "spelling.h"

#include <string.h>

uint8_t *spell_uuid(const uint8_t bytes[16], uint8_t *out) {
    for (int i = 0; i < 16; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *out++ = '-';
        *out++ = (uint8_t) "0123456789abcdef"[bytes[i] >> 4];
        *out++ = (uint8_t) "0123456789abcdef"[bytes[i] & 15];
    }
    return out;
}

static uint8_t *put_digits(int64_t value, int count, uint8_t *out) {
    for (int i = count; i--; value /= 10)
        out[i] = (uint8_t)('0' + value % 10);
    return out + count;
}

static uint8_t *put_field(uint8_t separator, int64_t value, uint8_t *out) {
    *out = separator;
    return put_digits(value, 2, out + 1);
}

/* Leaves the quotient, rounded down, in *value, and returns the remainder. */
static int64_t divide(int64_t *value, int64_t divisor) {
    int64_t remainder = *value % divisor;
    *value = *value / divisor - (remainder < 0);
    return remainder < 0 ? remainder + divisor : remainder;
}

/* Years are counted from March of the year 0, so that a leap day is the last day of its year. */
uint8_t *spell_date(int64_t days, uint8_t *out) {
    enum { DAYS_TO_1970 = 719468, DAYS_IN_400_YEARS = 146097, DAYS_IN_4_YEARS = 1461 };
    int64_t century = 4 * (days + DAYS_TO_1970) + 3;
    int64_t year = divide(&century, DAYS_IN_400_YEARS) | 3;
    int64_t day = divide(&year, DAYS_IN_4_YEARS) / 4;
    int64_t month = (5 * day + 2) / 153; /* every five months from March have 153 days */
    day -= (153 * month + 2) / 5;
    year += 100 * century + (month >= 10);

    if (year < 0) {
        *out++ = '-';
        year = -year;
    }
    int digits = 4;
    for (int64_t rest = year / 10000; rest; rest /= 10)
        digits++;
    out = put_digits(year, digits, out);
    return put_field('-', day + 1, put_field('-', (month + 2) % 12 + 1, out));
}

uint8_t *spell_time(int64_t ticks, int scale, bool is_utc, uint8_t *out) {
    int64_t ticks_a_second = 1;
    for (int i = 0; i < scale; i++)
        ticks_a_second *= 10;
    int64_t fraction = divide(&ticks, ticks_a_second);
    int64_t second = divide(&ticks, 86400);
    out = spell_date(ticks, out);
    if (!second && !fraction && !is_utc)
        return out;
    out = put_field(' ', second / 3600, out);
    out = put_field(':', second / 60 % 60, out);
    out = put_field(':', second % 60, out);
    if (fraction) {
        *out = '.';
        for (out = put_digits(fraction, scale, out + 1); out[-1] == '0';)
            out--;
    }
    if (is_utc)
        *out++ = 'Z';
    return out;
}

/* Writes the digits of a little-endian magnitude so that they end at `end`, and returns their
 * start. Zero has none. */
static uint8_t *put_magnitude(uint32_t *words, size_t count, uint8_t *end) {
    enum { BILLION = 1000000000 };
    uint8_t *start = end;
    for (;;) {
        while (count && !words[count - 1])
            count--;
        if (!count)
            break;
        uint64_t rest = 0;
        for (size_t i = count; i--; rest %= BILLION) {
            rest = rest << 32 | words[i];
            words[i] = (uint32_t)(rest / BILLION);
        }
        start -= 9;
        put_digits((int64_t)rest, 9, start);
    }
    while (start < end && *start == '0')
        start++;
    return start;
}

uint8_t *spell_decimal(const uint8_t *integer, size_t width, int scale, uint8_t *out) {
    uint32_t words[8] = {0};
    memcpy(words, integer, width);
    size_t count = width / 4;
    if (words[count - 1] >> 31) {
        *out++ = '-';
        for (size_t i = 0, carry = 1; i < count; i++) {
            words[i] = ~words[i] + (uint32_t)carry;
            carry &= !words[i];
        }
    }
    uint8_t room[81], *end = room + sizeof room, *digit = put_magnitude(words, count, end);
    if (digit == end)
        scale = 0;
    for (; scale > 0 && end[-1] == '0'; scale--)
        end--;
    /* A place is a power of ten. There are zeros where the digits do not reach the point. */
    int top = (int)(end - digit) - 1 - scale;
    for (int place = top > 0 ? top : 0; place >= 0 || digit < end; place--) {
        if (place == -1)
            *out++ = '.';
        *out++ = place <= top && digit < end ? *digit++ : '0';
    }
    return out;
}
