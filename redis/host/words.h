/* Reading a command's arguments. */
#pragma once

#include "host/api.h"

#include <bloomgate.h>

bg_key bytes_of(const redis_string *word);

/* Whole words, in any case. */
bool is_word(const redis_string *word, const char *keyword);

/* The range of a whole-number argument, and the errors for missing it. */
typedef struct number_rule {
    long long least, most;
    const char *unreadable, *out_of_range;
} number_rule;

/* These return an error, or NULL. A NULL word is unreadable, and `out_of_range` may be NULL if it
 * is the same error. A fraction lies strictly between 0 and 1. */
const char *read_number(const redis_string *word, const number_rule *rule, long long *number);
const char *read_fraction(const redis_string *word, const char *unreadable,
                          const char *out_of_range, double *fraction);

/* False unless the word is a number as the server reads them. That excludes NaN. */
bool read_real(const redis_string *word, double *number);

/* The arguments that are still to be read. */
typedef struct word_list {
    redis_string **words;
    size_t count;
} word_list;

/* NULL at the end. */
redis_string *next_word(word_list *list);

/* Consumes the next word if it is this one. */
bool accept_word(word_list *list, const char *keyword);
