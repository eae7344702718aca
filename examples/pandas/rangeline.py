"""Reads a rangeline store into pandas, polars, DuckDB or pyarrow, even while it is in use.

    rows = rangeline.read("shop.db", "orders", history="by_time", since="2024-05-01")
    polars.DataFrame(rows)
    pyarrow.table(rows).to_pandas()
    duckdb.sql("SELECT count(*) FROM rows")

It needs only rangeline_arrow.so, in the folder of this file.
"""

import ctypes
import datetime
import numbers
import os
import weakref
from pathlib import Path
from typing import Literal

__all__ = ["Error", "Rows", "read"]

Bound = str | int | float | datetime.date | datetime.timedelta | None

_TIME_UNITS = ("s", "ms", "us", "ns")
_PATH = str(Path(__file__).with_name("rangeline_arrow.so"))
_library = ctypes.CDLL(_PATH)
_library.rangelineError.restype = ctypes.c_char_p
_with_lock = ctypes.PyDLL(_PATH)


class Error(Exception):
    """A store, mirror, index or bound that cannot be read. The message names the cause."""


def _check(code: int) -> None:
    if code != 0:
        raise Error(_library.rangelineError().decode(errors="backslashreplace"))


def _bytes_of(bound: Bound) -> bytes:
    if bound is None:
        return b""
    if not isinstance(bound, str | numbers.Real | datetime.date | datetime.timedelta):
        raise TypeError(f"{bound!r} is no text, number or time; write bytes as bound.hex()")
    if not str(bound).strip():
        raise ValueError(f"{bound!r} is blank; write None for no bound")
    return str(bound).encode(errors="surrogateescape")


class Rows:
    """The rows that `read` chose. Each reading gives the same, and streams them in batches."""

    def __init__(self, handle: ctypes.c_void_p) -> None:
        self._handle = handle
        self._close = weakref.finalize(self, _library.rangelineClose, handle)

    def close(self) -> None:
        """Lets go of the store's files, as dropping the object does. Streams under way go on."""
        self._close()

    def __enter__(self) -> "Rows":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> str:
        raise TypeError("Rows cannot be copied or pickled; call rangeline.read again")

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        """A new stream, by Arrow's PyCapsule interface. It keeps its own schema."""
        if not self._close.alive:
            raise Error("the rows are closed; call rangeline.read again")
        capsule: ctypes.py_object[object] = ctypes.py_object()
        _check(_with_lock.rangelineStream(self._handle, ctypes.byref(capsule)))
        stream = capsule.value
        # ctypes does not own the reference that the library gave it.
        ctypes.pythonapi.Py_DecRef(capsule)
        return stream


def read(
    folder: str | os.PathLike[str],
    mirror: str,
    *,
    lower: Bound = None,
    upper: Bound = None,
    history: str | None = None,
    since: Bound = None,
    until: Bound = None,
    limit: int | None = None,
    time_unit: Literal["s", "ms", "us", "ns"] = "ns",
) -> Rows:
    """The rows of a mirror as it is now, under the column names of its SQL table.

    `lower` and `upper` bound the key, or its first part. `history` names an index to read in the
    place of the current values, and `since` and `until` bound that. Each bound is inclusive, and
    None is unbounded. A datetime needs its time zone. A coarser `time_unit` rounds times down,
    and reaches past the year 2262.
    """
    if time_unit not in _TIME_UNITS:
        raise ValueError(f"time_unit is {time_unit!r}, but must be one of {_TIME_UNITS}")
    if limit is not None and limit < 0:
        raise ValueError(f"limit is {limit}, but cannot be negative")
    texts = [os.fsencode(folder), *map(_bytes_of, (mirror, lower, upper, history, since, until))]
    handle = ctypes.c_void_p()
    _check(
        _library.rangelineOpen(
            (ctypes.c_char_p * len(texts))(*texts),
            (ctypes.c_size_t * len(texts))(*map(len, texts)),
            ctypes.c_int64(-1 if limit is None else min(limit, 2**63 - 1)),
            _TIME_UNITS.index(time_unit),
            ctypes.byref(handle),
        )
    )
    return Rows(handle)
