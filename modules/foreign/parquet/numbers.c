#include "foreign/parquet/numbers.h"

#include "keys/slice.h"

#include <stdio.h>
#include <stdlib.h>

static bool starts_with_digit(bg_key text) {
    return text.size > 0 && bg_is_digit(bg_byte(text, 0));
}

static int take_digit(bg_key *text) {
    int digit = bg_byte(*text, 0) - '0';
    *text = bg_from(*text, 1);
    return digit;
}

/* Returns whether it was a minus. */
static bool take_sign(bg_key *text) { return !bg_skip(text, "+") && bg_skip(text, "-"); }

/* ---- Numbers ---- */

enum { MAX_EXPONENT = 100000 };

static bool take_exponent(bg_key *text, int *exponent) {
    bool is_negative = take_sign(text), has_digit = starts_with_digit(*text);
    int size = 0;
    while (starts_with_digit(*text) && size < MAX_EXPONENT)
        size = size * 10 + take_digit(text);
    *exponent += is_negative ? -size : size;
    return has_digit;
}

bool bg_parse_decimal(bg_key text, bg_decimal *number) {
    if (text.size > BG_MAX_DIGITS)
        return false;
    number->is_negative = take_sign(&text);
    number->exponent = number->count = 0;
    bool has_digit = false;
    for (int after_point = 0; after_point <= 1; after_point++) {
        for (; starts_with_digit(text); has_digit = true) {
            int digit = take_digit(&text);
            number->digits[number->count] = (char)('0' + digit);
            number->count += number->count > 0 || digit > 0;
            number->exponent -= after_point;
        }
        if (after_point || !bg_skip(&text, "."))
            break;
    }
    for (; number->count > 0 && number->digits[number->count - 1] == '0'; number->count--)
        number->exponent++;
    return has_digit && (!bg_skip(&text, "e") || take_exponent(&text, &number->exponent)) &&
           text.size == 0;
}

bool bg_widen_decimal(const bg_decimal *number, uint8_t wide[BG_WIDE_BYTES]) {
    enum { MOST_DIGITS = 150 }; /* 10^150 is below 2^511 */
    int digits = number->count > 0 ? number->count + number->exponent : 0;
    if (digits < number->count || digits > MOST_DIGITS)
        return false;
    memset(wide, 0, BG_WIDE_BYTES);
    size_t used = 0;
    for (int i = 0; i < digits; i++) {
        unsigned carry = i < number->count ? number->digits[i] - '0' : 0;
        for (size_t at = 0; at < used || carry > 0; at++, carry >>= 8) {
            carry += wide[at] * 10U;
            wide[at] = (uint8_t)carry;
            used = bg_max(used, at + 1);
        }
    }
    for (unsigned at = 0, carry = 1; number->is_negative && at < BG_WIDE_BYTES; at++, carry >>= 8) {
        carry += (uint8_t)~wide[at];
        wide[at] = (uint8_t)carry;
    }
    return true;
}

bool bg_wide_fits(const uint8_t wide[BG_WIDE_BYTES], size_t size, bool is_unsigned) {
    uint8_t padding = !is_unsigned && wide[size - 1] >= 0x80 ? 0xff : 0;
    for (size_t at = size; at < BG_WIDE_BYTES; at++)
        if (wide[at] != padding)
            return false;
    return true;
}

/* The text has no point, which is all that a locale could change. */
void bg_round_decimal(const bg_decimal *number, double *as_double, float *as_float) {
    char text[BG_MAX_DIGITS + 16];
    snprintf(text, sizeof text, "%s0%.*se%d", number->is_negative ? "-" : "", number->count,
             number->digits, number->exponent);
    *as_double = strtod(text, NULL);
    *as_float = strtof(text, NULL);
}

/* ---- Times ---- */

static bool take_field(bg_key *text, int digits, int least, int most, int64_t *value) {
    for (*value = 0; digits > 0 && starts_with_digit(*text); digits--)
        *value = *value * 10 + take_digit(text);
    return digits == 0 && *value >= least && *value <= most;
}

static bool take_date(bg_key *text, int64_t *days) {
    static const int month_days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    enum { DAYS_TO_1970 = 719162 }; /* from the first day of year 1 */
    int64_t year, month, day;
    if (!take_field(text, 4, 1, 9999, &year) || !bg_skip(text, "-") ||
        !take_field(text, 2, 1, 12, &month) || !bg_skip(text, "-"))
        return false;
    bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (!take_field(text, 2, 1, month_days[month - 1] + (month == 2 && is_leap), &day))
        return false;
    year--;
    *days = year * 365 + year / 4 - year / 100 + year / 400 - DAYS_TO_1970;
    *days += (month > 2 && is_leap) + day - 1;
    for (int earlier = 1; earlier < 12; earlier++)
        *days += earlier < month ? month_days[earlier - 1] : 0;
    return true;
}

static bool take_fraction(bg_key *text, int64_t *nanoseconds) {
    bool valid = starts_with_digit(*text);
    for (int64_t worth = 100000000; starts_with_digit(*text); worth /= 10) {
        int digit = take_digit(text);
        valid &= worth > 0 || digit == 0;
        *nanoseconds += digit * worth;
    }
    return valid;
}

/* Z, +02, +0200 or +02:00, to the end of the text. */
static bool take_zone(bg_key text, bg_moment *moment) {
    moment->has_zone = text.size > 0;
    bg_skip(&text, " ");
    if (text.size == 0 || bg_equals(text, "z") || bg_equals(text, "utc"))
        return true;
    if (bg_find_any(text, "+-") > 0)
        return false;
    bool is_west = take_sign(&text);
    int64_t hours, minutes = 0;
    if (!take_field(&text, 2, 0, 23, &hours) ||
        ((bg_skip(&text, ":") || text.size > 0) && !take_field(&text, 2, 0, 59, &minutes)))
        return false;
    moment->seconds += (is_west ? 60 : -60) * (hours * 60 + minutes);
    return text.size == 0;
}

bool bg_parse_time(bg_key text, bg_moment *moment) {
    *moment = (bg_moment){0};
    int64_t hours, minutes, seconds = 0;
    if (!take_field(&text, 2, 0, 23, &hours) || !bg_skip(&text, ":") ||
        !take_field(&text, 2, 0, 59, &minutes))
        return false;
    if (bg_skip(&text, ":") &&
        (!take_field(&text, 2, 0, 59, &seconds) ||
         (bg_skip(&text, ".") && !take_fraction(&text, &moment->nanoseconds))))
        return false;
    moment->seconds = (hours * 60 + minutes) * 60 + seconds;
    return take_zone(text, moment);
}

bool bg_parse_timestamp(bg_key text, bg_moment *moment) {
    *moment = (bg_moment){0};
    int64_t days;
    if (!take_date(&text, &days) ||
        (text.size > 0 &&
         !((bg_skip(&text, "t") || bg_skip(&text, " ")) && bg_parse_time(text, moment))))
        return false;
    moment->seconds += days * 86400;
    return true;
}
