"""Compressed files and archives."""

import bz2
import gzip
import io
import lzma
import subprocess
import tarfile
import zipfile

import pytest
from keys_read import Reader


@pytest.fixture
def reader(bloomgate, tmp_path):
    return Reader(bloomgate, tmp_path)


def zstd(data):
    return subprocess.check_output(["zstd"], input=data)


def zip_of(members, method=zipfile.ZIP_DEFLATED):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", method) as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return packed.getvalue()


def tar_of(members):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w") as archive:
        for name, data in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return packed.getvalue()


PACKERS = {
    "gz": gzip.compress,
    "zst": zstd,
    "xz": lambda data: lzma.compress(data, preset=0),
    "bz2": lambda data: bz2.compress(data, 5),
    "zip": lambda data: zip_of({"keys.txt": data}),
    "tar.gz": lambda data: gzip.compress(tar_of({"keys.txt": data})),
}


def numbers(count):
    return b"".join(b"%d\n" % i for i in range(count))


@pytest.mark.parametrize("suffix", PACKERS)
def test_contents_tell_the_format(reader, suffix):
    text, pack = numbers(100_000), PACKERS[suffix]
    assert reader.records(reader.write(pack(text))) == text
    assert reader.records(input=pack(text)) == text
    assert reader.records(input=pack(b""), status=1) == b""
    assert reader.records(input=pack("é\n".encode("utf-16"))) == "é\n".encode()


@pytest.mark.parametrize("suffix", ["gz", "zst", "xz", "bz2"])
def test_joined_streams_are_read_to_the_end(reader, suffix):
    first, second = PACKERS[suffix](b"a\nb"), PACKERS[suffix](b"c\n")
    assert reader.records(input=first + second) == b"a\nbc\n"


@pytest.mark.parametrize("suffix", ["gz", "zst", "xz"])
def test_a_cut_in_a_later_stream_is_an_error(reader, suffix):
    packed = PACKERS[suffix](b"a\n")
    for size in range(1, len(packed), 3):
        assert "cut short" in reader.refusal(input=packed + packed[:size])


@pytest.mark.parametrize("suffix", PACKERS)
def test_a_cut_anywhere_is_an_error(reader, suffix):
    packed = PACKERS[suffix](numbers(10))
    for size in [*range(12), *range(len(packed) - 1, 12, -5)]:
        assert "cut short" in reader.refusal(reader.write(packed[:size], f"cut.{suffix}"))


@pytest.mark.parametrize("suffix", PACKERS)
def test_damage_never_gives_other_keys(reader, build_dir, suffix):
    text = numbers(2000)
    packed = PACKERS[suffix](text)
    command = [build_dir / "cli/bloomgate", "check", "-v", reader.filter_of([b"x"])]
    for at in range(12, len(packed), len(packed) // 25):
        damaged = packed[:at] + bytes([packed[at] ^ 4]) + packed[at + 1 :]
        result = subprocess.run(command, input=damaged, capture_output=True, check=False)
        assert result.returncode == 2 or (result.returncode, result.stdout) == (0, text)


@pytest.mark.parametrize("pack", [zip_of, lambda m: zip_of(m, zipfile.ZIP_STORED), tar_of])
def test_each_member_is_a_file_of_its_own(reader, pack):
    members = {
        "lists/one.txt": b"a",
        "__MACOSX/lists/._one.txt": b"\0\5\x16\7",
        "lists/.DS_Store": b"Bud1",
        "empty": b"",
        "zwölf.txt": "b".encode("utf-16"),
        "three.gz": gzip.compress(b"c"),
    }
    assert reader.records(input=pack(members)) == b"a\nb\nc\n"


def test_an_error_names_the_member(reader):
    path = reader.write(zip_of({"good": b"1\n", "dir/": b"", "bad": b"2\nx\n"}), "ids.zip")
    assert "ids.zip/bad:2: " in reader.refusal("--keys", "int64", path)


def test_nesting_is_limited(reader):
    packed = b"a\n"
    for _ in range(4):
        packed = gzip.compress(packed)
    assert reader.records(input=packed) == b"a\n"
    assert "nested more than 4 deep" in reader.refusal(input=gzip.compress(packed))


@pytest.mark.parametrize(
    ("data", "advice"),
    [
        (zip_of({"[Content_Types].xml": b"<Types/>"}), "save it as CSV"),
        (b"SQLite format 3\0\x10\0", "export a column"),
        (b"7z\xbc\xaf\x27\x1c\0\4", "7z x"),
    ],
)
def test_files_that_are_not_text_are_refused(reader, data, advice):
    assert advice in reader.refusal(input=data)
