"""Usage: stores.py LIBRARY EXAMPLES

Reads the stores of library.cpp through the Python module and the shell, which are in EXAMPLES.
"""

import csv
import ctypes
import datetime
import importlib
import io
import json
import os
import pty
import subprocess
import sys
import unittest

import duckdb
import polars as pl
import pyarrow as pa

LIBRARY, EXAMPLES = sys.argv.pop(1), sys.argv.pop(1)
sys.path.insert(0, f"{EXAMPLES}/python")
rangeline = importlib.import_module("rangeline")

PLAIN = ["", " a ", 'say "hi", twice', "two\nlines\r\n", "näme €𝄞", "\\n", "007", "-5", "NULL"]
CONTROLS = ["\x1b[2J", "\x9b2J", "\u202egnp.exe", "\x07\x7f"]
FORMULAS = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1+1"]
TEXTS = PLAIN + CONTROLS + FORMULAS


def write_texts(folder, texts):
    encoded = [text.encode(errors="surrogateescape") for text in texts]
    pointers = (ctypes.c_char_p * len(texts))(*encoded)
    ctypes.CDLL(LIBRARY).writeTexts(folder.encode(), pointers, len(texts))


def shell(*arguments):
    done = subprocess.run([f"{EXAMPLES}/bin/shell", *arguments], capture_output=True, check=True)
    return done.stdout.decode()


def on_terminal(*arguments):
    ours, theirs = pty.openpty()
    subprocess.run([f"{EXAMPLES}/bin/shell", *arguments], stdout=theirs, stderr=theirs, check=True)
    os.close(theirs)
    shown = b""
    try:
        while part := os.read(ours, 4096):
            shown += part
    except OSError:  # the end of a terminal's output
        pass
    os.close(ours)
    return shown.decode()


def csv_values(text):
    return [row["value"] for row in csv.DictReader(io.StringIO(text, newline=""))]


class ShellTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        write_texts("texts.db", TEXTS)

    def test_csv_reads_back_exactly(self):
        text = shell("range", "texts.db", "texts", "--format=csv", "--verbatim")
        self.assertEqual(csv_values(text), [*TEXTS, ""])
        with open("texts.csv", "wb") as file:
            file.write(text.encode())
        read = duckdb.sql("FROM read_csv('texts.csv', allow_quoted_nulls = false)").fetchall()
        self.assertEqual(read, list(enumerate([*TEXTS, None])))

    def test_csv_guards_formulas_and_nothing_else(self):
        self.assertEqual(
            csv_values(shell("range", "texts.db", "texts", "--format=csv")),
            PLAIN + CONTROLS + ["'" + text for text in FORMULAS] + [""],
        )

    def test_json_lines_keep_every_byte(self):
        texts = [*TEXTS, "\udcff\udcc3 stray", "\udce2\udc82"]
        write_texts("stray.db", texts)
        lines = shell("range", "stray.db", "texts", "--format=jsonl").splitlines()
        expected = [{"key": n, "value": text} for n, text in enumerate([*texts, None])]
        self.assertEqual([json.loads(line) for line in lines], expected)
        self.assertIn("\\udcff", shell("range", "stray.db", "texts", "--format=csv"))

    def test_no_format_sends_a_control_code_to_a_terminal(self):
        for form in ("table", "csv", "jsonl"):
            shown = on_terminal("range", "texts.db", "texts", f"--format={form}")
            self.assertIn("näme €𝄞", shown)
            self.assertNotRegex(shown, "[\x1b\x9b\u202e\x07\x7f\t]")

    def test_a_backup_shows_progress_on_a_terminal(self):
        self.assertIn("(100%)", on_terminal("backup", "texts.db", "backup.db"))


class ModuleTest(unittest.TestCase):
    def test_each_reader_sees_one_state_of_a_store_that_is_being_written(self):
        program = "import ctypes, sys; ctypes.CDLL(sys.argv[1]).writeRounds(b'rounds.db')"
        with subprocess.Popen(
            [sys.executable, "-c", program, LIBRARY], stdout=subprocess.PIPE
        ) as writer:
            try:
                for _ in range(10):
                    acknowledged = int(writer.stdout.readline())
                    rows = rangeline.read("rounds.db", "rounds")
                    (last,) = set(pa.table(rows).to_pandas()["value"])
                    self.assertGreaterEqual(last, acknowledged)
                    self.assertEqual(pl.DataFrame(rows)["value"].to_list(), [last] * 100)
                    joined = "SELECT count(*), max(b.value) FROM rows a JOIN rows b USING (key)"
                    self.assertEqual(duckdb.sql(joined).fetchall(), [(100, last)])
                self.assertIsNone(writer.poll())
            finally:
                writer.kill()

        since = datetime.datetime.fromtimestamp(2, datetime.UTC)
        rows = rangeline.read(
            "rounds.db", "rounds", lower=7, history="by_round", since=since, limit=1, time_unit="s"
        )
        self.assertEqual(pa.table(rows).to_pylist(), [{"key": 7, "value": 2, "by_round": since}])
        self.assertEqual(pa.table(rows).schema.field("by_round").type.unit, "s")

    def test_a_slip_names_its_cause(self):
        write_texts("slips.db", ["a"])
        with self.assertRaisesRegex(rangeline.Error, "the folder is missing"):
            rangeline.read("missing.db", "texts")
        with self.assertRaisesRegex(rangeline.Error, 'it has "texts"'):
            rangeline.read("slips.db", "text")
        with self.assertRaisesRegex(rangeline.Error, "should be a whole number"):
            rangeline.read("slips.db", "texts", upper="ten")
        for bound in (b"a", ("a",), " "):
            with self.assertRaises((TypeError, ValueError)):
                rangeline.read("slips.db", "texts", lower=bound)
        with rangeline.read("slips.db", "texts") as rows:
            self.assertEqual(pa.table(rows).num_rows, 2)
        with self.assertRaisesRegex(rangeline.Error, "closed"):
            pa.table(rows)

    def test_the_example_reads_the_demo(self):
        subprocess.run([f"{EXAMPLES}/bin/earthquakes"], capture_output=True, check=True)
        main = [sys.executable, f"{EXAMPLES}/python/main.py", "earthquakes.db"]
        self.assertIn("California", subprocess.check_output(main, encoding="utf-8"))


unittest.main()
