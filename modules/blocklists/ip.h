/* IP addresses. C libraries differ in what they read and write, and stored keys must not. */
#pragma once

#include "keys/slice.h"

enum { BG_IP_SIZE = 48 }; /* holds any spelling, and a NUL */

/* Reads decimal, octal and hex numbers, in one to four parts. Browsers take a bare "0x" for 0. */
bool bg_parse_ipv4(bg_key text, bool takes_bare_0x, uint32_t *address);

/* Without brackets. A zone, as in fe80::1%lo0, names an interface and is ignored. */
bool bg_parse_ipv6(bg_key text, uint16_t groups[8]);

/* These return the size. An IPv6 address gets brackets, unless it maps an IPv4 one. */
size_t bg_spell_ipv4(uint32_t address, char text[BG_IP_SIZE]);
size_t bg_spell_ipv6(const uint16_t groups[8], char text[BG_IP_SIZE]);

/* Whether the text is an IPv4 address as four decimals, or an IPv6 address without brackets. */
bool bg_is_ip_address(bg_key text);

/* Whether it is one of the addresses that lists give a name in order to block it. */
bool bg_is_sinkhole(bg_key text);
