#include "blocklists/idna.h"

#include "blocklists/nfc.h"
#include "keys/utf8.h"

enum { MAX_POINTS = 256, SHARP_S = 0xdf, CAPITAL_SHARP_S = 0x1e9e, FINAL_SIGMA = 0x3c2 };

/* ---- Mapping ---- */

/* The tables divide the code points into runs. Each has a kind, which says what its value is. */
enum {
    KEPT,        /* its traits */
    SHIFTED,     /* what its first code point becomes; the others follow on */
    ALTERNATING, /* none: upper case and lower case take turns */
    REPLACED     /* an index into `replacements`, then five bits of length */
};

enum { SYMBOL = 1 << 8 }; /* a trait beside those for NFC: IDNA 2008 refuses it */

static const uint32_t run_starts[] = {
/* times 4, plus the kind */
#include "blocklists/unicode/run_starts.inc"
};
static const uint32_t run_values[] = {
#include "blocklists/unicode/run_values.inc"
};
static const uint32_t replacements[] = {
#include "blocklists/unicode/replacements.inc"
};

static size_t find_run(uint32_t point) {
    return bg_last_at_most(run_starts, BG_LENGTH(run_starts), point << 2 | 3);
}

static bool is_in_run(uint32_t point, size_t run) {
    return run + 1 < BG_LENGTH(run_starts) && point >= run_starts[run] / 4 &&
           point < run_starts[run + 1] / 4;
}

static unsigned traits_of(uint32_t point) {
    size_t run = point < 0x80 ? 0 : find_run(point);
    return point >= 0x80 && run_starts[run] % 4 == KEPT ? run_values[run] : 0;
}

typedef struct label {
    uint32_t points[MAX_POINTS * BG_NFC_GROWTH];
    size_t count;
    size_t run;      /* of the last code point, whose script the next most likely shares */
    unsigned traits; /* of all its code points */
    unsigned last_class;
    bool is_wide; /* some code point is outside ASCII */
    bool needs_nfc, keeps_bytes, has_deviation, has_capital_sharp_s;
} label;

BG_INLINE void keep(label *self, uint32_t point, unsigned traits) {
    unsigned class = traits & BG_CLASS;
    self->needs_nfc |= (traits & BG_COMPOSES) || (class > 0 && class < self->last_class);
    self->last_class = class;
    self->is_wide |= point >= 0x80;
    self->traits |= traits;
    if (self->count < MAX_POINTS)
        self->points[self->count++] = point;
    else
        self->keeps_bytes = true;
}

/* IDNA 2003 changed these four, and IDNA 2008 keeps them. */
static bool is_deviation(uint32_t point) {
    return point == SHARP_S || point == FINAL_SIGMA || point == 0x200c || point == 0x200d;
}

BG_INLINE void keep_mapped(label *self, uint32_t point, unsigned traits, bg_spelling spelling) {
    self->has_deviation |= is_deviation(point);
    if (spelling != BG_TRANSITIONAL || !is_deviation(point)) {
        keep(self, point, traits);
    } else if (point == FINAL_SIGMA) {
        keep(self, FINAL_SIGMA + 1, 0);
    } else if (point == SHARP_S) {
        keep(self, 's', 0);
        keep(self, 's', 0);
    }
}

static void map(label *self, uint32_t point, bg_spelling spelling) {
    if (point == CAPITAL_SHARP_S) {
        self->has_capital_sharp_s = true;
        spelling = spelling == BG_SHARP_S ? BG_TRANSITIONAL : spelling;
    }
    size_t run = self->run = is_in_run(point, self->run) ? self->run : find_run(point);
    uint32_t kind = run_starts[run] % 4, value = run_values[run];
    uint32_t offset = point - run_starts[run] / 4;
    if (kind == KEPT)
        keep_mapped(self, point, value, spelling);
    else if (kind == ALTERNATING)
        keep_mapped(self, point + (offset % 2 == 0), 0, spelling);
    else if (kind == SHIFTED)
        keep_mapped(self, value + offset, traits_of(value + offset), spelling);
    else
        for (size_t i = value >> 5; i < (value >> 5) + (value & 31); i++)
            keep_mapped(self, replacements[i], traits_of(replacements[i]), spelling);
}

static bool is_dot(int32_t point) {
    return point == '.' || point == 0x3002 || point == 0xff0e || point == 0xff61;
}

/* Takes a label and its dot off the text, and returns the label's bytes. */
static bg_key take_label(bg_key *text, bg_spelling spelling, label *self) {
    self->count = self->traits = self->last_class = 0;
    self->is_wide = self->needs_nfc = self->has_deviation = self->has_capital_sharp_s = false;
    self->keeps_bytes = spelling == BG_UNCONVERTED;
    bg_key bytes = *text;
    size_t rest = text->size;
    for (; rest > 0; rest = text->size) {
        int32_t point = bg_take_code_point(text);
        if (point == '.' || (is_dot(point) && spelling != BG_UNCONVERTED))
            break;
        if (point == BG_ILL_FORMED) {
            self->keeps_bytes = true;
            *text = bg_from(bytes, bytes.size - rest + 1);
        } else if (point < 0x80) {
            keep(self, bg_lower((uint8_t)point), 0);
        } else if (!self->keeps_bytes) {
            map(self, (uint32_t)point, spelling);
        }
    }
    if (self->needs_nfc) {
        self->count = bg_normalise(self->points, self->count, traits_of);
        self->traits = 0;
        for (size_t i = 0; i < self->count; i++)
            self->traits |= traits_of(self->points[i]);
    }
    return bg_before(bytes, bytes.size - rest);
}

/* ---- Punycode, by RFC 3492 ---- */

enum { BASE = 36, LEAST_THRESHOLD = 1, MOST_THRESHOLD = 26, FIRST_BIAS = 72 };

/* The size goes on counting once the text is full. */
static void put(bg_host *host, uint32_t byte) {
    host->text[bg_min(host->size++, BG_MAX_HOST)] = (char)byte;
}

static void put_number(bg_host *host, uint32_t number, uint32_t bias) {
    static const char digits[] = "abcdefghijklmnopqrstuvwxyz0123456789";
    for (uint32_t k = BASE;; k += BASE) {
        uint32_t threshold =
            k <= bias ? LEAST_THRESHOLD : (uint32_t)bg_min(k - bias, MOST_THRESHOLD);
        if (number < threshold)
            break;
        put(host, digits[threshold + (number - threshold) % (BASE - threshold)]);
        number = (number - threshold) / (BASE - threshold);
    }
    put(host, digits[number]);
}

static uint32_t next_bias(uint32_t delta, uint32_t written, bool is_first) {
    enum { DAMP = 700, SKEW = 38, SPAN = BASE - LEAST_THRESHOLD };
    delta = is_first ? delta / DAMP : delta / 2;
    delta += delta / written;
    uint32_t bias = 0;
    for (; delta > SPAN * MOST_THRESHOLD / 2; delta /= SPAN)
        bias += BASE;
    return bias + (SPAN + 1) * delta / (delta + SKEW);
}

static void put_points(bg_host *host, const uint32_t *points, size_t count) {
    for (const char *prefix = "xn--"; *prefix; prefix++)
        put(host, *prefix);
    uint32_t basic = 0, next = UINT32_MAX;
    for (size_t i = 0; i < count; i++) {
        basic += points[i] < 0x80;
        if (points[i] < 0x80)
            put(host, points[i]);
        else if (points[i] < next)
            next = points[i];
    }
    if (basic > 0)
        put(host, '-');

    uint32_t bias = FIRST_BIAS, delta = 0;
    for (uint32_t written = basic, current = 0x80; written < count; current++, delta++) {
        delta += (next - current) * (written + 1);
        current = next;
        next = UINT32_MAX;
        for (size_t i = 0; i < count; i++) {
            delta += points[i] < current;
            next = points[i] > current && points[i] < next ? points[i] : next;
            if (points[i] != current)
                continue;
            put_number(host, delta, bias);
            bias = next_bias(delta, written + 1, written == basic);
            written++;
            delta = 0;
        }
    }
}

/* ---- Names ---- */

static void put_label(bg_host *host, const label *self, bg_key bytes) {
    if (host->size > 0)
        put(host, '.');
    if (self->keeps_bytes) {
        for (size_t i = 0; i < bytes.size; i++)
            put(host, bg_lower(bg_byte(bytes, i)));
    } else if (self->is_wide) {
        put_points(host, self->points, self->count);
    } else {
        for (size_t i = 0; i < self->count; i++)
            put(host, self->points[i]);
    }
}

bool bg_spell_name(bg_key text, bg_spelling spelling, bg_host *host) {
    host->size = 0;
    host->is_ip = host->lacks_label = host->lacks_first_label = false;
    host->spellings = bg_is_ascii(text) ? 0 : 1U << BG_UNCONVERTED;
    /* Labels are numbered from 1. These are the last ones that have each thing. */
    size_t labels = 0, sharp_s = 0, symbol = 0, deviation = 0;
    label next;
    next.run = 0;
    while (text.size > 0) {
        bg_key bytes = take_label(&text, spelling, &next);
        sharp_s = next.has_capital_sharp_s ? labels + 1 : sharp_s;
        deviation = next.has_deviation ? labels + 1 : deviation;
        /* A label that came in Punycode may hide a symbol. */
        symbol = (next.traits & SYMBOL) || bg_starts_with(bytes, "xn--") ? labels + 1 : symbol;
        if (next.keeps_bytes ? bytes.size > 0 : next.count > 0) {
            put_label(host, &next, bytes);
            labels++;
        } else {
            host->lacks_label = true;
            host->lacks_first_label |= labels == 0;
        }
    }
    size_t both = bg_min(symbol, deviation);
    host->spellings |= (sharp_s ? 1U << BG_SHARP_S : 0) | (both ? 1U << BG_TRANSITIONAL : 0);
    host->least_labels = spelling == BG_SHARP_S        ? labels + 1 - sharp_s
                         : spelling == BG_TRANSITIONAL ? labels + 1 - both
                                                       : 0;
    host->text[bg_min(host->size, BG_MAX_HOST)] = '\0';
    return host->size <= BG_MAX_HOST;
}
