#include "blocklists/ip.h"

#include <stdio.h>

/* 16 if it is no digit. */
static unsigned digit_value(uint8_t c) {
    if (bg_is_digit(c))
        return c - '0';
    return bg_lower(c) >= 'a' && bg_lower(c) <= 'f' ? bg_lower(c) - 'a' + 10 : 16;
}

/* Returns how many digits it took. A number past 32 bits keeps some of its own. */
static size_t take_number(bg_key *text, unsigned base, uint64_t *number) {
    size_t digits = 0;
    for (*number = 0; digits < text->size && *number <= UINT32_MAX; digits++) {
        unsigned digit = digit_value(bg_byte(*text, digits));
        if (digit >= base)
            break;
        *number = *number * base + digit;
    }
    *text = bg_from(*text, digits);
    return digits;
}

bool bg_parse_ipv4(bg_key text, bool takes_bare_0x, uint32_t *address) {
    *address = 0;
    for (unsigned bits = 32; bits > 0; bits -= 8) {
        unsigned base = bg_skip(&text, "0x") ? 16 : bg_starts_with(text, "0") ? 8 : 10;
        uint64_t part;
        if (take_number(&text, base, &part) == 0 && !(base == 16 && takes_bare_0x))
            return false;
        if (text.size == 0) { /* the last part fills all the bits that are left */
            *address |= (uint32_t)part;
            return part >> bits == 0;
        }
        if (part > 255 || !bg_skip(&text, "."))
            return false;
        *address |= (uint32_t)part << (bits - 8);
    }
    return false;
}

static bool parse_four_decimals(bg_key text, uint32_t *address) {
    *address = 0;
    for (int i = 0; i < 4; i++) {
        if (i > 0 && !bg_skip(&text, "."))
            return false;
        size_t most_digits = bg_starts_with(text, "0") ? 1 : 3;
        uint64_t part;
        size_t digits = take_number(&text, 10, &part);
        if (digits == 0 || digits > most_digits || part > 255)
            return false;
        *address = *address << 8 | (uint32_t)part;
    }
    return text.size == 0;
}

bool bg_parse_ipv6(bg_key text, uint16_t groups[8]) {
    enum { NO_GAP = 9 };
    text.size = bg_find_byte(text, '%');
    size_t count = 0, gap = bg_skip(&text, "::") ? 0 : NO_GAP;
    while (text.size > 0) {
        uint32_t ipv4;
        if (count <= 6 && parse_four_decimals(text, &ipv4)) {
            groups[count++] = (uint16_t)(ipv4 >> 16);
            groups[count++] = (uint16_t)ipv4;
            break;
        }
        uint64_t group;
        size_t digits = take_number(&text, 16, &group);
        if (digits == 0 || digits > 4 || count == 8)
            return false;
        groups[count++] = (uint16_t)group;
        if (gap == NO_GAP && bg_skip(&text, "::"))
            gap = count;
        else if (text.size > 0 && (!bg_skip(&text, ":") || text.size == 0))
            return false;
    }
    if (gap == NO_GAP)
        return count == 8;
    memmove(groups + gap + 8 - count, groups + gap, (count - gap) * sizeof *groups);
    memset(groups + gap, 0, (8 - count) * sizeof *groups);
    return count < 8;
}

size_t bg_spell_ipv4(uint32_t address, char text[BG_IP_SIZE]) {
    size_t size = 0;
    for (int shift = 24; shift >= 0; shift -= 8) {
        unsigned part = address >> shift & 255;
        if (part >= 100)
            text[size++] = (char)('0' + part / 100);
        if (part >= 10)
            text[size++] = (char)('0' + part / 10 % 10);
        text[size++] = (char)('0' + part % 10);
        text[size++] = shift > 0 ? '.' : '\0';
    }
    return size - 1;
}

/* As RFC 5952 has it, but for an address that opens with 96 zero bits, which ends in decimals. */
size_t bg_spell_ipv6(const uint16_t groups[8], char text[BG_IP_SIZE]) {
    size_t gap = 8, gap_size = 1;
    for (size_t i = 0, zeros = 0; i < 8; i++) {
        zeros = groups[i] == 0 ? zeros + 1 : 0;
        if (zeros > gap_size) {
            gap_size = zeros;
            gap = i + 1 - zeros;
        }
    }
    char ipv4[BG_IP_SIZE];
    bg_spell_ipv4((uint32_t)groups[6] << 16 | groups[7], ipv4);
    if (gap == 0 && (gap_size == 6 || (gap_size == 5 && groups[5] == 0xffff)))
        return (size_t)snprintf(text, BG_IP_SIZE, gap_size == 6 ? "[::%.15s]" : "%.15s", ipv4);
    size_t size = 0;
    text[size++] = '[';
    for (size_t i = 0; i < 8; i += i == gap ? gap_size : 1) {
        const char *colon = i == 0 || i == gap + gap_size ? "" : ":";
        size += (size_t)(i == gap ? snprintf(text + size, BG_IP_SIZE - size, "::")
                                  : snprintf(text + size, BG_IP_SIZE - size, "%s%x", colon,
                                             (unsigned)groups[i]));
    }
    return size + (size_t)snprintf(text + size, BG_IP_SIZE - size, "]");
}

bool bg_is_ip_address(bg_key text) {
    uint32_t ipv4;
    uint16_t ipv6[8];
    return parse_four_decimals(text, &ipv4) ||
           (bg_has_byte(text, ':') && bg_parse_ipv6(text, ipv6));
}

bool bg_is_sinkhole(bg_key text) {
    return bg_equals(text, "0.0.0.0") || bg_equals(text, "127.0.0.1") || bg_equals(text, "::") ||
           bg_equals(text, "::1") || bg_equals(text, "::0");
}
