/* International names: each label is mapped by UTS 46, put in NFC and written in Punycode. Nothing
 * is validated, so one odd label cannot change how the others are read. */
#pragma once

#include "keys/slice.h"

enum {
    BG_MAX_NAME = 253, /* the longest name in the DNS */
    BG_MAX_HOST = 1024 /* bytes of a host as written, with its escapes and accents */
};

/* An add stores the first. Files of release 0.1.0 may hold the others, so lookups try them too. */
typedef enum bg_spelling {
    BG_USUAL,
    BG_SHARP_S,      /* a capital sharp s is "ss" */
    BG_TRANSITIONAL, /* in a name with a symbol: no sharp s, final sigma or joiner */
    BG_UNCONVERTED,  /* the bytes as written */
    BG_BARE_0X,      /* an IPv4 address with a part "0x" is a name */
    BG_SPELLINGS
} bg_spelling;

typedef struct bg_host {
    bool is_ip;
    bool lacks_first_label, lacks_label; /* it had an empty one, which was dropped */
    unsigned spellings;                  /* a bit for each later one that may differ */
    size_t least_labels;                 /* of a suffix that can have this spelling */
    size_t size;
    char text[BG_MAX_HOST + 1];
} bg_host;

/* In lower case, and with no spare dots. A label that is not UTF-8, or that is far too long for the
 * DNS, keeps its bytes. False if the result is longer than BG_MAX_HOST. */
bool bg_spell_name(bg_key text, bg_spelling spelling, bg_host *host);
