"""Turns a value of any type but str, bytes and int into one of those.

NumPy and pandas are not imported to recognise their values: whoever has one has imported them.
"""

import sys
from datetime import date, datetime, timedelta, timezone
from decimal import Decimal
from typing import Any
from uuid import UUID

from bloomgate import _core

_EPOCH = datetime(1970, 1, 1)
_UTC_EPOCH = _EPOCH.replace(tzinfo=timezone.utc)
_MICROSECOND = timedelta(microseconds=1)
_TIME_SCALES = {"s": 0, "ms": 3, "us": 6, "ns": 9, "ps": 12, "fs": 15, "as": 18}
_MAX_DECIMAL_EXPONENT = 1000


@_core.set_key_converter
def convert(value: Any, has_nulls: bool) -> str | bytes | None:
    """Return the key for a value. With `has_nulls`, that of a null is None."""
    if isinstance(value, UUID):
        return str(value)
    if _is_null(value):
        if has_nulls:
            return None
        raise TypeError(f"{value!r} is not a key. Only a column may hold nulls")
    if _is(value, "pandas", "Timestamp"):
        return _time_text(value.to_datetime64(), value.tzinfo is not None)
    if isinstance(value, datetime):
        is_utc = value.utcoffset() is not None
        ticks = (value - (_UTC_EPOCH if is_utc else _EPOCH)) // _MICROSECOND
        return _core.time_text(ticks, _TIME_SCALES["us"], is_utc)
    if isinstance(value, date):
        return date.isoformat(value)
    if isinstance(value, Decimal):
        return _decimal_text(value)
    if _is(value, "numpy", "datetime64"):
        return _time_text(value, False)
    if _is(value, "numpy", "void") and not value.dtype.names:
        return bytes(value.tobytes())
    raise TypeError(
        "a key is a str, bytes, an int, a UUID, a date, a datetime, a Decimal or a tuple of them, "
        f"not {type(value).__name__}"
    )


def restore(key: bytes | int, raw: bool) -> Any:
    """Return a stored key in a form that stands for it: text where it is UTF-8, unless `raw`."""
    if isinstance(key, int):
        return key
    parts = tuple(part if raw else _decoded(part) for part in _core.split_key(key))
    return parts if len(parts) > 1 else parts[0]


def ticks_of(times: Any) -> tuple[Any, int]:
    """Return NumPy's times as integers, in units of 10**-scale seconds, and that scale."""
    unit, _ = sys.modules["numpy"].datetime_data(times.dtype)
    unit = unit if unit in _TIME_SCALES else "s"
    return times.astype(f"=M8[{unit}]", copy=False).view("i8"), _TIME_SCALES[unit]


def _decoded(data: bytes) -> str | bytes:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return data


def _is(value: object, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def _is_null(value: Any) -> bool:
    pandas = sys.modules.get("pandas")
    if value is None or (pandas and (value is pandas.NA or value is pandas.NaT)):
        return True
    if isinstance(value, Decimal):
        return value.is_nan()
    # NaN and NaT differ from themselves.
    return (isinstance(value, float) or _is(value, "numpy", "generic")) and bool(value != value)


def _time_text(time: Any, is_utc: bool) -> str:
    ticks, scale = ticks_of(time)
    return _core.time_text(int(ticks), scale, is_utc)


def _decimal_text(value: Decimal) -> str:
    if not value:
        return "0"
    if value.is_infinite() or abs(value.adjusted()) > _MAX_DECIMAL_EXPONENT:
        raise OverflowError(f"a Decimal key's exponent must be within ±{_MAX_DECIMAL_EXPONENT}")
    text = format(value, "f")
    return text.rstrip("0").rstrip(".") if "." in text else text
