"""NumPy, Arrow, pandas and Polars columns must mean what their values mean one by one."""

import array
import hashlib
import random

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from bloomgate import BadKeyError, Filter

rng = random.Random(5)
SMALL = [rng.randrange(128) for _ in range(3000)]
SIGNED = [rng.randrange(-(2**63), 2**63) for _ in range(3000)]
TEXT = ["".join(rng.choices("abcdefgh\0é日🙂"[: 8 + i % 5], k=i % 40)) + "." for i in range(3000)]
TEXT[7] = ""
BYTES = [text.encode() for text in TEXT]
WIDTHS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


def with_nulls(values):
    return [None if i % 7 in (0, 3) else value for i, value in enumerate(values)]


def check(column, values):
    """Counts tell a key that went to the wrong row, or was read twice, from a right one."""
    present = [value for value in values if value is not None]
    expected, actual = (Filter(len(values) + 10, 1e-9, kind="counting") for _ in range(2))
    expected.update(present)
    actual.update(column)
    assert actual.to_bytes() == expected.to_bytes()
    half = Filter(len(values) + 10, 1e-9, kind="counting")
    half.update(present[::2], [0, "", b"\0" * 8])
    counts = iter(half.count_many(present))
    wanted = [0 if value is None else next(counts) for value in values]
    assert half.count_many(column).tolist() == wanted
    mask = half.contains_many(column)
    assert mask.dtype == bool
    assert mask.tolist() == [count > 0 for count in wanted]


def extremes(dtype):
    limits = np.iinfo(dtype)
    return [limits.min, limits.max, *SMALL]


@pytest.mark.parametrize(
    "whole",
    [
        *(np.array(extremes(dtype), dtype) for dtype in [*WIDTHS, ">i4", ">u8"]),
        np.array(TEXT),
        np.array(TEXT, ">U50"),
        np.array([key.replace(b"\0", b"\t") for key in BYTES]),
        np.array([key.to_bytes(3, "little") for key in SMALL], "V3"),
        np.array(with_nulls(TEXT), object),
        np.array(TEXT, np.dtypes.StringDType()),
        np.array([(0, key) for key in SIGNED], "i1,i8")["f1"],
        np.frombuffer(b"\0" + np.array(SIGNED).tobytes(), np.int64, offset=1),
        np.broadcast_to(np.int64(5), 100),
        np.ma.array(SIGNED, mask=[key % 3 == 0 for key in SIGNED]),
        np.array([]),
    ],
    ids=lambda whole: str(whole.dtype),
)
def test_numpy(whole):
    for view in (whole, whole[::3], whole[::-1], whole[5:5]):
        check(view, view.tolist())


ARROW = [
    *((extremes(name), pa.type_for_alias(name)) for name in WIDTHS),
    *((TEXT, type) for type in (pa.string(), pa.large_string(), pa.string_view())),
    *((BYTES, type) for type in (pa.binary(), pa.large_binary(), pa.binary_view())),
    ([key.to_bytes(3, "little") for key in SMALL], pa.binary(3)),
    (TEXT, pa.dictionary(pa.int16(), pa.string())),
    (SIGNED, pa.dictionary(pa.int32(), pa.int64())),
    ([None] * 20, pa.null()),
    ([None] * 20, pa.dictionary(pa.int8(), pa.string())),
    ([""] * 20, pa.string()),
]


@pytest.mark.parametrize("nulls", [list, with_nulls])
@pytest.mark.parametrize(("values", "type"), ARROW, ids=[str(type) for _, type in ARROW])
def test_arrow(values, type, nulls):
    whole = pa.array(nulls(values), type)
    chunked = pa.chunked_array([whole[11:500], whole[:0], whole[3:]])
    for column in (whole, whole[13:-2], chunked, chunked[9:700], pa.chunked_array([], type)):
        check(column, column.to_pylist())


def test_a_null_in_an_arrow_dictionary():
    column = pa.DictionaryArray.from_arrays([0, 1, None, 2], pa.array(["x", "a", None, "b"])[1:])
    check(column, ["a", None, None, "b"])


@pytest.mark.parametrize(
    ("values", "dtype"),
    [
        (SIGNED, "int64"),
        *((with_nulls(SIGNED), dtype) for dtype in ("Int64", "int64[pyarrow]", "object")),
        *((with_nulls(TEXT), dtype) for dtype in ("str", "string[python]", "object")),
        (with_nulls([f"name {key}" for key in SMALL]), "category"),
        (with_nulls([*SMALL, "a", 2**63]), "category"),
        (SMALL, "Sparse[int64]"),
    ],
)
def test_pandas(values, dtype):
    series = pd.Series(values, dtype=dtype)
    for column in (series, series.array, pd.Index(series)):
        check(column, values)
    check(series[5::3], values[5::3])


@pytest.mark.parametrize(
    ("values", "dtype"),
    [(SIGNED, pl.Int64), (TEXT, pl.String), (BYTES, pl.Binary), (TEXT, pl.Categorical)],
)
def test_polars(values, dtype):
    series = pl.Series(with_nulls(values), dtype=dtype)
    for column in (series, pl.concat([series[100:], series[3:50]], rechunk=False)):
        check(column, column.to_list())


def test_nulls_alone_are_in_neither_form():
    integers = Filter.from_bytes(Filter.build([1]).to_bytes())
    for column in (pa.nulls(2), pa.nulls(2).dictionary_encode()):
        assert integers.contains_many(column).tolist() == [False, False]


def test_every_kind_of_null_in_an_object_array():
    nulls = [None, pd.NA, pd.NaT, float("nan"), np.float32("nan"), np.datetime64("NaT", "s")]
    check(np.array(["a", *nulls, 1], object), ["a", *[None] * len(nulls), 1])
    with pytest.raises(TypeError, match="not a key"):
        Filter(10).update([pd.NA])


DIGESTS = [hashlib.md5(b"%d" % i).digest() for i in range(2000)]


@pytest.mark.parametrize(
    "keys", [DIGESTS, [b"ok", b"\x01"], [b"a\0b", b"c"], [b"caf\xe9"], [b"\xc3"]], ids=len
)
def test_binary_data_in_an_s_array_is_refused_before_any_add(keys):
    seen, column = Filter(10), np.array(keys)
    for call in (seen.update, seen.contains_many):
        with pytest.raises(TypeError, match=rf"view\('V{column.itemsize}'\)"):
            call(column)
    assert seen.to_bytes() == Filter(10).to_bytes()


def test_a_v_array_keeps_trailing_nuls():
    assert any(digest.endswith(b"\0") for digest in DIGESTS)
    column = np.array(DIGESTS).view("V16")
    check(column, DIGESTS)
    assert all(Filter.build(DIGESTS).contains_many(list(column)))


def test_polars_objects():
    check(pl.Series(with_nulls(TEXT), dtype=pl.Object), with_nulls(TEXT))


def test_other_buffers():
    for column in (array.array("q", SIGNED), memoryview(array.array("h", SMALL))[::-2]):
        check(column, column.tolist())


@pytest.mark.parametrize("type", [pa.int64(), pa.string()])
@pytest.mark.parametrize("threads", [1, 2])
def test_a_column_of_many_slices(type, threads):
    numbers = np.arange(1_200_000)
    column = pa.array(numbers, mask=numbers % 5 == 0).cast(type)
    seen = Filter(600_000, 1e-12, threads=threads)
    seen.update(column[600_000:])
    chunks = [column[start : start + 3001] for start in range(0, len(column), 3001)]
    for asked in (column, pa.chunked_array(chunks)):
        assert np.array_equal(seen.contains_many(asked), (numbers >= 600_000) & (numbers % 5 != 0))


def test_the_result_is_a_mask():
    seen = Filter.build(["a", "c"], 1e-9)
    keys = ["a", None, "b", "c"]
    frame = pd.DataFrame({"key": keys})
    assert frame[seen.contains_many(frame.key)].key.tolist() == ["a", "c"]
    frame = pl.DataFrame({"key": keys})
    assert frame.filter(~seen.contains_many(frame["key"]))["key"].to_list() == [None, "b"]
    table = pa.table({"key": keys})
    assert table.filter(seen.contains_many(table["key"]))["key"].to_pylist() == ["a", "c"]


@pytest.mark.parametrize(
    "column",
    [
        np.array([1.0]),
        np.array([True]),
        np.array([1], "timedelta64[s]"),
        np.zeros(2, "i4,i4"),
        np.zeros((2, 2), int),
        np.array(3),
        array.array("d", [1]),
        pa.array([1.0]),
        pa.array([True]),
        pa.array([[1]]),
        pa.array([1], pa.duration("s")),
        pa.table({"a": [1]}),
        pd.DataFrame({"a": [1]}),
        pd.Series([1, None]),
        pl.DataFrame({"a": [1]}),
        pd.Series(pd.period_range("2020", periods=2)),
    ],
    ids=lambda column: type(column).__name__,
)
def test_other_columns_are_refused(column):
    with pytest.raises(TypeError, match="keys"):
        Filter(10).update(column)


def test_malformed_columns_are_refused():
    offsets = pa.py_buffer(np.array([0, 10**9, 2], np.int32))
    for column in (
        pa.DictionaryArray.from_arrays([0, 9], ["a"], safe=False),
        pa.Array.from_buffers(pa.string(), 2, [None, offsets, pa.py_buffer(b"ab")]),
        np.array(["\ud800"]),
    ):
        with pytest.raises(ValueError, match=r"the array|offset"):
            Filter(10).update(column)


def test_a_bad_key_is_found_among_chunks_and_nulls():
    column = pa.chunked_array([["1", None], [None, "2", "three"]])
    with pytest.raises(BadKeyError, match="at index 4"):
        Filter(10, keys="int64").update(column)


def test_the_first_bad_key_is_found_among_threads():
    keys = [str(number) for number in range(300_000)]
    keys[150_000] = keys[250_000] = "x"
    seen = Filter(300_000, 1e-12, keys="int64", threads=3)
    for call in (seen.update, seen.contains_many):
        with pytest.raises(BadKeyError, match="at index 150000"):
            call(pa.array(keys))
    assert np.array_equal(seen.contains_many(np.arange(300_000)), np.arange(300_000) < 150_000)
