"""--column and --field."""

import csv
import io
import json
import random

import pytest

TABLES = {
    "comma": b'id,name\n1,Ann\n2,"Lee, B"\n',
    "semicolon": b"id;name\r\n1,5;Ann\r\n2,5;Lee, B\r\n",
    "tab": b"id\tname\n1\tAnn\n2\tLee, B",
    "bar": b"id|name\n1|Ann\n2|Lee, B\n",
    "padded bars": b"id | name\n 1 | Ann\n 2 | Lee, B\n",
    "all quoted": b'\xef\xbb\xbf"name","id"\n"Ann","1"\n"Lee, B","2"\n',
    "old Mac": b'id,name\r1,Ann\r2,"Lee, B"\r',
    "UTF-16": "id\tname\r\n1\tAnn\r\n2\tLee, B\r\n".encode("utf-16"),
    "title": b'Names, "so far\n\nName,\nid,name\n1,Ann\n2,"Lee, B"\n',
    "Excel hint": b"sep=;\nid;name\n1;Ann\n2;Lee, B\n",
    "comments": b'####\n# name\n# name,id\n"Ann",1\n# so far\n"Lee, B",2\n# 2 rows, in all\n',
    "first column is #": b'#,name\n#1,Ann\n#2,"Lee, B"\n',
    "cells that start with #": b'# colours\nid,name\n#fff,Ann\n#000,"Lee, B"\n',
    "padded": b'id, name, x\n1, Ann , x\n2, "Lee, B", y\n',
    "other case": b'ID,Name \n1,Ann\n2,"Lee, B"\n',
    "blank rows": b'id,name\n1,Ann\n\n  \n,\n2,"Lee, B"\n,\n',
    "one column": b'name\n"Ann"\nLee, B\n',
    "joined": b'id,name\n1,Ann\n\xef\xbb\xbfid,name\r\n2,"Lee, B"\n',
    "stray quotes": b'id,name\n5" disk,Ann\n3" disk,"Lee, B"\n',
    "empty and doubled quotes": b'a,name,b\n"",Ann,""\n"1","Lee, B","say ""hi"""\n',
    "tabs without quoting": b'id\tname\n"Hi" there\tAnn\n2\tLee, B\n',
    "tabs with a lone quote": b'id\tname\n1\tAnn\n2"\tLee, B\n',
    "two-line header": b'"row\nnumber",name\n1,Ann\n2,"Lee, B"\n',
}


@pytest.mark.parametrize("form", TABLES)
def test_tables_as_they_are_saved(reader, form):
    assert reader.expect([b"Ann", b"Lee, B"], "--column", "name", input=TABLES[form]) == ""


@pytest.mark.parametrize(
    "text",
    [
        b'1,a\n2,"b;c"\n',
        b'1,5;a\n2,5;"b;c"\n',
        b"1,2,3\ta\n4,5,6\tb;c\n",
        b"1|a\n2|b;c\n",
        b"Lee, B|a\nKim, C|b;c\n",
        b"x|y|z,a\nx|y|z,b;c\n",
        b"# made by hand\n1,a\n2,b;c\n",
        b'sep=;\n1;a\n2;"b;c"\n',
    ],
)
def test_a_column_by_number(reader, text):
    reader.expect([b"a", b"b;c"], "--column", "2", input=text)


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("threads", ["1", "64"])
def test_cells_are_those_that_python_wrote(reader, separator, threads):
    rng = random.Random(separator)

    def cell(letters):
        return "".join(rng.choices(letters, k=rng.randint(1, 12)))

    rows = [[cell('ab ,;\t"\r\né') for _ in range(3)] for _ in range(10_000)]
    rows += [[cell("abcd é") for _ in range(3)] for _ in range(30_000)]
    rows += [["x", "long\n" * 100_000, "y"], ["x", "last", "y"]]
    written = io.StringIO()
    csv.writer(written, delimiter=separator).writerows([["x", "key", "y"], *rows])
    text = written.getvalue().encode()
    options = ["--column", "key", "--threads", threads]
    reader.expect([row[1].encode() for row in rows], *options, reader.write(text))
    assert reader.records(*options, input=text) == text


@pytest.mark.parametrize(
    "text", [b"\nWord\nsome\nword\n", b"WORD\nWord,Count,Note\nsome,9,x\nword,8,\n"]
)
def test_a_value_that_spells_the_name_is_no_header(reader, text):
    assert ":2: this row has 'word' in another" in reader.refusal("--column", "word", input=text)
    reader.expect([b"some", b"word"], "--column", "Word", input=text)


def test_a_header_is_printed_once_unless_it_changes(reader):
    texts = [b"Title\na,b\n1,2\n", b"a,b\r\n3,4\r\n", b"b;a\n5;6\n"]
    printed = reader.records("--column", "b", *map(reader.write, texts))
    assert printed == b"a,b\n1,2\n3,4\r\nb;a\n5;6\n"


def test_an_empty_cell_is_no_key_and_is_reported(reader):
    notice = reader.expect([b"x"], "--column", "b", input=b'a,b\n"1\n",x\n2,\n3,""\n')
    assert "skipped 2 records with no value, first at standard input:4" in notice


@pytest.mark.parametrize(
    ("column", "text", "message"),
    [
        ("c", b"a,b\n1,2\n", "has a column named 'c'"),
        ("b", b"a,b\n1,2,\nLee, Ann,3\n", ":3: the row has 3 cells and the header only 2"),
        ("a", b"\na,a\n1,2\n", ":2: 2 columns are named 'a'"),
        ("b", b'a,b\n"1\n",2\n3\n', ":4: the row has no column 2"),
        ("3", b"a,b\n", ":1: the row has no column 3"),
        ("a", b'a,b\n1,2\n3,"4\n5,6\n', ":3: a quote is never closed"),
        ("a", b'a,b\n1,"2\n3,"4"\n', ":2: a quoted cell does not end"),
        ("a,b", b"a,b\n1,2\n", ":1: 'a,b' is the whole header"),
        ("a|b", b"a|b\n1|2\n", "repeat --column"),
        ("a,b", b"a,b,c\n1,2,3\n", "repeat --column"),
        ("0", b"a\n", "a number from 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_table_that_cannot_be_read_is_refused(reader, column, text, message):
    assert message in reader.refusal("--column", column, input=text)


@pytest.mark.parametrize(
    ("record", "key"),
    [
        (rb'{"a":{"b":"caf\u00e9 \ud83d\ude00\n\/"}}', "café 😀\n/".encode()),
        (b'{"a":{"b":123456789012345678901234567891}}', b"123456789012345678901234567891"),
        (b' { "a" : { "b" : -1.50 } } ', b"-1.50"),
        (b'{"a":{"b":true}}', b"true"),
        (b'{"a.b":"flat"}', b"flat"),
        (rb'{"cut":"\ud83d","a.b":"\\ud83d\\"}', b"\\ud83d\\"),
        (b'{"b":1,"x":{"a":{"b":2}},"a":{"c":{"b":3},"d":[{"b":4}],"b":5,"bb":6},"ab":7}', b"5"),
        (rb'{"\u0061":{"b":"' + b'\xff"}}', b"\xff"),
    ],
)
def test_a_field_gives_its_value(reader, record, key):
    reader.expect([key], "--field", "a.b", input=b"\xef\xbb\xbf" + record + b"\r\n \n")


def test_json_records_come_out_unchanged(reader):
    ids = [2**64 + i for i in range(30_000)]
    text = "".join(json.dumps({"n": "é", "id": id_}) + "\n" for id_ in ids).encode()
    reader.expect([b"%d" % id_ for id_ in ids], "--field", "id", reader.write(text))
    assert reader.records("--field", "id", reader.write(text)) == text


def test_null_is_no_key_and_is_reported(reader):
    text = b'{"a":{"b":1}}\n{"a":{"b":null}}\n{"a":null}\n'
    assert "skipped 2 records" in reader.expect([b"1"], "--field", "a.b", input=text)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (b'{"b":"secret"}', "the record has no field 'a'"),
        (b'{"a":["secret"]}', "the field is an object or an array"),
        (b'{"a":"secret"', "expected one JSON object"),
        (b'{"a":"secret"}{"a":2}', "expected one JSON object"),
        (b'[{"a":"secret"}]', "expected one JSON object"),
        (b'{"a":1} 5', "expected one JSON object"),
        (b'{"a":1} "secret', "not valid JSON"),
        (b'{"a":secret}', "not valid JSON"),
        (rb'{"a":"secret\ud83d"}', "the field holds half a surrogate pair"),
        (rb'{"a":"\"\ud83d\u0041"}', "the field holds half a surrogate pair"),
        (rb'{"a":"\ud83d\ude00\ude00"}', "the field holds half a surrogate pair"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_record_is_refused_without_being_quoted(reader, line, message):
    error = reader.refusal("--field", "a", input=b'{"a":0}\n' + line + b'\n{"a":0}\n')
    assert f":2: {message}" in error
    assert "secret" not in error


def test_options_that_conflict(reader):
    assert "not both" in reader.refusal("--column", "a", "--field", "a", input=b"")
    assert "only once" in reader.refusal("--match", "a", "--match", "b", input=b"a,b\n")
    assert "needs --column" in reader.refusal("--separator", ",", input=b"a,b\n")
    assert "not in several" in reader.refusal("--column=1", "--column=2", "--match=a", input=b"")
    assert "-z does not go" in reader.refusal("--column", "a", "-z", input=b"")


def test_a_lone_cr_before_an_open_quote_is_an_error_on_its_line(reader):
    rows = b'id,x\n"a""b",1\r"c\nd",2\n'
    assert "input:2: a quoted cell" in reader.refusal("--column", "id", input=rows)


def test_bars_separate_cells(bloomgate):
    assert bloomgate("dedupe", "--column", "1", input=b"7|tea\n7|ham\n").stdout == b"7|tea\n"
    rare = b"a|b\na\nc\n"
    assert bloomgate("dedupe", "--column", "1", input=rare).stdout == rare


def test_a_separator_may_be_named(reader):
    reader.expect([b"a,b"], "--separator=:", "--column=2", input=b"1:a,b\n")
    reader.expect([b"x y"], "--separator= ", "--column=b", input=b'a b\n1,2 "x y"\n')
    reader.expect([b"1,2"], r"--separator=\t", "--column=a,b", input=b"a,b\n1,2\n")
    assert "one ASCII character" in reader.refusal("--separator=::", "--column=1", input=b"")
