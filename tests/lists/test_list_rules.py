"""One table of published lists, read through C, the command and Python."""

import re
import subprocess
from dataclasses import dataclass

import pytest
from bloomgate import Error, Filter

SHA1 = "5BAA61E4C9B93F3F0682250B6CF8331B7EE68FD8"
OTHER = "5BAA6" + "0" * 35


@dataclass
class Case:
    text: str
    entries: str = ""  # what adds alone would be given to make the same file
    skipped: int = 0
    error: str = ""
    keys: str | None = "domain"
    name: str = "list.txt"
    min_count: int = 0


def beside_a_name(lines):
    """None of these lines blocks anything."""
    names = "a.example\n" * len(lines)
    return Case(names + "\n".join(lines), "a.example", skipped=len(lines))


ZONE = """$TTL 1h
$ORIGIN rpz.test.
@ IN SOA localhost. root.localhost. (
        2027010101 ; serial
        1h 15m
ns.test.
)
  IN NS localhost.
a.example CNAME . ; a comment
*.a.example 300 IN CNAME .
b.example.RPZ.test. IN 300 cname *.
c.example TXT "listed; (since May"
          CNAME rpz-drop.
d.example A 0.0.0.0
$ORIGIN e.example.rpz.test.
www CNAME .
* CNAME .
"""

TRANSFER = """rpz.test.\t60\tIN\tSOA\tns.test. root.test. 1 2 3 4 5
a.example.rpz.test.\t60\tIN\tCNAME\t.
"""

UNBOUND = """server:
  local-zone: "a.example." always_nxdomain # since May
  local-zone: b.example redirect
  local-zone: "localhost." static
  local-data: "c.example. 60 IN A 0.0.0.0"
  local-data: 'd.example AAAA ::1'
"""

CASES = {
    "hosts": Case(
        "\ufeff# ads\r\n::1 localhost\r\n0.0.0.0 a.example\u00a0b.example\r\n",
        "a.example b.example",
    ),
    "partly bad hosts line": Case("0.0.0.0 a.example bad!name b.example", "a.example b.example", 1),
    "hosts named as records": Case("10.0.0.1 ns a.example", "ns a.example"),
    "adblock": Case(
        "[Adblock Plus]\n||a.example^$important\n|b.example^\n||*.c.example^\n"
        "||d.example^$dnsrewrite=NXDOMAIN,important\ne.example$important",
        "*.a.example b.example ||*.c.example^ *.d.example e.example",
    ),
    "dnsmasq": Case(
        "address=/a.example/b.example/0.0.0.0\naddress=/.c.example/#\nlocal=/d.example/\n"
        "server=/*.e.example/ # see http://x/\naddress=/zip/",
        "*.a.example *.b.example *.c.example *.d.example ||*.e.example^ *.zip",
    ),
    "unbound": Case(UNBOUND, "*.a.example *.b.example c.example d.example"),
    "zone": Case(
        ZONE,
        "a.example ||*.a.example^ b.example c.example d.example www.e.example ||*.e.example^",
    ),
    "zone transfer": Case(TRANSFER, "a.example"),
    "zone without an origin": Case("@ SOA a. b. 1 2 3 4 5\na.example CNAME .", "a.example"),
    "widening": beside_a_name(
        ["*..com", "..com", "||.com^", "*.%2ecom", "*.。com", "address=/..com/", "*..com CNAME ."]
        + ["||b.example:8080^", "||b.example/ads^", "b.example##.ad", "b.example$$script"]
    ),
    "rules that block nothing": beside_a_name(
        ["||b.example^$badfilter", "||b.example^$important,badfilter", "@@||b.example^$important"]
        + ["||b.example^$dnstype=AAAA", "||b.example^$denyallow=c.b.example"]
        + [
            "||b.example^$dnsrewrite=192.0.2.1",
            "server=/b.example/192.0.2.1",
            "server=/b.example/#",
        ]
        + ["address=/#/", "address=//", "address=/*b.example/", 'local-zone: "." refuse']
        + ['local-zone: "b.example." transparent', 'local-data: "b.example. A 192.0.2.1"']
        + ["b.example CNAME rpz-passthru.", "b.example CNAME safe.example.", "* CNAME ."]
        + ["32.1.2.0.192.rpz-ip CNAME .", "ns.b.example.rpz-nsdname CNAME ."]
    ),
    "only comments": Case("# nothing today\n"),
    "no usable rule": Case("! rules\n@@||a.example^\n/ads/", error="no usable rule"),
    "no usable URL": Case("||a.example^", keys="url", error="no usable rule"),
    "mostly junk": Case("<html>\na.example\n</html>", error="mostly junk: 2 of 3"),
    "urls": Case(
        "\u3000http://a.example/x\u00a0\nb.example##.ad\n..co.uk\nc.example/x\\y # note",
        "a.example/x c.example/x/y",
        skipped=2,
        keys="url",
    ),
    "padding": Case(f"{SHA1}:3\r\n\ufeff{OTHER}:0\r\n", SHA1, keys="sha1"),
    "least count": Case(f"{SHA1}:5\n{OTHER}:4", SHA1, keys="sha1", min_count=5),
    "least count without counts": Case(SHA1, keys="sha1", min_count=5, error="needs lines of HASH"),
    "range": Case(f"{SHA1[5:]}:3\r\n{OTHER[5:]}:0", SHA1, keys="sha1", name="5BAA6.txt"),
    "another digest": Case(f"{SHA1}\n{SHA1[:32]}:0", keys="sha1", error="like an NTLM hash"),
    "text": Case("Ann\n \n\nBo ", "ann bo", keys="text"),
    "default keys": Case("a.example\n||\n127.0.0.1", "a.example || 127.0.0.1", keys=None),
    "whole lines": Case("||a.example^", "||a.example^", keys="bytes"),
    **{
        f"no key type for {line}": Case(f"# ads\n{line}", keys=None, error="like a blocklist")
        for line in ["0.0.0.0 a.example", "127.0.0.1\tlocalhost", "||a.example^$third-party"]
        + ["[Adblock Plus]", "local=/a.example/", "a.example CNAME ."]
    },
}


def outcome(done, count_skips):
    assert done.returncode in (0, 2)
    return done.stderr.decode() if done.returncode else count_skips(done)


def through_c(case, source, target, build_dir):
    keys = [case.keys] if case.keys else []
    command = [build_dir / "tests" / "read_list", target, source, str(case.min_count), *keys]
    return outcome(subprocess.run(command, capture_output=True), lambda done: int(done.stdout))


def through_the_command(case, source, target, build_dir):
    command = [build_dir / "cli" / "bloomgate", "build", "-o", target, "-n100", "-p1e-9", source]
    command += [f"--keys={case.keys}"] * bool(case.keys)
    command += [f"--min-count={case.min_count}"] * bool(case.min_count)
    return outcome(
        subprocess.run(command, capture_output=True),
        lambda done: sum(map(int, re.findall(rb"skipped (\d+)", done.stderr))),
    )


def through_python(case, source, target, _):
    made, skipped = Filter(100, 1e-9, **{"keys": case.keys} if case.keys else {}), []
    on_skip = (lambda number, _: skipped.append(number)) if case.keys in ("domain", "url") else None
    try:
        with open(source, "rb") as lines:
            made.update_from_list(lines, on_skip, min_count=case.min_count)
    except (Error, ValueError) as error:
        return str(error)
    made.save(target)
    return len(skipped)


@pytest.mark.parametrize("read", [through_c, through_the_command, through_python])
@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_every_front_end_makes_the_same_file(case, read, build_dir, tmp_path):
    source, target = tmp_path / case.name, tmp_path / "made.bgf"
    source.write_bytes(case.text.encode())
    result = read(case, source, target, build_dir)
    if case.error:
        assert case.error in str(result)
        assert not target.exists()
        return
    expected = Filter(100, 1e-9, keys=case.keys or "bytes")
    for entry in case.entries.split():
        expected.add(entry)
    assert result == case.skipped
    assert target.read_bytes() == expected.to_bytes()


def test_python_takes_a_range_by_name_and_lines_that_end_in_cr():
    breached = Filter(10, 1e-9, keys="sha1")
    breached.update_from_list([f"{OTHER[5:]}:0\r{SHA1[5:]}:3\r"], name="5BAA6")
    assert breached.contains_many([SHA1, OTHER]) == [True, False]
