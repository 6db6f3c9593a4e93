"""Blocklists and lists of password hashes, as they are published."""

import hashlib
import os
import subprocess

import pytest

BOM = b"\xef\xbb\xbf"
HASHES = [hashlib.sha1(b"%d" % i).hexdigest().upper().encode() for i in range(4)]


@pytest.mark.parametrize("ending", [b"\n", b"\r\n", b"\r"])
def test_a_hosts_file(reader, ending):
    lines = [b"# ads", b"127.0.0.1 localhost", b"0.0.0.0 a.example b.example #c.example"] * 5000
    path = reader.write(ending.join(lines))
    assert reader.expect([b"a.example", b"b.example"], path, key_type="domain") == ""


def test_a_blocklist_without_a_key_type_is_refused_with_both_ways_out(reader):
    log = reader.write(b"127.0.0.1 - - GET /\n|| a | b ||\n" * 2000)
    hosts = reader.write(b"# ads\n0.0.0.0 a.example\n")
    message = reader.refusal(log, hosts)
    assert f"{hosts}:2: this looks like a blocklist" in message
    assert "--keys domain" in message
    assert "--keys bytes" in message
    assert reader.expect([b"# ads", b"0.0.0.0 a.example"], hosts) == ""


@pytest.mark.skipif("BLOOMGATE_SANITIZER" in os.environ, reason="it takes memory too")
def test_a_huge_hosts_line_takes_little_more_than_its_size(reader, build_dir, tmp_path):
    line = b"0.0.0.0 first.example" + b" a" * 2_000_000 + b" last.example\n"
    path, made = reader.write(line), tmp_path / "made.bgf"
    command = [build_dir / "cli" / "bloomgate", "build", "-o", made, "--keys=domain", "-n100"]
    peak = subprocess.check_output(
        ["time", "-f%M", *command, "-p1e-9", path], stderr=subprocess.STDOUT
    )
    names = [b"first.example", b"a", b"last.example"]
    expected, _ = reader.build("--keys=domain", input=b"0.0.0.0 " + b" ".join(names))
    assert made.read_bytes() == expected.read_bytes()
    assert int(peak) * 1024 < 10 * len(line)  # a key for each name would take 16 times


def test_a_failure_within_a_huge_line_names_it(reader):
    line = b"0.0.0.0" + b"".join(b" n%d" % i for i in range(200_000))
    path = reader.write(b"a.example\n" + line + b"\nb.example\n")
    assert f"{path}:2: " in reader.refusal("--keys=domain", "--kind=cuckoo", path, capacity=90_000)


@pytest.mark.parametrize("threads", [1, 4])
def test_a_zone_is_read_in_order_on_any_number_of_threads(reader, threads):
    text, names = b"$ORIGIN rpz.test.\n@ SOA a. b. (\n" + b" 1 ; serial\n" * 30_000 + b" )\n", []
    for site in range(8):
        text += b"$ORIGIN site%d.rpz.test.\n" % site
        text += b"".join(b"host%d CNAME .\n" % host for host in range(8000))
        names += [b"host%d.site%d" % (host, site) for host in range(8000)]
    assert reader.expect(names, f"-j{threads}", reader.write(text), key_type="domain") == ""


def test_range_files_are_found_in_nested_folders(reader, tmp_path):
    for digest, folder in zip(HASHES, ["", "a", "a/b", "5BAA6"], strict=True):
        (tmp_path / "pwned" / folder).mkdir(parents=True, exist_ok=True)
        reader.write(digest[5:] + b":3", f"pwned/{folder}/{digest[:5].decode()}.txt")
    (tmp_path / "pwned/a/loop").symlink_to(tmp_path / "pwned")
    assert "only 4 of" in reader.expect(HASHES, tmp_path / "pwned", key_type="sha1")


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
