#include "blocklists/address.h"
#include "keys/hex.h"

#include <arpa/inet.h>
#include <idn2.h>
#include <stdio.h>

enum { MAX_LABEL = 63 };

/* ---- URLs ---- */

static bool skip_scheme(bg_key *url) {
    /* Browsers take any number of slashes, either way round, after these two. */
    if (bg_skip(url, "http:") || bg_skip(url, "https:")) {
        while (bg_skip(url, "/") || bg_skip(url, "\\"))
            continue;
        return true;
    }
    bg_key rest = *url;
    while (rest.size > 0 && (bg_is_letter(bg_byte(rest, 0)) || bg_is_digit(bg_byte(rest, 0)) ||
                             bg_has_byte((bg_key){"+-.", 3}, bg_byte(rest, 0))))
        rest = bg_from(rest, 1);
    if (!bg_skip(&rest, rest.size == url->size ? "//" : "://"))
        return false;
    *url = rest;
    return true;
}

bool bg_split_url(bg_key url, bg_url_parts *parts) {
    url.size = bg_find_byte(url, '#');
    parts->has_scheme = skip_scheme(&url);
    bg_key host = bg_before(url, bg_find_any(url, "/?\\"));
    parts->rest = bg_from(url, host.size);
    parts->has_user = bg_has_byte(host, '@');
    while (bg_has_byte(host, '@'))
        host = bg_from(host, bg_find_byte(host, '@') + 1);

    bg_key port = bg_from(host, bg_starts_with(host, "[") ? bg_find_byte(host, ']') : 0);
    port = bg_from(port, bg_find_byte(port, ':'));
    parts->host = bg_before(host, host.size - port.size);
    bg_skip(&port, ":");
    return parts->host.size > 0 && bg_only_digits(port);
}

size_t bg_unescape(bg_key text, uint8_t *out) {
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        out[size++] = bg_byte(text, i);
        /* A decoded byte may complete an earlier escape, so one pass does the work of many. */
        uint8_t byte = 0;
        while (size >= 3 && out[size - 3] == '%' && bg_decode_hex(out + size - 2, 1, &byte)) {
            size -= 2;
            out[size - 1] = byte;
        }
    }
    return size;
}

/* ---- IP addresses ---- */

static bool parse_ip(int family, bg_key text, void *address) {
    char copy[INET6_ADDRSTRLEN];
    if (text.size == 0 || text.size >= sizeof copy || bg_has_byte(text, '\0'))
        return false;
    memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    return inet_pton(family, copy, address) == 1;
}

/* A zone, as in fe80::1%lo0, names an interface and is no part of the address. */
static bool parse_ipv6(bg_key text, struct in6_addr *address) {
    return parse_ip(AF_INET6, bg_before(text, bg_find_byte(text, '%')), address);
}

bool bg_is_ip_address(bg_key text) {
    struct in6_addr address;
    return bg_has_byte(text, ':') ? parse_ipv6(text, &address) : parse_ip(AF_INET, text, &address);
}

static void spell_ipv4(const void *address, bg_host *host) {
    host->is_ip = true;
    host->size = strlen(inet_ntop(AF_INET, address, host->text, sizeof host->text));
}

static bg_status canonical_ipv6(bg_key text, bg_host *host) {
    if (bg_starts_with(text, "[") && bg_byte(text, text.size - 1) == ']')
        text = bg_from(bg_before(text, text.size - 1), 1);
    struct in6_addr address;
    if (!parse_ipv6(text, &address))
        return bg_fail(BG_BAD_KEY, "the host is neither a name nor an IP address");
    if (IN6_IS_ADDR_V4MAPPED(&address)) {
        spell_ipv4(address.s6_addr + 12, host);
        return BG_OK;
    }
    char spelled[INET6_ADDRSTRLEN];
    inet_ntop(AF_INET6, &address, spelled, sizeof spelled);
    host->is_ip = true;
    host->size = (size_t)snprintf(host->text, sizeof host->text, "[%s]", spelled);
    return BG_OK;
}

/* Octal, hex and short forms too. inet_aton alone would pass over anything after a space. */
static void respell_if_ipv4(bg_host *host) {
    struct in_addr address;
    host->is_ip = false;
    if (bg_is_digit(host->text[0]) && strspn(host->text, "0123456789abcdefx.") == host->size &&
        inet_aton(host->text, &address))
        spell_ipv4(&address, host);
}

/* ---- Names ---- */

/* Leaves the host as it is if it is no international name. */
static bg_status to_punycode(bg_host *host) {
    host->text[host->size] = '\0';
    if (strlen(host->text) < host->size)
        return BG_OK;
    char *ascii = NULL;
    int result = idn2_to_ascii_8z(host->text, &ascii, IDN2_NONTRANSITIONAL);
    if (result == IDN2_DISALLOWED) /* symbols and emoji, which browsers still resolve */
        result = idn2_to_ascii_8z(host->text, &ascii, IDN2_TRANSITIONAL);
    if (result == IDN2_MALLOC)
        return bg_fail(BG_NO_MEMORY, "out of memory for an international name");
    if (result == IDN2_OK) {
        host->size = strnlen(ascii, BG_MAX_HOST);
        memcpy(host->text, ascii, host->size);
        idn2_free(ascii);
    }
    return BG_OK;
}

static void tidy_name(bg_host *host) {
    size_t size = 0;
    for (size_t i = 0; i < host->size; i++)
        if (host->text[i] != '.' || (size > 0 && host->text[size - 1] != '.'))
            host->text[size++] = (char)bg_lower(host->text[i]);
    host->size = size - (size > 0 && host->text[size - 1] == '.');
    host->text[host->size] = '\0';
}

/* Puts 16 bytes in lower case. False if no name may hold one of them, or two dots meet. */
static bool lower_16_name_bytes(uint8_t *bytes) {
    bg_u8x16 text, next;
    memcpy(&text, bytes, sizeof text);
    memcpy(&next, bytes + 1, sizeof next);
    bg_u8x16 is_letter = (bg_u8x16)((text | 0x20) - 'a' < 26), lowered = text | (is_letter & 0x20);
    memcpy(bytes, &lowered, sizeof lowered);
    return bg_all_lanes(is_letter | (bg_u8x16)((text - '0' < 10) | (text == '-') | (text == '_') |
                                               ((text == '.') & (next != '.'))));
}

static bool labels_fit(bg_key name) {
    while (name.size > MAX_LABEL) {
        size_t label = bg_find_byte(name, '.');
        if (label > MAX_LABEL)
            return false;
        name = bg_from(name, label + 1);
    }
    return true;
}

/* Copies a well-formed ASCII name, which most are, and says whether this was one. */
static bool copy_plain_name(bg_key text, bg_host *host) {
    text.size -= text.size > 0 && bg_byte(text, text.size - 1) == '.';
    if (text.size == 0 || text.size > BG_MAX_NAME)
        return false;
    uint8_t *name = memmove(host->text, text.data, text.size);
    memset(name + text.size, 'a', sizeof(bg_u8x16));
    bool valid = bg_byte(text, 0) != '.' && bg_byte(text, text.size - 1) != '.' && labels_fit(text);
    for (size_t at = 0; at < text.size; at += sizeof(bg_u8x16))
        valid &= lower_16_name_bytes(name + at);
    if (!valid)
        return false;
    host->size = text.size;
    host->text[host->size] = '\0';
    respell_if_ipv4(host);
    return true;
}

bg_status bg_canonical_host(bg_key text, bg_host *host) {
    if (copy_plain_name(text, host))
        return BG_OK;
    if (text.size > BG_MAX_HOST)
        return bg_fail(BG_BAD_KEY, "the host is longer than %d bytes", BG_MAX_HOST);
    if (bg_has_byte(text, ':') || bg_starts_with(text, "["))
        return canonical_ipv6(text, host);
    host->size = bg_unescape(text, (uint8_t *)host->text);
    if (!bg_is_ascii((bg_key){host->text, host->size}))
        BG_TRY(to_punycode(host));
    tidy_name(host);
    respell_if_ipv4(host);
    return host->size > 0 ? BG_OK : bg_fail(BG_BAD_KEY, "the host is empty");
}

bg_status bg_canonical_name(bg_key text, bg_host *host) {
    if (copy_plain_name(text, host))
        return BG_OK;
    BG_TRY(bg_canonical_host(text, host));
    if (host->is_ip || copy_plain_name((bg_key){host->text, host->size}, host))
        return BG_OK;
    return bg_fail(BG_BAD_KEY, "not a domain name");
}
