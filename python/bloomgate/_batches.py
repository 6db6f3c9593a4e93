"""Finds the fastest way to read a collection of keys, and shapes the answers to suit it.

No optional package is imported to recognise keys: whoever has an array has imported its maker.
"""

import array
import sys
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from typing import Any

from bloomgate import _core, _keys


def apply(target: _core.Target, operation: int, keys: Any) -> Any:
    """Apply an operation to each key. Columns get a NumPy array, and other keys a list."""
    answers, is_column = collect_answers(target, operation, keys)
    if operation in (_core.ADD, _core.REMOVE):
        return None
    return shape_answers(answers, is_column, counts=operation == _core.COUNT)


def collect_answers(target: _core.Target, operation: int, keys: Any) -> tuple[bytearray, bool]:
    """Return the answers as bytes, and whether the keys were a column."""
    answers = None if type(keys) is list else _apply_to_column(target, operation, keys)
    if answers is None:
        return target._apply_to_objects(operation, keys, False), False
    return answers, True


def shape_answers(answers: bytearray, is_column: bool, counts: bool = False) -> Any:
    if is_column and _is_installed("numpy"):
        import numpy

        return numpy.frombuffer(answers, numpy.uint64 if counts else numpy.bool_)
    return memoryview(answers).cast("Q").tolist() if counts else _core.bool_list(answers)


@cache
def _is_installed(package: str) -> bool:
    return find_spec(package) is not None


def _apply_to_column(target: _core.Target, operation: int, keys: Any) -> bytearray | None:
    """Return None if the keys are no column, and have to be iterated."""
    if pandas := sys.modules.get("pandas"):
        if isinstance(keys, pandas.DataFrame):
            raise TypeError("keys come as one column, not as a table")
        if isinstance(keys, (pandas.Series, pandas.Index, pandas.api.extensions.ExtensionArray)):
            keys = _unwrap_pandas(pandas.Series(keys, copy=False))
    polars = sys.modules.get("polars")
    if polars and isinstance(keys, polars.Series) and keys.dtype == polars.Object:
        # Its Arrow export holds the objects' addresses, as if they were byte strings.
        return target._apply_to_objects(operation, keys.to_list(), True)
    if (numpy := sys.modules.get("numpy")) and isinstance(keys, numpy.ndarray):
        return _apply_to_numpy(target, operation, keys, numpy)
    if hasattr(keys, "__arrow_c_array__"):
        return target._apply_to_arrow(operation, *keys.__arrow_c_array__())
    if hasattr(keys, "__arrow_c_stream__"):
        return target._apply_to_arrow(operation, keys.__arrow_c_stream__())
    if not isinstance(keys, array.array) and (isinstance(keys, str) or _core.is_bytes(keys)):
        raise TypeError(f"expected many keys, but a {type(keys).__name__} is one: put it in a list")
    if isinstance(keys, (array.array, memoryview)):
        return target._apply_to_buffer(operation, keys, None)
    return None


def _unwrap_pandas(series: Any) -> Any:
    """pandas exports through PyArrow, which copies what NumPy holds and may not be installed."""
    held_by_numpy = isinstance(series.dtype, sys.modules["numpy"].dtype)
    if held_by_numpy and series.dtype.kind != "O":
        return series.to_numpy()
    if not held_by_numpy and _is_installed("pyarrow"):
        import pyarrow

        # It refuses sparse columns, and categories of mixed types.
        with suppress(pyarrow.ArrowException, OverflowError):
            return pyarrow.array(series)
    # Asked for objects at once, `to_numpy` rounds a category's integers to floats if one is null.
    return (series if held_by_numpy else series.astype(object)).to_numpy(object, na_value=None)


def _apply_to_numpy(target: _core.Target, operation: int, keys: Any, numpy: Any) -> bytearray:
    if keys.ndim != 1:
        raise TypeError(f"an array of keys has one dimension, not {keys.ndim}")
    if keys.dtype.kind in "OT" or not keys.size:
        return target._apply_to_objects(operation, keys.tolist(), True)
    if keys.dtype.kind not in "iuSUVM" or keys.dtype.names:
        hint = '; integers with nulls need a type such as pandas\'s "Int64"'
        raise TypeError(f"keys cannot be of type {keys.dtype}{hint * (keys.dtype.kind == 'f')}")
    nulls = numpy.ma.getmaskarray(keys) if hasattr(keys, "mask") else None
    keys = numpy.asarray(keys)
    if keys.dtype.kind == "M":
        nulls = numpy.isnat(keys) if nulls is None else nulls | numpy.isnat(keys)
    valid = None if nulls is None else numpy.packbits(~nulls, bitorder="little").tobytes()
    if keys.dtype.kind == "M":
        ticks, scale = _keys.ticks_of(keys)
        return target._apply_to_buffer(operation, ticks, valid, scale)
    native = keys.astype(keys.dtype.newbyteorder("="), copy=False)
    return target._apply_to_buffer(operation, native, valid)
