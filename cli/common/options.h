/* Options are rows of a table. Each row points at the variable that takes its value:
 *
 *     static uint64_t memory = 1 << 30;
 *     static const option_group group = {"Options", (const option[]){
 *         {.name = "memory", .value = "SIZE", .help = "...", SIZE_OPTION(&memory)},
 *         {0},
 *     }};
 */
#pragma once

#include "input/text_list.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Stores the value that `text` stands for and returns NULL, or else returns what it expected, such
 * as "a size, such as 512MiB". */
typedef const char *option_parser(const char *text, void *target);

typedef struct option_row {
    const char *name;  /* without the dashes; NULL ends a table */
    char letter;       /* the short form, or 0 */
    const char *value; /* its name in the help, or NULL for a flag. FILE, FILTER, LIST and DIR
                          complete as paths. */
    const char *help;  /* a phrase, with no full stop */
    const char *(*choices)(size_t index); /* the values to list and complete, until NULL */
    option_parser *parse;
    void *target;
} option;

typedef struct option_group {
    const char *title;
    const option *options;
} option_group;

option_parser parse_flag, parse_text, parse_single_text, parse_text_list, parse_integer,
    parse_count, parse_small_count, parse_size, parse_rate, parse_real, parse_duration,
    parse_separator;

/* A target of the wrong type does not compile. */
#define OPTION_OF(type, parser, pointer)                                                           \
    .parse = (parser), .target = _Generic((pointer), __typeof__(type) * : (pointer))

#define FLAG_OPTION(target) OPTION_OF(bool, parse_flag, target)
#define TEXT_OPTION(target) OPTION_OF(const char *, parse_text, target)
#define SINGLE_TEXT_OPTION(target) OPTION_OF(const char *, parse_single_text, target)
#define SEPARATOR_OPTION(target) OPTION_OF(char, parse_separator, target)
#define TEXT_LIST_OPTION(target) OPTION_OF(text_list, parse_text_list, target)
#define INTEGER_OPTION(target) OPTION_OF(uint64_t, parse_integer, target) /* 0, 10M, 1e7 */

/* These refuse zero, so a target that is still zero was not given. */
#define COUNT_OPTION(target) OPTION_OF(uint64_t, parse_count, target) /* 10M, 1e7, 10_000 */
#define SMALL_COUNT_OPTION(target) OPTION_OF(uint32_t, parse_small_count, target)
#define SIZE_OPTION(target) OPTION_OF(uint64_t, parse_size, target)       /* 512MiB, in bytes */
#define RATE_OPTION(target) OPTION_OF(double, parse_rate, target)         /* 0.01, 1%, 1e-6 */
#define REAL_OPTION(target) OPTION_OF(double, parse_real, target)         /* 9.6 */
#define DURATION_OPTION(target) OPTION_OF(double, parse_duration, target) /* 1h, in seconds */
