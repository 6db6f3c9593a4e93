/* The text that is the key of a UUID, a time or a decimal. Equal values get the same text, whatever
 * their unit or scale. Each call returns the end of what it wrote. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { MAX_TIME_SCALE = 18, MAX_DECIMAL_SCALE = 128 };
enum { UUID_TEXT_SIZE = 36, TIME_TEXT_SIZE = 56, DECIMAL_TEXT_SIZE = 84 + MAX_DECIMAL_SCALE };

uint8_t *spell_uuid(const uint8_t bytes[16], uint8_t *out);

/* 2024-01-31, from days since 1970. */
uint8_t *spell_date(int64_t days, uint8_t *out);

/* 2024-01-31 08:00:00.25, from units of 10**-scale seconds since 1970, with a Z after it for UTC.
 * Midnight in no zone is just its date, since NumPy and pandas hold dates that way. */
uint8_t *spell_time(int64_t ticks, int scale, bool is_utc, uint8_t *out);

/* -12.5, from a signed integer of 4, 8, 16 or 32 bytes that is the value times 10**scale. */
uint8_t *spell_decimal(const uint8_t *integer, size_t width, int scale, uint8_t *out);
