/* `url`, by version 4 of Google Safe Browsing. An add stores the canonical host, path and query. A
 * lookup tries that, and each pairing of a parent host with a parent folder. */
#include "blocklists/address.h"
#include "keys/hex.h"
#include "keys/scratch.h"

enum { MAX_HOSTS = 5, MAX_FOLDERS = 4, MAX_PATHS = 2 + MAX_FOLDERS, MAX_URL = 2 << 20 };

/* The host and path are adjacent, so that every expression is a slice. */
typedef struct canonical_url {
    bg_key text;
    size_t path, query; /* where they start */
    bool is_ip;
} canonical_url;

static bg_key drop_tabs_and_newlines(bg_key text, uint8_t *out) {
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t c = bg_byte(text, i);
        out[size] = c;
        size += c != '\t' && c != '\r' && c != '\n';
    }
    return (bg_key){out, size};
}

static bool needs_escape(uint8_t c) { return (c <= ' ') | (c >= 0x7f) | (c == '#') | (c == '%'); }

/* Most URLs have nothing to drop, unescape or escape. */
static bool is_plain(bg_key text) {
    uint8_t any = 0;
    for (size_t i = 0; i < text.size; i++)
        any |= needs_escape(bg_byte(text, i));
    return !any;
}

typedef uint8_t *writer(bg_key text, uint8_t *out);

static uint8_t *copy(bg_key text, uint8_t *out) {
    return (uint8_t *)memcpy(out, text.data, text.size) + text.size;
}

static uint8_t *escape(bg_key text, uint8_t *out) {
    for (size_t i = 0; i < text.size; i++) {
        uint8_t c = bg_byte(text, i);
        if (!needs_escape(c)) {
            *out++ = c;
        } else {
            *out = '%';
            bg_encode_hex(c, out + 1);
            out += 3;
        }
    }
    return out;
}

/* Resolves "." and "..", and merges runs of slashes. */
static uint8_t *write_path(bg_key path, writer *put, uint8_t *root) {
    uint8_t *out = root;
    *out++ = '/';
    bg_skip(&path, "\\"); /* one that ended the host stands for a slash */
    while (path.size > 0) {
        bg_key segment = bg_before(path, bg_find_byte(path, '/'));
        path = bg_from(path, segment.size);
        bool is_folder = bg_skip(&path, "/");
        if (bg_equals(segment, "..")) {
            out -= out > root + 1;
            while (out[-1] != '/')
                out--;
        } else if (segment.size > 0 && !bg_equals(segment, ".")) {
            out = put(segment, out);
            if (is_folder)
                *out++ = '/';
        }
    }
    return out;
}

/* A working copy, then the result, in which each byte may become three. Punycode and IP addresses
 * may be longer than what they stand for, but not longer than a name. */
static size_t room_for(bg_key url) { return url.size + 3 * (url.size + BG_MAX_NAME + 2); }

/* The URL is split before it is unescaped, so that an escaped "/" or "@" cannot move the host. */
static bg_status canonicalise(bg_key text, uint8_t *room, canonical_url *url) {
    bool plain = is_plain(text);
    bg_url_parts parts;
    if (!bg_split_url(plain ? text : drop_tabs_and_newlines(text, room), &parts))
        return bg_fail(BG_BAD_KEY, "not a URL: it has no host, or its port is not a number");
    bg_host host;
    /* Without a scheme, only a well-formed host tells a URL from any other text. */
    bool is_url = parts.has_scheme || bg_has_byte(parts.host, '%');
    BG_TRY(is_url ? bg_canonical_host(parts.host, &host) : bg_canonical_name(parts.host, &host));
    bg_key rest = plain ? parts.rest : (bg_key){room, bg_unescape(parts.rest, room)};
    size_t question_mark = bg_find_byte(rest, '?');

    writer *put = plain ? copy : escape;
    uint8_t *start = room + text.size;
    uint8_t *path = put((bg_key){host.text, host.size}, start);
    uint8_t *query = write_path(bg_before(rest, question_mark), put, path);
    uint8_t *end = put(bg_from(rest, question_mark), query);
    *url = (canonical_url){.text = {start, (size_t)(end - start)},
                           .path = (size_t)(path - start),
                           .query = (size_t)(query - start),
                           .is_ip = host.is_ip};
    return BG_OK;
}

/* The whole host, then its last five, four, three and two labels. */
static size_t find_hosts(const canonical_url *url, size_t starts[MAX_HOSTS]) {
    size_t dots[MAX_HOSTS + 1];
    size_t dot_count = 0;
    for (size_t at = url->path; !url->is_ip && at-- > 0 && dot_count < MAX_HOSTS;)
        if (bg_byte(url->text, at) == '.')
            dots[dot_count++] = at;
    size_t count = 0;
    starts[count++] = 0;
    while (dot_count > 1)
        starts[count++] = dots[--dot_count] + 1;
    return count;
}

/* The path with its query and without, then its first folders, counting the root. */
static size_t find_paths(const canonical_url *url, size_t ends[MAX_PATHS]) {
    size_t count = 0;
    if (url->query < url->text.size)
        ends[count++] = url->text.size;
    ends[count++] = url->query;
    size_t most = count + MAX_FOLDERS;
    for (size_t end = url->path + 1; end < url->query && count < most; end++)
        if (bg_byte(url->text, end - 1) == '/')
            ends[count++] = end;
    return count;
}

static void expand(const canonical_url *url, bg_key_callback *found, void *context) {
    size_t starts[MAX_HOSTS];
    size_t ends[MAX_PATHS];
    size_t hosts = find_hosts(url, starts);
    size_t paths = find_paths(url, ends);
    for (size_t host = 0; host < hosts; host++)
        for (size_t path = 0; path < paths; path++)
            found(context, bg_from(bg_before(url->text, ends[path]), starts[host]));
}

static bg_status prepare(const bg_filter *filter, bg_key key, bool for_lookup,
                         bg_key_callback *found, void *context) {
    key = bg_trim(key);
    if (key.size > MAX_URL)
        return bg_fail(BG_BAD_KEY, "the URL is longer than %d MiB", MAX_URL >> 20);
    bg_scratch scratch;
    BG_TRY(bg_take_scratch(filter, room_for(key), &scratch));
    canonical_url url;
    bg_status status = canonicalise(key, scratch.bytes, &url);
    if (status == BG_OK && for_lookup)
        expand(&url, found, context);
    else if (status == BG_OK)
        found(context, url.text);
    bg_drop_scratch(filter, &scratch);
    return status;
}

const bg_key_type bg_url_keys = {
    .name = "url",
    .default_rate = BG_BLOCKLIST_RATE,
    .lookup_keys = MAX_HOSTS * MAX_PATHS,
    .folds_text = true,
    .prepare = prepare,
    .split_line = bg_split_url_line,
};
