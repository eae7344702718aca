"""Usage: main.py FOLDER

Reads the demo's store into pandas, polars and DuckDB.
"""

import sys

import duckdb
import polars as pl
import pyarrow as pa
import rangeline

quakes = rangeline.read(sys.argv[1], "quakes", history="by_time")

print(pa.table(quakes).to_pandas().resample("1D", on="time")["magnitude"].max())
print(pl.DataFrame(quakes).top_k(3, by="magnitude"))
print(duckdb.sql("SELECT key, count(*) AS n FROM quakes GROUP BY key ORDER BY n DESC LIMIT 3"))
