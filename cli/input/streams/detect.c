/* Telling from its first bytes how an input is packed and encoded. */
#include "stream.h"

#include <strings.h>

enum { MAX_DEPTH = 4, TAR_SUM_AT = 148, TAR_SUM_SIZE = 8, TAR_MARK_AT = 257, TAR_MARK_SIZE = 8 };

#define BYTES(text)                                                                                \
    { text, sizeof(text) - 1 }

typedef enum treatment { INFLATE, DECOMPRESS, UNZIP, DECODE, KEEP, REFUSE } treatment;

/* No signature holds a newline, so waiting for the rest of one never holds back a line. */
static const struct signature {
    bg_key start;
    treatment treatment;
    const char *detail; /* the usual suffix, the encoding, or the reason to refuse */
} signatures[] = {
    {BYTES("\x1F\x8B\x08"), INFLATE, ".gz"},
    {BYTES("\x28\xB5\x2F\xFD"), DECOMPRESS, ".zst"},
    {BYTES("\x50\x2A\x4D\x18"), DECOMPRESS, ".zst"}, /* the skippable frame that pzstd writes */
    {BYTES("\xFD\x37zXZ\0"), DECOMPRESS, ".xz"},
    {BYTES("\x04\x22\x4D\x18"), DECOMPRESS, ".lz4"},
    {BYTES("\x02\x21\x4C\x18"), DECOMPRESS, ".lz4"}, /* its legacy frame */
    {BYTES("BZh91AY&SY"), DECOMPRESS, ".bz2"},
    {BYTES("BZh9\x17rE8P\x90"), DECOMPRESS, ".bz2"}, /* of no text */
    {BYTES("PK\3\4"), UNZIP, ".zip"},
    {BYTES("PK\5\6"), UNZIP, ".zip"},
    {BYTES("PK\7\bPK\3\4"), UNZIP, ".zip"}, /* these two were made to be split */
    {BYTES("PK00PK\3\4"), UNZIP, ".zip"},
    {BYTES("\xEF\xBB\xBF"), KEEP, "UTF-8"},
    {BYTES("\xFF\xFE\0\0"), DECODE, "UTF-32"},
    {BYTES("\0\0\xFE\xFF"), DECODE, "UTF-32"},
    {BYTES("\xFF\xFE"), DECODE, "UTF-16"},
    {BYTES("\xFE\xFF"), DECODE, "UTF-16"},
    {BYTES("7z\xBC\xAF\x27\x1C"), REFUSE, "this is a 7z archive; unpack it with `7z x -so`"},
    {BYTES("Rar!\x1A\x07"), REFUSE, "this is a RAR archive; unpack it with `unrar p -inul`"},
    {BYTES("\x1F\x9D\x90"), REFUSE, "this is a .Z file; unpack it with `zcat`"},
    {BYTES("LZIP\1"), REFUSE, "this is an lzip file; unpack it with `lzip -dc`"},
    {BYTES("\x89LZO\0"), REFUSE, "this is an lzop file; unpack it with `lzop -dc`"},
    {BYTES("\xD0\xCF\x11\xE0"), REFUSE, "this is an office document; save it as CSV or text"},
    {BYTES("SQLite format 3\0"), REFUSE, "this is a SQLite database; export a column as text"},
    {BYTES("\x89"
           "BGF\r"),
     REFUSE, "this is a filter, not a list of keys; `merge` joins filters"},
    {BYTES("PAR1\x15"), REFUSE, "this is a Parquet file; export a column as text"},
};

static bool is_named_for(const char *name, const struct signature *signature) {
    const char *suffix = strrchr(name, '.');
    return signature->treatment <= UNZIP && suffix && strcasecmp(suffix, signature->detail) == 0;
}

/* Whether the two are equal as far as both go. */
static bool agrees(bg_key ahead, bg_key signature) {
    const char *seen = ahead.data, *wanted = signature.data;
    bool bzip2 = slice_starts_with(signature, "BZh"); /* its fourth byte is any level */
    for (size_t i = 0; i < ahead.size && i < signature.size; i++)
        if (bzip2 && i == 3 ? seen[i] < '1' || seen[i] > '9' : seen[i] != wanted[i])
            return false;
    return true;
}

static int identify(stream *top, const char *name, const struct signature **found) {
    for (size_t i = 0; i < sizeof signatures / sizeof *signatures; i++) {
        const struct signature *signature = &signatures[i];
        while (agrees(stream_ahead(top), signature->start)) {
            if (stream_ahead(top).size >= signature->start.size) {
                *found = signature;
                return 0;
            }
            ssize_t size = stream_look_further(top);
            if (size < 0)
                return -1;
            if (size > 0)
                continue;
            if (!top->below && is_named_for(name, signature))
                return stream_fail(top->host, "the archive is cut short");
            break;
        }
    }
    return 0;
}

/* Until a line has come there is nothing to hold back, so a tar's header can be waited for. */
static int await_line_or_tar_header(stream *top, char terminator) {
    for (;;) {
        bg_key ahead = stream_ahead(top);
        if (ahead.size >= TAR_BLOCK || memchr(ahead.data, terminator, ahead.size))
            return 0;
        ssize_t size = stream_look_further(top);
        if (size <= 0)
            return (int)size;
    }
}

/* The oldest format has no mark, only this: an octal sum that takes its own place as spaces. */
static bool has_tar_checksum(const unsigned char header[TAR_BLOCK]) {
    char digits[TAR_SUM_SIZE + 1] = "";
    memcpy(digits, header + TAR_SUM_AT, TAR_SUM_SIZE);
    unsigned long sum = 0;
    for (size_t i = 0; i < TAR_BLOCK; i++)
        sum += i >= TAR_SUM_AT && i < TAR_SUM_AT + TAR_SUM_SIZE ? ' ' : header[i];
    return header[TAR_BLOCK - 1] == 0 && sum == strtoul(digits, NULL, 8);
}

static bool is_tar(bg_key ahead) {
    const unsigned char *bytes = ahead.data;
    bool marked = ahead.size >= TAR_MARK_AT + TAR_MARK_SIZE &&
                  (memcmp(bytes + TAR_MARK_AT, "ustar\00000", TAR_MARK_SIZE) == 0 ||
                   memcmp(bytes + TAR_MARK_AT, "ustar  ", TAR_MARK_SIZE) == 0);
    return marked || (ahead.size >= TAR_BLOCK && has_tar_checksum(bytes));
}

static bool is_binary(bg_key ahead) {
    for (const char *byte = ahead.data; byte < slice_end(ahead); byte++)
        if ((unsigned char)*byte < '\t')
            return true;
    return false;
}

/* Text is welcome under any name, as browsers unpack a download and keep its suffix. */
static bool is_headless_archive(const stream *top, const char *name, const input_options *options) {
    if (top->below || options->nul_separated || options->encoding)
        return false;
    for (size_t i = 0; i < sizeof signatures / sizeof *signatures; i++)
        if (is_named_for(name, &signatures[i]))
            return is_binary(stream_ahead(top));
    return false;
}

/* Whether just every other byte of the first line is NUL. Read as bytes, no key would match. */
static bool is_unmarked_utf16(bg_key ahead) {
    const char *start = ahead.data, *end = memchr(start, '\n', ahead.size);
    if (!end || end - start < 2)
        return false;
    for (const char *byte = start; byte <= end; byte++)
        if ((*byte == '\0') != ((end - byte) % 2 == 1))
            return false;
    return true;
}

/* A byte-order mark outranks `encoding`, except that UTF-8 asks for the bytes as they are. */
static int decode(stream **top, const struct signature *mark, const input_options *options) {
    const char *encoding = options->encoding;
    if (encoding && (strcasecmp(encoding, "UTF-8") == 0 || strcasecmp(encoding, "UTF8") == 0))
        return 0;
    if (mark)
        return mark->treatment == KEEP ? 0 : stream_push_decoder(top, mark->detail);
    if (encoding)
        return stream_push_decoder(top, encoding);
    bg_key ahead = stream_ahead(*top);
    if (!options->nul_separated && is_unmarked_utf16(ahead))
        return stream_fail((*top)->host,
                           "this looks like UTF-16 with no byte-order mark; give --encoding "
                           "utf-16%s, or --encoding utf-8 to take the bytes as they are",
                           *(const char *)ahead.data ? "le" : "be");
    return 0;
}

int stream_detect(stream **top, const char *name, const input_options *options) {
    while ((*top)->depth <= MAX_DEPTH) {
        const struct signature *found = NULL;
        if (identify(*top, name, &found) < 0)
            return -1;
        if (!found && await_line_or_tar_header(*top, options->nul_separated ? '\0' : '\n') < 0)
            return -1;
        if (!found && is_tar(stream_ahead(*top)))
            return stream_push_archive(top, PACKED_TAR);
        if (!found && is_headless_archive(*top, name, options))
            return stream_fail((*top)->host, "the archive is damaged, or is a part of a split one");
        if (!found || found->treatment == DECODE || found->treatment == KEEP)
            return decode(top, found, options);
        if (found->treatment == REFUSE)
            return stream_fail((*top)->host, "%s", found->detail);
        if (found->treatment == UNZIP)
            return stream_push_archive(top, PACKED_ZIP);
        if ((found->treatment == INFLATE ? stream_push_gzip(top)
                                         : stream_push_archive(top, PACKED_STREAM)) < 0)
            return -1;
    }
    return stream_fail((*top)->host, "archives are nested more than %d deep", MAX_DEPTH);
}
