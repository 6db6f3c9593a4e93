"""Writes the tables in modules/blocklists/unicode/, from the packages idna and unicodedata2.

Filters store what these tables make of a name. After a newer Unicode maps a code point in another
way, lookups must go on trying the earlier spelling: see bg_spelling.
"""

import textwrap
from bisect import bisect_right
from collections.abc import Iterable
from pathlib import Path

import unicodedata2 as unicode
from idna import idnadata, uts46data
from idna.intranges import intranges_contain

FOLDER = Path(__file__).parents[1] / "modules" / "blocklists" / "unicode"
POINTS = range(0x80, 0x110000)

# These match idna.c.
KEPT, SHIFTED, ALTERNATING, REPLACED = range(4)
SYMBOL, COMPOSES = 1 << 8, 1 << 9
HANGUL_VOWELS_AND_TAILS = [*range(0x1161, 0x1176), *range(0x11A8, 0x11C3)]


def canonical_pairs() -> list[tuple[int, int, int]]:
    """Each code point that NFC composes, and its two parts."""
    pairs = []
    for point in POINTS:
        parts = unicode.decomposition(chr(point)).split()
        is_pair = len(parts) == 2 and parts[0][0] != "<" and not 0xAC00 <= point <= 0xD7A3
        if is_pair and unicode.normalize("NFC", chr(point)) == chr(point):
            pairs.append((point, int(parts[0], 16), int(parts[1], 16)))
    return pairs


class Mapping:
    """UTS 46, as runs of code points that are treated alike."""

    def __init__(self, pairs: list[tuple[int, int, int]]) -> None:
        self.composing = {second for _, _, second in pairs} | set(HANGUL_VOWELS_AND_TAILS)
        for composite, first, _ in pairs:
            if first in self.composing:
                self.composing.add(composite)
        self.pool = ""
        self.runs: list[tuple[int, int, int]] = []
        entries = [self.entry(point) for point in POINTS]
        at = 0
        while at < len(entries):
            at += self.add_run(entries, at)

    def entry(self, point: int) -> tuple[int, int]:
        row = bisect_right(uts46data.uts46_starts, point) - 1
        status = chr(uts46data.uts46_statuses[row])
        if status in "MI":
            text = uts46data.uts46_replacements[row] or ""
            assert text == "." or "." not in text
            if len(text) == 1:
                return SHIFTED, ord(text)
            if text not in self.pool:
                self.pool += text
            return REPLACED, self.pool.index(text) << 5 | len(text)
        allowed = any(intranges_contain(point, c) for c in idnadata.codepoint_classes.values())
        symbol = SYMBOL * (status == "V" and not allowed)
        return KEPT, unicode.combining(chr(point)) | symbol | COMPOSES * (point in self.composing)

    def add_run(self, entries: list[tuple[int, int]], at: int) -> int:
        start, (kind, value) = POINTS[at], entries[at]
        size = 0
        while entries[at + size : at + size + 2] == [(SHIFTED, start + size + 1), (KEPT, 0)]:
            size += 2
        if size:
            kind, value = ALTERNATING, 0
        else:
            step = kind == SHIFTED
            while at + size < len(entries) and entries[at + size] == (kind, value + step * size):
                size += 1
        self.runs.append((start, kind, value))
        return size


def write(name: str, numbers: Iterable[int]) -> None:
    credit = (
        f"/* Written by tools/idna_tables.py from Unicode {unicode.unidata_version} and its IDNA "
        "mapping table.\n * The data is copyright Unicode, Inc.: "
        "https://www.unicode.org/license.txt */"
    )
    lines = textwrap.wrap(" ".join(f"{number}," for number in numbers), 100)
    (FOLDER / f"{name}.inc").write_text("\n".join([credit, *lines, ""]))


def main() -> None:
    assert unicode.unidata_version == uts46data.__version__
    pairs = canonical_pairs()
    mapping = Mapping(pairs)
    write("run_starts", (start << 2 | kind for start, kind, _ in mapping.runs))
    write("run_values", (value for _, _, value in mapping.runs))
    write("replacements", map(ord, mapping.pool))
    for name, column in zip(
        ["composites", "firsts", "seconds"], zip(*pairs, strict=True), strict=True
    ):
        write(name, column)


if __name__ == "__main__":
    main()
