/* The parsers of option values, which read numbers as people write them. */
#include "options.h"

#include "terminal/report.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { MAX_NUMBER_LENGTH = 64 };

typedef struct unit {
    const char *suffix;
    long double factor;
} unit;

static const unit no_units[] = {{"", 1}, {0}};
static const unit rate_units[] = {{"", 1}, {"%", 0.01L}, {0}};
static const unit time_units[] = {{"", 1},     {"ms", 0.001L}, {"s", 1},     {"m", 60},
                                  {"min", 60}, {"h", 3600},    {"d", 86400}, {0}};
static const unit count_units[] = {{"", 1},     {"k", 1e3L},  {"M", 1e6L}, {"G", 1e9L},
                                   {"B", 1e9L}, {"T", 1e12L}, {0}};
/* A bare letter is binary, as in sort and dd. */
static const unit size_units[] = {
    {"", 1},        {"B", 1},         {"K", 0x1p10L},   {"KiB", 0x1p10L}, {"kB", 1e3L},
    {"M", 0x1p20L}, {"MiB", 0x1p20L}, {"MB", 1e6L},     {"G", 0x1p30L},   {"GiB", 0x1p30L},
    {"GB", 1e9L},   {"T", 0x1p40L},   {"TiB", 0x1p40L}, {"TB", 1e12L},    {0}};

/* Whether `text` is like "10,000,000". Any other comma may be meant as a decimal point. */
static bool has_thousands_commas(const char *text) {
    size_t length = strlen(text);
    for (size_t i = 0; i < length; i++)
        if ((length - i) % 4 == 0 ? text[i] != ',' : !isdigit((unsigned char)text[i]))
            return false;
    return text[0] != '0' && text[0] != ',';
}

/* The number times its unit, or NaN, which fails every range check. */
static long double read_number(const char *text, const unit *units) {
    if (strlen(text) >= MAX_NUMBER_LENGTH || !(isdigit((unsigned char)*text) || *text == '.'))
        return NAN;
    char separator = has_thousands_commas(text) ? ',' : '_';
    char plain[MAX_NUMBER_LENGTH] = {0};
    for (size_t length = 0; *text; text++)
        if (*text != separator)
            plain[length++] = *text;

    char *suffix = NULL;
    long double number = strtold(plain, &suffix);
    suffix += *suffix == ' ';
    for (; units->suffix; units++)
        if (strcasecmp(suffix, units->suffix) == 0)
            return number * units->factor;
    return NAN;
}

static bool read_integer(const char *text, uint64_t least, uint64_t most, uint64_t *integer) {
    long double number = read_number(text, count_units);
    long double rounded = roundl(number);
    bool is_integer = fabsl(number - rounded) <= number * 2 * LDBL_EPSILON; /* 1.1M is inexact */
    if (!(is_integer && rounded >= least && rounded <= most && rounded < 0x1p64L))
        return false;
    *integer = (uint64_t)rounded;
    return true;
}

static bool read_positive(const char *text, const unit *units, double limit, double *number) {
    *number = (double)read_number(text, units);
    return *number > 0 && *number < limit;
}

const char *parse_flag(const char *text, void *target) {
    (void)text;
    *(bool *)target = true;
    return NULL;
}

const char *parse_text(const char *text, void *target) {
    *(const char **)target = text;
    return *text ? NULL : "some text";
}

/* The same, but main refuses a repeat, which the user could mean to add to the first value. */
const char *parse_single_text(const char *text, void *target) { return parse_text(text, target); }

const char *parse_text_list(const char *text, void *target) {
    text_list *list = target;
    list->items = (const char **)must_resize((void *)list->items, list->count + 1, sizeof text);
    list->items[list->count++] = text;
    return NULL;
}

const char *parse_integer(const char *text, void *target) {
    return read_integer(text, 0, UINT64_MAX, target) ? NULL : "a whole number from 0 to 2^64-1";
}

const char *parse_count(const char *text, void *target) {
    return read_integer(text, 1, UINT64_MAX, target) ? NULL
                                                     : "a count from 1 up, such as 10M or 1e7";
}

const char *parse_small_count(const char *text, void *target) {
    uint64_t count = 0;
    if (!read_integer(text, 1, INT32_MAX, &count))
        return "a whole number from 1 to 2,147,483,647";
    *(uint32_t *)target = (uint32_t)count;
    return NULL;
}

const char *parse_size(const char *text, void *target) {
    long double bytes = roundl(read_number(text, size_units));
    if (!(bytes >= 1 && bytes < 0x1p64L))
        return "a size, such as 512MiB";
    *(uint64_t *)target = (uint64_t)bytes;
    return NULL;
}

const char *parse_rate(const char *text, void *target) {
    return read_positive(text, rate_units, 1, target)
               ? NULL
               : "a rate between 0 and 1, such as 0.01, 1% or 1e-6";
}

const char *parse_real(const char *text, void *target) {
    return read_positive(text, no_units, INFINITY, target) ? NULL : "a number above 0";
}

const char *parse_duration(const char *text, void *target) {
    bool may_be_months = *text && text[strlen(text) - 1] == 'M';
    return !may_be_months && read_positive(text, time_units, INFINITY, target)
               ? NULL
               : "a time, such as 90s, 15m, 1h or 7d";
}

const char *parse_separator(const char *text, void *target) {
    if (strcmp(text, "\\t") == 0 || strcmp(text, "tab") == 0)
        text = "\t";
    if (strlen(text) != 1 || strchr("\"\r\n", *text) || (unsigned char)*text > 0x7F)
        return "one ASCII character other than a quote or a line ending, or \\t for a tab";
    *(char *)target = *text;
    return NULL;
}
