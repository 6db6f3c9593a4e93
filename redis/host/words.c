#include "host/words.h"

#include <math.h>
#include <string.h>
#include <strings.h>

bg_key bytes_of(const redis_string *word) {
    bg_key bytes;
    bytes.data = redis.StringPtrLen(word, &bytes.size);
    return bytes;
}

bool is_word(const redis_string *word, const char *keyword) {
    bg_key text = bytes_of(word);
    return text.size == strlen(keyword) && strncasecmp(text.data, keyword, text.size) == 0;
}

const char *read_number(const redis_string *word, const number_rule *rule, long long *number) {
    if (!word || redis.StringToLongLong(word, number) != REDIS_OK)
        return rule->unreadable;
    if (*number >= rule->least && *number <= rule->most)
        return NULL;
    return rule->out_of_range ? rule->out_of_range : rule->unreadable;
}

#ifdef __SIZEOF_INT128__
/* The double nearest to digits / 10^decimals. A remainder sets the quotient's lowest bit, so that
 * the one rounding, in the conversion, goes the right way. */
static double scale_down(uint64_t digits, uint64_t five_to_decimals, int decimals) {
    int up = __builtin_clzll(digits | 1), down = __builtin_clzll(five_to_decimals);
    unsigned __int128 dividend = (unsigned __int128)(digits << up) << 62;
    uint64_t divisor = five_to_decimals << down, quotient = (uint64_t)(dividend / divisor);
    quotient |= quotient * divisor != (uint64_t)dividend;
    return ldexp((double)(int64_t)quotient, down - up - 62 - decimals);
}

/* Reads up to 19 digits with no exponent, in a third of strtod's time. */
static bool read_plain_decimal(bg_key text, double *number) {
    const char *at = text.data, *end = at + text.size;
    bool is_negative = at < end && *at == '-';
    const char *first = at += is_negative;
    if (end - first > 20)
        return false;
    uint64_t digits = 0, power = 1;
    for (; at < end && (unsigned)(*at - '0') < 10; at++)
        digits = digits * 10 + (unsigned)(*at - '0');
    const char *point = at;
    at += at < end && *at == '.';
    const char *fraction = at;
    for (; at < end && (unsigned)(*at - '0') < 10; at++, power *= 5)
        digits = digits * 10 + (unsigned)(*at - '0');
    if (at < end || point == first || point - first > 19)
        return false;
    double size = scale_down(digits, power, (int)(end - fraction));
    *number = is_negative ? -size : size;
    return true;
}
#endif

bool read_real(const redis_string *word, double *number) {
#ifdef __SIZEOF_INT128__
    if (read_plain_decimal(bytes_of(word), number))
        return true;
#endif
    return redis.StringToDouble(word, number) == REDIS_OK;
}

const char *read_fraction(const redis_string *word, const char *unreadable,
                          const char *out_of_range, double *fraction) {
    if (!word || !read_real(word, fraction))
        return unreadable;
    if (*fraction > 0 && *fraction < 1)
        return NULL;
    return out_of_range ? out_of_range : unreadable;
}

redis_string *next_word(word_list *list) {
    if (list->count == 0)
        return NULL;
    list->count--;
    return *list->words++;
}

bool accept_word(word_list *list, const char *keyword) {
    return list->count > 0 && is_word(*list->words, keyword) && next_word(list);
}
