"""Usage: main.py LIBRARY

Reads a mirror, through the library that library.cpp makes, into pandas, Parquet and DuckDB.
"""

import ctypes
import sys

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

library = ctypes.CDLL(sys.argv[1])
library.tradesAsArrow.restype = ctypes.c_bool


def trades(prefix=""):
    stream = (ctypes.c_void_p * 5)()  # room for an ArrowArrayStream
    if not library.tradesAsArrow(prefix.encode(), stream):
        sys.exit("the export failed")
    return pa.RecordBatchReader._import_from_c(ctypes.addressof(stream))


frame = trades("IBM").read_pandas()
print(frame.resample("1min", on="time")["price"].ohlc())

# A batch at a time, so the rows need not fit in memory.
batches = trades()
with pq.ParquetWriter("trades.parquet", batches.schema) as writer:
    for batch in batches:
        writer.write_batch(batch)
print(f"\ntrades.parquet has {pq.read_metadata('trades.parquet').num_rows} rows\n")

rows = trades()
for key, volume in duckdb.sql("SELECT key, sum(size) FROM rows GROUP BY key ORDER BY key").fetchall():
    print(f"{key} traded {volume}")
