#include "human.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

human human_print(const char *format, ...) {
    human result;
    va_list values;
    va_start(values, format);
    (void)vsnprintf(result.text, sizeof result.text, format, values);
    va_end(values);
    return result;
}

human human_count(double count) {
    if (!(count < 1e15))
        return human_print("%.3g", count);
    human digits = human_print("%.0f", count);
    human result = {{0}};
    char *next = result.text;
    for (const char *digit = digits.text; *digit; digit++) {
        if (digit > digits.text && strlen(digit) % 3 == 0)
            *next++ = ',';
        *next++ = *digit;
    }
    return result;
}

human human_rough_count(double count) {
    double unit = count < 1000 ? 1 : pow(10, floor(log10(count)) - 2);
    return human_count(round(count / unit) * unit);
}

/* Three figures, and the first of `units` that leaves no more before the point. */
static human scaled(double number, double step, const char *const *units) {
    size_t unit = 0;
    for (; number >= 999.5 && units[unit + 1]; unit++)
        number /= step;
    int decimals = unit == 0 ? 0 : (number < 99.95) + (number < 9.995);
    return human_print("%.*f%s", decimals, number, units[unit]);
}

human human_short_count(double count) {
    return scaled(count, 1000, (const char *[]){"", "k", "M", "G", "T", NULL});
}

human human_size(double bytes) {
    return scaled(bytes, 1024,
                  (const char *[]){" B", " KiB", " MiB", " GiB", " TiB", " PiB", " EiB", NULL});
}

human human_percent(double share) {
    if (share > 0 && share < 0.9995e-6)
        return human_print("%.3g", share); /* too many zeros to count */
    return share < 1 ? human_print("%.3g%%", share * 100) : human_print("%.0f%%", share * 100);
}

human human_odds(double rate) {
    if (!(rate > 0))
        return human_print("none");
    double odds = 1 / rate;
    if (odds < 99.5)
        return human_print("1 in %.2g", odds);
    return human_print("1 in %s", human_rough_count(odds).text);
}

human human_duration(double seconds) {
    static const struct {
        double seconds;
        char letter;
    } units[] = {{86400, 'd'}, {3600, 'h'}, {60, 'm'}, {1, 's'}};
    for (size_t i = 0; units[i].seconds > 1; i++) {
        double major = floor(seconds / units[i].seconds);
        double rest = floor(fmod(seconds, units[i].seconds) / units[i + 1].seconds);
        if (major > 0 && rest > 0)
            return human_print("%.0f%c %.0f%c", major, units[i].letter, rest, units[i + 1].letter);
        if (major > 0)
            return human_print("%.0f%c", major, units[i].letter);
    }
    return human_print("%.3gs", seconds);
}

human human_bar(double share) {
    enum { WIDTH = 20 };
    int filled = (int)lround(fmin(share, 1) * WIDTH);
    return human_print("[%.*s%.*s]", filled, "####################", WIDTH - filled,
                       "....................");
}
