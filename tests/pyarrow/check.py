"""Usage: check.py LIBRARY

Reads the exports of library.cpp with pyarrow and DuckDB. tests/arrow/columns.hpp has the rows.
"""

import ctypes
import sys
import unittest
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

LIBRARY = ctypes.CDLL(sys.argv.pop(1))


def export(case):
    stream = (ctypes.c_void_p * 5)()  # an ArrowArrayStream
    assert LIBRARY.exportTestCase(case.encode(), stream) == 0
    return pa.RecordBatchReader._import_from_c(ctypes.addressof(stream))


def required(name, kind):
    return pa.field(name, kind, nullable=False)


def expected_table():
    fields, arrays = [], []

    def add(name, kind, values, nullable=False):
        fields.append(pa.field(name, kind, nullable))
        arrays.append(pa.array(values, kind))

    def add_numbers(prefix):
        add(prefix + "flag", pa.bool_(), [False, True, False])
        for bits in (8, 16, 32, 64):
            half = 2 ** (bits - 1)
            add(f"{prefix}i{bits}", pa.type_for_alias(f"int{bits}"), [-half, half - 1, 6])
            add(f"{prefix}u{bits}", pa.type_for_alias(f"uint{bits}"), [0, 2 * half - 1, 6])
        most = 10**38 - 1
        add(prefix + "i128", pa.decimal128(38), [Decimal(n) for n in (-most, most, -6)])
        add(prefix + "u128", pa.decimal128(38), [Decimal(n) for n in (0, most, 6)])
        add(prefix + "f32", pa.float32(), [-3.4028234663852886e38, 3.4028234663852886e38, 6])
        add(prefix + "f64", pa.float64(), [-0.5, 0.5, 1.5])
        add(prefix + "grade", pa.int8(), [-1, 0, 1])

    def add_times(prefix):
        nanoseconds = [2 - 2**63, 2**63 - 2, -1_500_000_001]
        add(prefix + "instant", instant, nanoseconds)
        add(prefix + "span", pa.duration("ns"), nanoseconds)
        add(prefix + "day", pa.date32(), [-1, 0, 1])
        add(prefix + "ticks", pa.duration("ms"), [-250, 0, 250])
        add(prefix + "second", pa.timestamp("s", "UTC"), [-3600, 0, 3600])
        add(prefix + "date", pa.date32(), [-40, 0, 40])

    instant = pa.timestamp("ns", "UTC")
    add("key_0", pa.string(), ["k0", "k1", "k2"])
    add_numbers("key_1_")
    add_times("key_2_")
    add("key_3_0", pa.int32(), [None, -1, -2], True)
    add("key_3_1", pa.string(), [None, "p", "p"], True)
    add("key_4", pa.binary(), [b"kc"] * 3)
    add_numbers("numbers_")
    add_times("times_")
    add("minutes", pa.duration("s"), [-60, 0, 60])
    add("days", pa.date32(), [-1, 0, 1])
    add("seconds", pa.float64(), [0, 0.25, 0.5])
    add("text", pa.string(), ["", "näme €𝄞", "plain"])
    add("blob", pa.binary(), [b"", b"b", b"bb"])
    add("digest", pa.binary(), [b"\0\0", b"xy", b"xy"])
    add("code", pa.binary(), [b"", b"c", b"c"])
    add("price", pa.float64(), [None, 1.25, 2.5], True)
    add("isOpen", pa.bool_(), [None, True, False], True)
    add("best_at", instant, [None, None, 2 * 10**9], True)
    add("best_venue", pa.string(), [None, "X", "X"], True)
    add("corners", pa.list_(required("item", pa.int16())), [None, [-1, 1], [-1, 2]], True)
    add("tags", pa.list_(pa.string()), [[]] + [[None, "t", ""]] * 2)
    reals = pa.list_(required("item", pa.float64()))
    pair = pa.struct([required("0", pa.string()), required("1", reals)])
    add("map", pa.list_(required("item", pair)), [[]] + [[("a", [0.5, 1.5]), ("b", [])]] * 2)
    level = pa.struct([("at", instant), ("venue", pa.string())])
    add("levels", pa.list_(level), [[], [None, (None, "X")], [None, (2 * 10**9, "X")]])
    return pa.Table.from_arrays(arrays, schema=pa.schema(fields))


EXPECTED = expected_table()


def query(sql, rows):
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as db:
        db.register("rows", rows)
        return db.execute(sql).fetchall()


class Exports(unittest.TestCase):
    def assert_same(self, table, expected):
        table.validate(full=True)
        self.assertEqual(table.schema, expected.schema)
        for name in expected.column_names:
            self.assertTrue(table[name].equals(expected[name]), f"{name} is {table[name]}")

    def test_pyarrow_reads_every_type(self):
        for case, rows in (("tail", 3), ("sealed", 3), ("first", 1), ("empty", 0)):
            with self.subTest(case):
                self.assert_same(export(case).read_all(), EXPECTED.slice(0, rows))

    def test_duckdb_reads_every_type_as_it_reads_pyarrows_own(self):
        sql = "SELECT COLUMNS(*)::VARCHAR, typeof(COLUMNS(*)) FROM rows"
        for case, rows in (("sealed", 3), ("first", 1), ("empty", 0)):
            with self.subTest(case):
                self.assertEqual(query(sql, export(case)), query(sql, EXPECTED.slice(0, rows)))

    def test_duckdb_computes_over_several_batches(self):
        sql = """SELECT key_0, count(*), sum(price), max(epoch(minutes)), sum(len(tags))
                 FROM rows WHERE isOpen IS NOT NULL GROUP BY ALL ORDER BY ALL"""
        self.assertEqual(
            query(sql, export("long")),
            [("k1", 1, 1.25, 0, 3), ("k2", 9998, 2.5 * 9998, 60 * 9998, 3 * 9998)],
        )

    def test_parquet_keeps_every_type(self):
        pq.write_table(export("sealed").read_all(), "all.parquet")
        self.assert_same(pq.read_table("all.parquet").cast(EXPECTED.schema), EXPECTED)

    def test_a_misfit_reaches_each_reader_with_its_key_and_field(self):
        message = 'field "text" of key {"k2".* does not fit'
        with self.assertRaisesRegex(pa.ArrowInvalid, message):
            export("misfit").read_all()
        with self.assertRaisesRegex(duckdb.Error, message):
            query("SELECT * FROM rows", export("misfit"))


unittest.main()
