"""Asks the Bloom filters that Spark, DuckDB and pyarrow write into Parquet files."""

from __future__ import annotations

from datetime import date, time
from decimal import Decimal
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any
from uuid import UUID

from bloomgate import _core

if TYPE_CHECKING:
    from collections.abc import Iterable

    from _typeshed import StrOrBytesPath

Value = str | bytes | int | float | Decimal | date | time | UUID


def row_groups(path: StrOrBytesPath, column: str, value: Value) -> list[int]:
    """Return the row groups that may hold the value, ready for pyarrow's `read_row_groups`.

    `column` is a leaf's path, such as "user.id". The value is read by the column's type, and one
    that the type cannot hold raises BadKeyError. A row group without a filter may hold anything.
    """
    return _core.parquet_row_groups(path, column, (_text(value),))


def row_groups_any(path: StrOrBytesPath, column: str, values: Iterable[Value]) -> list[int]:
    """Return the row groups that may hold any of the values."""
    if isinstance(values, (str, bytes)):
        raise TypeError(f"expected many values, but a {type(values).__name__} is one")
    return _core.parquet_row_groups(path, column, tuple(map(_text, values)))


def _text(value: Any) -> bytes:
    if isinstance(value, tuple):
        raise TypeError("a column's value is not a tuple")
    if isinstance(value, bool):
        return b"true" if value else b"false"
    if isinstance(value, Integral):
        return b"%d" % int(value)
    if isinstance(value, Real):
        return b"%r" % float(value)
    return value.isoformat().encode() if isinstance(value, time) else _core.key_bytes(value)
