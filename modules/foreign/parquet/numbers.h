/* Numbers and times as people type them, read exactly and whatever the locale. */
#pragma once

#include <bloomgate.h>

enum { BG_MAX_DIGITS = 800 /* the exact form of any double has fewer */, BG_WIDE_BYTES = 64 };

/* digits times 10 to the exponent. The digits have no zero at either end, and zero has none. */
typedef struct bg_decimal {
    bool is_negative;
    int exponent, count;
    char digits[BG_MAX_DIGITS];
} bg_decimal;

bool bg_parse_decimal(bg_key text, bg_decimal *number);

/* In two's complement, little-endian. False if the number is not whole, or too large. */
bool bg_widen_decimal(const bg_decimal *number, uint8_t wide[BG_WIDE_BYTES]);

/* Whether the wide integer keeps its value in its first `size` bytes. */
bool bg_wide_fits(const uint8_t wide[BG_WIDE_BYTES], size_t size, bool is_unsigned);

/* Each is rounded once, from the digits. */
void bg_round_decimal(const bg_decimal *number, double *as_double, float *as_float);

typedef struct bg_moment {
    int64_t seconds; /* since 1970 or since midnight, with any zone's offset taken off */
    int64_t nanoseconds;
    bool has_zone;
} bg_moment;

/* ISO 8601: a date, which a time may follow after a "T" or a space; or a time alone. */
bool bg_parse_timestamp(bg_key text, bg_moment *moment);
bool bg_parse_time(bg_key text, bg_moment *moment);
