"""Hosts are read as browsers read them, and as the files of release 0.1.0 hold them."""

import json
import random
import re
import shutil
import subprocess
from bisect import bisect_right
from pathlib import Path

import pytest
import unicodedata2
from bloomgate import BadKeyError, Filter
from idna import uts46data

PINNED = Path(__file__).parents[1] / "pinned"

ALPHABETS = [
    "abcXYZ019-_",
    "aeoüÜéÉßẞǅİıſ-",
    "aeou\u0301\u0308\u0323\u0302\u0328ệǖạ",
    "αΣςσΐάΩ\u0345\u0313\u0301ᾳ",
    "пример\u0306иЙЁѠѡ",
    "例えテスト\u3099かｶﾞ㍿㌀\uf900",
    "한글\u1100\u1161\u11a8가ㄱㅏ",
    "क\u093c\u094dषড়\u09c7\u09be\u0bc6\u0bbe\u0e38\u0e48กำ",
    "☃❤🫠😀a$&!*=≠\u0338",
    "ＡｂⅣ①ﬁ™𝐀\u00ad\u200b\ufe0fa",
]
DOTS = [".", ".", ".", "。", "．", "｡", "%2e"]

NODE = """
const hosts = JSON.parse(require("fs").readFileSync(0, "utf8"));
const read = host => { try { return new URL(`http://${host}/`).hostname } catch { return null } };
console.log(JSON.stringify(hosts.map(read)));
"""


def generated_names(count):
    chance = random.Random(1)

    def label():
        return "".join(chance.choices(chance.choice(ALPHABETS), k=chance.randint(1, 6)))

    return [
        "".join(label() + chance.choice(DOTS) for _ in range(chance.randint(1, 3)))
        + f"n{i}.example"
        for i in range(count)
    ]


def generated_addresses(count):
    chance = random.Random(2)
    parts = ["0", "1", "010", "0x", "0X7f", "255", "256", "65535", "0xffffff", "１"]
    groups = ["0", "0", "0", "00", "1", "AbC", "fffe"]
    for _ in range(count):
        yield ".".join(chance.choices(parts, k=chance.randint(1, 4)))
        full = ":".join(["2", *chance.choices(groups, k=7)][:: chance.choice([1, -1])])
        yield f"[{full.replace(':0:', '::', chance.randint(0, 1))}]"


@pytest.fixture(scope="module")
def browsed():
    """Each host that Node's URL takes, and what it makes of it."""
    if not shutil.which("node"):
        pytest.skip("needs node")
    hosts = [*generated_names(4000), *generated_addresses(500)]
    read = json.loads(
        subprocess.check_output(["node", "-e", NODE], input=json.dumps(hosts).encode())
    )
    pairs = [
        (host, seen)
        for host, seen in zip(hosts, read, strict=True)
        if seen and ".." not in f".{seen}"
    ]
    assert len(pairs) > 3000
    return [pair for pair in pairs if not pair[1].startswith("[::")]  # we end some in decimals


def test_a_url_is_stored_under_the_host_that_a_browser_opens(browsed):
    def stored(host):
        one = Filter(1, 1e-9, keys="url")
        one.add(f"http://{host}/")
        return one.to_bytes()

    # Older versions of Node follow the mapping of Unicode 15.0 for a capital sharp s.
    assert [h for h, seen in browsed if stored(h) != stored(seen) and "ẞ" not in h] == []


@pytest.mark.parametrize("keys", ["domain", "url"])
def test_an_odd_label_does_not_hide_the_site_under_it(browsed, keys):
    named = [(host, seen) for host, seen in browsed if seen.endswith(".example")]
    blocked = Filter(len(named), 1e-9, keys=keys)
    blocked.update("." + ".".join(seen.split(".")[-2:]) for _, seen in named[::2])
    answers = blocked.contains_many([f"http://{host}/" for host, _ in named])
    assert answers == [i % 2 == 0 for i in range(len(named))]


@pytest.mark.parametrize("keys", ["domain", "url"])
@pytest.mark.parametrize(
    ("entry", "asked", "is_blocked"),
    [
        ("xn--bcher-kva.example", "http://a-.bücher.example/", True),
        ("evil.example", "http://é-.evil。example/", True),
        ("evil.example", f"http://{'a' * 70}.evil.example/", True),
        ("xn--fa-hia.example", "☃.faß.example", True),
        ("fass.example", "☃.faß.example", False),
        ("strasse.example", "straße.example", False),
        ("evil.example", "\u3000http://evil.example\u00a0", True),
    ],
)
def test_a_blocked_name_is_found_and_no_other(keys, entry, asked, is_blocked):
    blocked = Filter(10, 1e-9, keys=keys)
    blocked.add(f".{entry}")
    assert blocked.contains_many([asked]) == [is_blocked]


@pytest.mark.parametrize("asked", ["http://evil.example x", "http://evil.example,1.5"])
def test_a_url_with_other_text_after_it_is_no_other_site(asked):
    with pytest.raises(BadKeyError):
        Filter(10, keys="domain").contains_many([asked])


def test_a_backslash_is_a_slash_up_to_the_query():
    blocked = Filter.build(["a.example/bad/", "a.example/?a/b"], 1e-9, keys="url")
    asked = [r"http://a.example/bad\x", r"http://a.example\x\..\bad\x"]
    others = ["http://a.example/bad%5Cx", r"http://a.example/?a\b"]
    assert blocked.contains_many(asked + others) == [True, True, False, False]


@pytest.mark.parametrize("keys", ["domain", "url"])
def test_files_of_the_first_release_hold_every_key_that_was_added(keys):
    """That release wrote these with libidn2 2.3.3."""
    added = (PINNED / "spellings" / f"{keys}.txt").read_bytes().split(b"\n")[:-1]
    stored = Filter.open(PINNED / "spellings" / f"{keys}.bgf")
    assert [
        key for key, found in zip(added, stored.contains_many(added), strict=True) if not found
    ] == []


def test_a_stored_rule_for_subdomains_alone():
    stored = Filter.open(PINNED / "spellings" / "subdomains-alone.bgf")
    assert stored.contains_many(["www.a.example", "a.example"]) == [True, False]


@pytest.mark.slow
def test_every_code_point_and_many_marks_are_spelled_as_unicode_says():
    def mapped(letter):
        row = bisect_right(uts46data.uts46_starts, ord(letter)) - 1
        is_mapped = chr(uts46data.uts46_statuses[row]) in "MI"
        return (uts46data.uts46_replacements[row] or "") if is_mapped else letter

    def spelled(label):
        text = unicodedata2.normalize("NFC", "".join(map(mapped, label)))
        return text if text.isascii() else "xn--" + text.encode("punycode").decode()

    letters = [chr(point) for point in range(0x80, 0x30000) if not 0xD800 <= point < 0xE000]
    parts = [c for c in letters if unicodedata2.normalize("NFD", c) != c and not "각" < c <= "힣"]
    chance = random.Random(3)
    labels = [f"a{letter}" for letter in letters]
    for letter in parts * 10:
        extra = chance.choices("\u0301\u0323\u0334\u0345\u0f71\u1161\u11a8" + letter, k=2)
        points = [*unicodedata2.normalize("NFD", letter), *extra]
        labels.append("a" + "".join(chance.sample(points, len(points))))
    pairs = [(label, spelled(label)) for label in labels]
    pairs = [pair for pair in pairs if re.fullmatch("[a-z0-9-]+", pair[1])]
    known = Filter.build([f"{name}.n{i}" for i, (_, name) in enumerate(pairs)], 1e-9, keys="domain")
    answers = known.contains_many([f"{label}.n{i}" for i, (label, _) in enumerate(pairs)])
    assert len(pairs) > 200_000
    assert [pair for pair, found in zip(pairs, answers, strict=True) if not found] == []
