"""Files as they really arrive, the limits on them, and what a folder's other files do."""

import csv
import gzip
import io
import json
import sys
import zlib

import pytest
from fixtures.gathering import read, refusal, write
from support import write_jsonl
from xopen import xopen, zstd

from gallery.model.samples import Input
from gallery.readers import limits

RECORDS = [
    {"id": 1, "expected": "None", "completion": 'Café; "a",\n\tb', "correct": True, "tokens": 1200},
    {"id": 2, "expected": "NA", "completion": "", "correct": False, "tokens": None},
    {"id": 3, "expected": "3.50", "completion": "[1, 2]", "correct": None, "tokens": 4},
]
LINES = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
COLUMNS = {key: [record[key] for record in RECORDS] for key in RECORDS[0]}


def table(separator=",", rows=RECORDS):
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], delimiter=separator)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def as_pandas_writes():
    spelt = {True: "TRUE", False: "FALSE", None: ""}
    rows = [
        {"": n, **row, "id": f"{row['id']}.0", "correct": spelt[row["correct"]]}
        for n, row in enumerate(RECORDS)
    ]
    return table(rows=[{**row, "tokens": row["tokens"] and float(row["tokens"])} for row in rows])


ARRIVALS = {
    "bom.jsonl": LINES.encode("utf-8-sig"),
    "utf16.jsonl": LINES.encode("utf-16"),
    "utf16be.jsonl": f"\ufeff{LINES}".encode("utf-16-be"),
    "unpacked.jsonl.gz": LINES,
    "blank.jsonl": "\r\n" + LINES.replace("\n", "\r\n\r\n"),
    "nan.jsonl": LINES.replace("null", "NaN"),
    "array.jsonl": json.dumps(RECORDS, indent=2),
    "lines.json": LINES,
    "lines.txt": LINES,
    "pretty.jsonl": "\n".join(json.dumps(record, indent=2) for record in RECORDS),
    "packed.jsonl.gz": gzip.compress(LINES.encode("utf-16")),
    "wrapped.json": {"output": "runs/a", "errors": [{"code": 1}], "results": RECORDS},
    "keyed.json": {row["id"]: {k: v for k, v in row.items() if k != "id"} for row in RECORDS},
    "columns.json": COLUMNS,
    "indexed.json": {key: dict(enumerate(column)) for key, column in COLUMNS.items()},
    "split.json": {"columns": list(COLUMNS), "data": [list(row.values()) for row in RECORDS]},
    "plain.csv": table(),
    "tabs.tsv": table("\t").encode("utf-16"),
    "semicolons.csv": ("sep=;\r\n" + table(";")),
    "title.csv": "Results, first run,,,\r\n\r\n" + table() + ",,,,\r\n",
    "pandas.csv.gz": gzip.compress(as_pandas_writes().encode("utf-8-sig")),
}


def assert_is_the_records(result):
    names = ("expected", "completion", "correct", "tokens")
    assert result.column(*names) == [tuple(row[name] for name in names) for row in RECORDS]
    assert (list(result.problems), result.warnings) == (["1", "2", "3"], [])


@pytest.mark.parametrize("name", ARRIVALS)
def test_every_arrival_gives_the_same_samples(tmp_path, name):
    write(tmp_path / name, ARRIVALS[name])
    result = read(tmp_path)
    assert_is_the_records(result)
    assert result.arms == [name.partition(".")[0]]


@pytest.mark.parametrize("suffix", ["gz", "zst"])
def test_a_cut_off_archive_keeps_every_whole_record(tmp_path, suffix):
    lines = "".join(f'{{"id": {n}, "completion": "{n**9}"}}\n' for n in range(6000))
    path = tmp_path / f"a.jsonl.{suffix}"
    with xopen(path, "w", threads=0) as file:
        file.write(lines)
    assert len(read(path).samples) == 6000
    packed = path.read_bytes()[:-500]
    unpacker = zlib.decompressobj(31) if suffix == "gz" else zstd.ZstdDecompressor()
    result = read(write(path, packed))
    assert len(result.samples) == unpacker.decompress(packed).count(b"}") > 0
    assert "cut off" in result.warnings[0]


def test_parquet(tmp_path, monkeypatch):
    pyarrow = pytest.importorskip("pyarrow")
    path = tmp_path / "run.parquet"
    pytest.importorskip("pyarrow.parquet").write_table(pyarrow.table(COLUMNS), path)
    assert_is_the_records(read(path))
    assert_is_the_records(read(path, encoding="gbk"))
    assert "cannot be read" in refusal(write(tmp_path / "cut.parquet", path.read_bytes()[:-20]))
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    assert "pip install pyarrow" in refusal(path)


def test_huge_integers_and_line_separators_are_exact(tmp_path):
    ids = [2**53 + 1, 2**64 + 1, 2**64 + 2]
    text = "".join(f'{{"id": {n}, "gold": [-{n}], "completion": "a\u2028b"}}\n' for n in ids)
    result = read(write(tmp_path / "a.jsonl", text))
    assert list(result.problems) == list(map(str, ids))
    assert result.column("expected", "completion") == [(f"-{n}", "a\u2028b") for n in ids]


@pytest.mark.parametrize(
    ("name", "content", "place"),
    [
        ("a.jsonl", LINES + '{"id": 4, "completion": "cu', "a.jsonl:4:"),
        ("a.jsonl", '{"id": 0, "compl\n' + LINES, "a.jsonl:1:"),
        ("a.jsonl", LINES + "7\n", "a.jsonl:4:"),
        ("a.jsonl", LINES + '{"a":' * 5000 + "1" + "}" * 5000, "a.jsonl:4:"),
        ("a.json", [{"id": 0, "completion": None}, *RECORDS], "a.json:2:"),
        ("a.json", json.dumps([*RECORDS, {"id": 0}]), "a.json: Record 4:"),
        ("a.csv", table() + '4,x,"cut o', "a.csv:6:"),
        ("a.csv", table() + "4,x,an unquoted, comma,true,3\r\n", "a.csv:6:"),
        ("a.csv", table() + "Total,,,,1204\r\n", "a.csv:6:"),
    ],
    ids=range(9),
)
def test_one_bad_record_is_skipped_with_its_place(tmp_path, name, content, place):
    result = read(write(tmp_path / name, content))
    assert (len(result.samples), result.inventory.skipped) == (3, 1)
    assert place in result.warnings[0]


def test_cut_off_gzip_keeps_what_it_has(tmp_path):
    result = read(write(tmp_path / "a.jsonl.gz", gzip.compress(LINES.encode())[:-8]))
    assert len(result.samples) == 3
    assert "cut off" in result.warnings[0]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", '[\n{"id": 1, "completion": "x"},\n{"id": 2, "compl', "a.json:3: "),
        ("a.json", "[" * 100_000, "nested more than"),
        ("a.jsonl", "not\nJSON\n", "not valid JSON"),
        ("a.jsonl.gz", b"\x1f\x8b" + b"junk" * 9, "damaged"),
        ("a.jsonl", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("a.csv", b"id,completion\n1,\x81\xe9\n", "a.csv:2: This line is not UTF-8"),
        ("a.csv", 'id,completion\n1,"a "b" c"\n', "a.csv:2: A quotation mark"),
        ("a.csv", "id,output,output\n1,a,b\n", "2 columns are called 'output'"),
    ],
    ids=range(8),
)
def test_an_unreadable_file_stops_the_build(tmp_path, name, content, cause):
    write_jsonl(tmp_path / "good.jsonl", RECORDS)
    write(tmp_path / name, content)
    assert cause in refusal(tmp_path)


@pytest.mark.parametrize(
    ("body", "texts"),
    [
        ('1\t"a\n2\tb"\n3\t"c"\n', ['"a', 'b"', '"c"']),
        ('1\t"a"\n2\t5" wide', ['"a"', '5" wide']),
        ('1\t"a ""b"""\n2\t"c\nd"\n', ['a "b"', "c\nd"]),
        ('1\t"a ""b"""\n2\t"cut o', ['a "b"']),
    ],
    ids=["would join rows", "inches", "quoted", "quoted and cut off"],
)
def test_tsv_with_and_without_quoting(tmp_path, body, texts):
    assert read(write(tmp_path / "a.tsv", f"id\tresponse\n{body}")).column("completion") == texts


def workbook(path, **sheets):
    book = pytest.importorskip("openpyxl").Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_workbooks(tmp_path, monkeypatch):
    pytest.importorskip("python_calamine")
    rows = [["Run of May"], [], list(RECORDS[0]), *(list(record.values()) for record in RECORDS)]
    path = workbook(tmp_path / "run.xlsx", Sheet1=rows)
    assert_is_the_records(read(tmp_path, encoding="gbk"))
    assert read(write(tmp_path / "download", path.read_bytes())).arms == ["download"]
    assert "cannot be read" in refusal(write(tmp_path / "old.xls", b"\xd0\xcf\x11\xe0" * 200))
    several = workbook(tmp_path / "all.xlsx", totals=[["acc", "acc"], [0, 1]], a=rows, b=rows)
    result = read(several)
    assert (result.arms, len(result.samples)) == (["a", "b"], 6)
    assert "'totals'" in result.warnings[1]
    full = workbook(tmp_path / "full.xlsx", a=[["id", "output"], [1, "x" * 32_767]])
    assert "cut short" in read(full).warnings[0]
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    assert "pip install python-calamine" in refusal(path)
    write_jsonl(tmp_path / "a.jsonl", RECORDS)
    assert "pip install python-calamine" in read(tmp_path).warnings[0]


def test_long_cells_and_lists_in_cells(tmp_path):
    long = "x" * 600_000
    rows = [{"id": 1, "responses": [long, "it's"], "correct": [True, False]}]
    result = read(write(tmp_path / "a.csv", table(rows=rows)))
    assert result.column("completion", "correct") == [(long, True), ("it's", False)]


@pytest.mark.parametrize(
    ("limit", "name"),
    [
        ("TRACE_CHARACTERS", "a.jsonl"),
        ("RECORD_BYTES", "a.jsonl"),
        ("DOCUMENT_BYTES", "a.json"),
        ("EXPANDED_BYTES", "a.gz"),
    ],
)
def test_limits(tmp_path, monkeypatch, limit, name):
    monkeypatch.setattr(limits, limit, 1000)
    record = json.dumps({"id": 1, "completion": "x" * 200_000})
    content = {"a.jsonl": LINES + record, "a.json": record, "a.gz": gzip.compress(record.encode())}
    assert "over the limit" in refusal(write(tmp_path / name, content[name]))


def test_a_folders_other_files_are_never_samples(tmp_path):
    write_jsonl(tmp_path / "run.jsonl", RECORDS)
    unlisted = {
        ".git/x.jsonl": LINES,
        "out/x.jsonl": LINES,
        "site/raw/a/x-0.txt": LINES,
        "site/.gallery-manifest.json": {"format": 1, "files": {"raw/a/x-0.txt": "0"}},
        **dict.fromkeys(("README.md", "LICENSE", "gallery.toml", "index.html"), "id,output\n1,x"),
    }
    listed = {
        "args.json": {"id": "run-1", "output": "runs/a"},
        "data.json": {"format": 1, "arms": [], "problems": RECORDS},
        "events.jsonl": '{"time": 1, "message": "It has begun."}\n{"time": 2, "message": "Done."}',
        "notes.txt": "Problem, one, two\nWell it went badly, and then some more, so there\n",
        "questions.jsonl": '{"id": 1, "question": "What is it?", "answer": "5"}',
        "scores.csv": "step,accuracy\n1,0.5\n2,0.6\n",
        "summary.json": {"accuracy": 0.5, "examples": RECORDS},
        "train.log": "[12:00] id, output\nstep 1, loss 2, lr 3\nDone.\n",
    }
    for name, content in {**unlisted, **listed}.items():
        write(tmp_path / name, content)
    result = read(tmp_path, skip=lambda path: path.name == "out")
    assert "summary.json: Passed over: this is a run's summary" in result.warnings.pop()
    assert_is_the_records(result)
    assert [path for path, _ in result.inventory.passed_over] == [str(tmp_path / n) for n in listed]


def test_a_file_that_might_be_results_is_not_passed_over_in_silence(tmp_path):
    write_jsonl(tmp_path / "a.jsonl", RECORDS)
    write_jsonl(tmp_path / "b.jsonl", [{"id": 1, "said": "B"}, {"id": 2, "said": "C"}])
    assert "--field completion=said" in read(tmp_path).warnings[0]


def test_overlapping_inputs_are_read_once(tmp_path):
    path = write_jsonl(tmp_path / "runs" / "a.jsonl", RECORDS)
    assert_is_the_records(read(tmp_path, path, tmp_path / "runs" / ".." / "runs"))
    assert read(Input(path, "x"), Input(path, "y")).arms == ["x", "y"]
