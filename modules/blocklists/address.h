/* What `domain` and `url` share: taking a URL apart, and the one spelling of a host. */
#pragma once

#include "keys/key_type.h"
#include "keys/slice.h"

#define BG_BLOCKLIST_RATE 1e-6 /* a blocklist must not stop one innocent site in a hundred */

enum {
    BG_MAX_NAME = 253, /* the longest name in the DNS */
    BG_MAX_HOST = 1024 /* bytes of a host as written, with its escapes and accents */
};

typedef struct bg_url_parts {
    bool has_scheme, has_user;
    bg_key host; /* without user or port */
    bg_key rest; /* the path and query */
} bg_url_parts;

typedef struct bg_host {
    bool is_ip;
    size_t size;
    char text[BG_MAX_HOST + 1];
} bg_host;

/* False if there is no host, or the port is not a number. */
bool bg_split_url(bg_key url, bg_url_parts *parts);

/* Undoes percent escapes until none is left, and returns the new size. `out` may be the text. */
size_t bg_unescape(bg_key text, uint8_t *out);

/* Unescaped, in Punycode and lower case, with no spare dots, and with IP addresses in their usual
 * form. Bytes that no name may hold are kept, for the caller to escape or refuse. */
bg_status bg_canonical_host(bg_key text, bg_host *host);

/* The same for a bare name or IP address, which must also be well formed. */
bg_status bg_canonical_name(bg_key text, bg_host *host);

/* Whether the text is an IPv4 address as four decimals, or an IPv6 address without brackets. */
bool bg_is_ip_address(bg_key text);

/* Takes the marks off `||name^`, `*.name` or `.name`, and says whether there were any. */
bool bg_strip_wildcard(bg_key *rule);

bg_status bg_split_domain_line(const bg_filter *filter, bg_key line, bg_key_callback *found,
                               void *context);
bg_status bg_split_url_line(const bg_filter *filter, bg_key line, bg_key_callback *found,
                            void *context);
