"""Text is decoded as a byte order mark or the user says, and is never guessed."""

import gzip
import json
import zipfile

import pytest
from fixtures.gathering import read, refusal, write
from support import data_of

import gallery
from gallery.client.arms import _template
from gallery.curation.sidecars import read_lines
from gallery.messages import GalleryError

TEXTS = {"cp1252": "Café “1”", "cp1251": "Привет", "gbk": "答案是四", "utf-16le": "答案 ਊ 😀"}


def content(name, text):
    """Two records, of which the second holds the text and is on the third line."""
    first, second = (
        json.dumps({"id": n, "completion": said}, ensure_ascii=False)
        for n, said in enumerate(("plain", text))
    )
    if name.endswith(".csv"):
        return f"id,completion\r\n0,plain\r\n1,{text}\r\n"
    return f"[\n{first},\n{second}]" if name.endswith(".json") else f"{first}\n\n{second}\n"


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.csv"])
@pytest.mark.parametrize(("encoding", "text"), TEXTS.items())
def test_another_encoding_is_refused_until_it_is_named(tmp_path, name, encoding, text):
    path = write(tmp_path / name, content(name, text).encode(encoding))
    message = refusal(tmp_path)
    assert f"{name}:{1 if encoding == 'utf-16le' else 3}: " in message
    assert "--encoding" in message
    result = read(path, encoding=encoding)
    assert (result.column("completion"), result.warnings) == (["plain", text], [])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_a_mark_wins_over_the_name(tmp_path, encoding):
    path = write(tmp_path / "a.csv", ("\ufeff" + content("a.csv", "Привет")).encode(encoding))
    assert read(path, encoding="gbk").column("completion") == ["plain", "Привет"]


@pytest.mark.parametrize("name", ["a.jsonl", "a.json", "a.csv"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_one_damaged_character_is_an_error_on_its_line(tmp_path, name, encoding):
    data = content(name, "é\ud800é").encode(encoding, "surrogatepass")
    assert f"{name}:3: This line is not {encoding.upper()}" in refusal(write(tmp_path / name, data))


@pytest.mark.parametrize("encoding", ["utf-32", "utf-32-le", "utf-32-be"])
def test_utf32_is_to_be_saved_again(tmp_path, encoding):
    message = refusal(write(tmp_path / "a.jsonl", content("a.jsonl", "x").encode(encoding)))
    assert "UTF-32" in message
    assert "Save the file as UTF-8" in message


@pytest.mark.parametrize("encoding", ["utf-8", "gbk", "utf-16le"])
def test_only_json_lines_may_be_cut_inside_a_character(tmp_path, encoding):
    def cut(name):
        text = content(name, "答案")
        return write(tmp_path / name, text[: text.index("案") + 1].encode(encoding)[:-1])

    result = read(cut("a.jsonl"), encoding=encoding)
    [warning] = result.warnings
    assert result.column("completion") == ["plain"]
    assert "a.jsonl:3: Skipped" in warning
    assert "cut off" in warning
    for name in ("a.csv", "a.json"):
        assert f"{name}:3: The text ends inside" in refusal(cut(name), encoding=encoding)


def test_the_name_reaches_into_archives_and_spares_other_files(tmp_path):
    data = content("a.jsonl", "Café").encode("cp1252")
    write(tmp_path / "a.jsonl.gz", gzip.compress(data))
    write(tmp_path / "plot.png", b"\x89PNG\r\n\x1a\n\0\0\0\r\x81")
    with zipfile.ZipFile(tmp_path / "b.zip", "w") as archive:
        archive.writestr("b.jsonl", data)
    result = read(tmp_path, encoding="cp1252")
    assert (result.column("completion").count("Café"), result.warnings) == (2, [])


@pytest.mark.parametrize("encoding", ["cp1251", "utf-16le", "utf-32"])
def test_results_under_any_name_are_not_dropped_in_silence(tmp_path, encoding):
    write(tmp_path / "a.jsonl", content("a.jsonl", "x"))
    write(tmp_path / "b.txt", content("b.jsonl", "Привет").encode(encoding))
    write(tmp_path / "notes.txt", "Привет, мир\n".encode(encoding))
    [warning] = read(tmp_path).warnings
    assert "b.txt" in warning
    assert "as UTF-8" in warning


def test_the_key_applies_to_results_and_problems(tmp_path):
    run = write(tmp_path / "a.csv", content("a.csv", "Ответ").encode("cp1251"))
    problems = write(tmp_path / "p.csv", "id,problem\n0,Раз\n1,Два\n".encode("cp1251"))
    write(tmp_path / "gallery.toml", 'title = "Итог"\nencoding = "Windows-1251"\n')
    data = data_of(gallery.build(run, tmp_path / "site", problems=problems).parent)
    assert (data["title"], data["problems"][1]["problem"]) == ("Итог", "Два")
    for name in ("utf-32", "klingon", "iso-2022-kr"):
        with pytest.raises(GalleryError, match="such as windows-1252"):
            gallery.build(run, tmp_path / "site", encoding=name)


@pytest.mark.parametrize(("encoding", "line"), [("cp1252", 2), ("utf-16le", 1), ("utf-32", 1)])
def test_settings_and_prompts_are_to_be_saved_as_utf8(tmp_path, encoding, line):
    run = write(tmp_path / "a.csv", content("a.csv", "x"))
    path = write(tmp_path / "gallery.toml", '# {problem}\ntitle = "Café"\n'.encode(encoding))
    expected = rf"gallery.toml:{line}: .*\n  Save the file as UTF-8"
    with pytest.raises(GalleryError, match=expected):
        gallery.build(run, tmp_path / "site", encoding="cp1252")
    with pytest.raises(GalleryError, match=expected):
        _template(path, (), print)


def test_a_sidecar_may_be_cut_off_but_not_damaged(tmp_path):
    warnings = []
    path = write(tmp_path / "gallery.judgements", '{"a": "é"}\n{"a": "é'.encode("utf-8-sig")[:-1])
    assert [values for _, values in read_lines(path, warnings.append)] == [{"a": "é"}]
    assert [warning.line for warning in warnings] == [2]
    write(path, '{}\n{"a": "é"}'.encode("cp1252"))
    with pytest.raises(GalleryError, match="judgements:2: This line is not UTF-8"):
        list(read_lines(path, warnings.append))
