/* digest_lines ids|hibp COUNT [SEED]
 *
 * Prints distinct lines: event IDs of 16 hex digits in random order, or HASH:count lines in rising
 * order with CRLF endings, as Have I Been Pwned publishes them. */
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A bijection, so distinct numbers give distinct lines. */
static uint64_t scramble(uint64_t value) {
    for (int round = 0; round < 3; round++)
        value = (value ^ (value >> 31)) * UINT64_C(0x9e3779b97f4a7c15);
    return value;
}

static char pairs[256][3];

static char *put_hex(char *out, uint64_t value, int bytes) {
    for (int i = 0; i < bytes; i++, out += 2)
        memcpy(out, pairs[(value >> (56 - 8 * i)) & 255], 2);
    return out;
}

static char *put_hibp_line(char *out, uint64_t rising, uint64_t random) {
    static const char counts[][8] = {":1\r\n", ":2\r\n", ":37\r\n", ":1024\r\n"};
    out = put_hex(put_hex(put_hex(out, rising, 8), random, 8), scramble(random), 4);
    return stpcpy(out, counts[random >> 62]);
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    bool is_hibp = strcmp(argv[1], "hibp") == 0;
    uint64_t count = strtoull(argv[2], NULL, 10);
    uint64_t first = argc > 3 ? strtoull(argv[3], NULL, 10) << 48 : 0;
    for (int i = 0; i < 256; i++)
        (void)snprintf(pairs[i], sizeof pairs[i], "%02X", i);

    static char buffer[1 << 16];
    for (uint64_t i = 0; i < count;) {
        char *out = buffer;
        for (uint64_t step = UINT64_MAX / count; i < count && out < buffer + sizeof buffer - 64;
             i++) {
            uint64_t random = scramble(first + i);
            out = is_hibp ? put_hibp_line(out, i * step + (random >> 32), random)
                          : stpcpy(put_hex(out, random, 8), "\n");
        }
        if (fwrite(buffer, (size_t)(out - buffer), 1, stdout) != 1)
            return 1;
    }
    return 0;
}
