"""Blocklists and lists of password hashes, as they are published."""

import hashlib

import pytest

BOM = b"\xef\xbb\xbf"
HASHES = [hashlib.sha1(b"%d" % i).hexdigest().upper().encode() for i in range(4)]


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
def test_a_hosts_file(reader, ending):
    lines = [b"# ads", b"127.0.0.1 localhost", b"0.0.0.0 a.example b.example #c.example"] * 5000
    path = reader.write(ending.join(lines))
    assert reader.expect([b"a.example", b"b.example"], path, key_type="domain") == ""


@pytest.mark.parametrize("line", [b"0.0.0.0 a.example", b"127.0.0.1\tlocalhost", b"||a.example^"])
def test_a_blocklist_without_a_key_type_is_pointed_out(reader, line):
    text = b"127.0.0.1 - - GET /\n" + (line + b"\n") * 100_000
    path, done = reader.build(input=text)
    assert done.stderr.count(b"standard input:2 looks like a blocklist") == 1
    assert done.stderr.count(b"\n") == 1
    chosen, done = reader.build("--keys", "bytes", input=text)
    assert (chosen.read_bytes(), done.stderr) == (path.read_bytes(), b"")


def test_junk_and_rules_are_skipped_and_reported(reader):
    text = b"a.example\n" * 50_000 + b"<b>\n@@||x.example^\nb.example\n</b>\n"
    path = reader.write(text)
    notice = reader.expect([b"a.example", b"b.example"], path, key_type="domain")
    assert f"skipped 2 lines of junk, first at {path}:50001" in notice
    assert f"skipped 1 rule that a filter cannot express, at {path}:50002" in notice


def test_a_file_that_is_mostly_junk_is_refused_among_good_ones(reader):
    good = reader.write(b"a.example\n" * 10)
    page = reader.write(b"# list\n<html>\nb.example\n</html>\n")
    message = reader.refusal("--keys", "domain", good, page)
    assert f"{page}: mostly junk: 2 of 3" in message
    assert "line 2" in message


def test_junk_is_an_error_in_a_lookup(reader, bloomgate):
    blocked = reader.filter_of([b"a.example"], "domain")
    assert b":2: " in bloomgate("check", blocked, input=b"a.example\n<b>\n", status=2).stderr


def test_a_column_of_urls_may_hold_junk(reader):
    text = b'# id,url\n"1","http://a.example/x,y"\n"2","n a"\n"3","http://b.example/"\n'
    urls = [b"http://a.example/x,y", b"http://b.example/"]
    assert "1 line of junk" in reader.expect(urls, "--column", "url", input=text, key_type="url")


def test_counts_padding_and_marks(reader):
    text = (
        BOM
        + b"%s:4\r\n%s:0\r\n" % tuple(HASHES[:2])
        + BOM
        + b"%s:5\r\n%s:%d"
        % (
            *HASHES[2:],
            10**30,
        )
    )
    reader.expect([HASHES[0], *HASHES[2:]], input=text, key_type="sha1")
    reader.expect(HASHES[2:], "--min-count", "5", input=text, key_type="sha1")


@pytest.mark.parametrize(("key_type", "digits"), [("sha1", 40), ("ntlm", 32)])
def test_range_files_take_their_first_digits_from_their_names(reader, tmp_path, key_type, digits):
    hashes = [digest[:digits] for digest in HASHES]
    padding = b"0" * (digits - 5) + b":0\r\n"
    paths = [reader.write(padding + h[5:] + b":3", f"pwned/{h[:5].decode()}.txt") for h in hashes]
    reader.write(b"not a range", "pwned/sha1.index")
    notice = reader.expect(hashes, tmp_path / "pwned", key_type=key_type)
    assert "has only 4 of the 1048576 ranges" in notice
    reader.expect(hashes[:1], paths[0], key_type=key_type)


def test_a_folder_without_ranges_is_refused(reader, tmp_path):
    assert "no range files" in reader.refusal("--keys", "sha1", tmp_path)


@pytest.mark.parametrize(
    "line", [HASHES[1][:32] + b":9", HASHES[1][:32] + b":1", HASHES[1] + b":", b"hunter2:x", b":9"]
)
def test_a_line_that_is_no_hash_is_refused_without_being_quoted(reader, line):
    path = reader.write(HASHES[0] + b":9\n" + line + b"\n")
    message = reader.refusal("--keys", "sha1", "--min-count", "5", path)
    assert f"{path}:2: " in message
    assert "hunter2" not in message


def test_min_count_needs_counts(reader):
    assert ":1: --min-count needs" in reader.refusal(
        "--keys=sha1", "--min-count=2", input=HASHES[0]
    )
    assert "sha1 or ntlm" in reader.refusal("--min-count=2", input=b"a:3\n")


def test_a_list_is_read_while_its_filter_grows(reader, bloomgate):
    path = reader.write(b"".join(b"0.0.0.0 host%d.example\n" % i for i in range(100_000)))
    grown, _ = reader.build("--kind", "scalable", "--keys", "domain", "--threads", "4", path)
    names = path.read_bytes().replace(b"0.0.0.0 ", b"")
    assert bloomgate("check", "-c", grown, input=names).stdout == b"100000\n"
