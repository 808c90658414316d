"""The real command: its output, its errors and its exit codes."""

import json
import os
import shutil
import subprocess
import sys
import tomllib

import pytest
from support import ROOT, command, contents, data_of, record, run, write_jsonl

import gallery

SAMPLES = ROOT / "samples"


def test_a_build_ends_with_one_line_and_is_quiet_in_logs(tmp_path):
    done = run("build", SAMPLES, "site", cwd=tmp_path)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("Built 12 problems, 2 arms, 42 samples: ")
    assert done.stdout.endswith(f"Open {os.path.join('site', 'index.html')}\n")  # noqa: PTH118
    assert run("build", SAMPLES, "site", "--quiet", cwd=tmp_path).stdout == ""


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_long_build_shows_progress_on_a_terminal(tmp_path):
    source = write_jsonl(tmp_path / "run.jsonl", [record(str(n)) for n in range(60)])
    reader, terminal = os.openpty()
    arguments = command("build", source, tmp_path / "site")
    with subprocess.Popen(
        arguments, stderr=terminal, env=os.environ | {"TERM": "xterm"}
    ) as process:
        os.close(terminal)
        shown = b""
        while b"100%" not in shown:
            shown += os.read(reader, 4096)
    os.close(reader)
    assert (process.returncode, b"Problems" in shown) == (0, True)


@pytest.mark.parametrize("name", ["build", "judge", "dispersion"])
def test_help_lists_site_flags_only_where_they_apply(name):
    shown = run(name, "--help").stdout
    assert "--field" in shown and ("--theme" in shown) == (name == "build")


def test_version_imports_nothing_heavy():
    listing = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    done = subprocess.run(command("--version"), env=listing, capture_output=True, text=True)
    assert done.stdout.startswith("gallery 0.") and "gallery.version" in done.stderr
    assert not any(name in done.stderr for name in ("typer", "pydantic", "jinja2", "markdown"))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("absent.jsonl", None),
        ("run.json", '{"items": [1,'),
        ("run.jsonl", ""),
        ("gallery.toml", "="),
    ],
)
def test_bad_input_exits_1_with_one_message_and_writes_nothing(tmp_path, name, text):
    if text is not None:
        (tmp_path / name).write_text(text)
    source = tmp_path if name == "gallery.toml" else tmp_path / name
    done = run("build", source, tmp_path / "new" / "site")
    assert (done.returncode, done.stdout, done.stderr.count("error: ")) == (1, "", 1)
    assert name in done.stderr
    assert "Traceback" not in done.stderr
    assert not (tmp_path / "new").exists()


def test_a_broken_line_is_skipped_unless_strict(tmp_path):
    source = tmp_path / "run.jsonl"
    source.write_text(f"{json.dumps(record('a'))}\n{{broken\n{json.dumps(record('b'))}\n")
    assert run("build", source, tmp_path / "site", "--strict").returncode == 1
    assert not (tmp_path / "site").exists()
    done = run("build", source, tmp_path / "site")
    assert (done.returncode, "run.jsonl:2" in done.stderr) == (0, True)


@pytest.mark.parametrize(
    "arguments",
    [
        ["build", "only-one"],
        ["check", "x", "--field", "colour=y"],
        ["check", "x", "--jobs", "0"],
        ["check", "x", "--checker", "oracle"],
    ],
)
def test_wrong_usage_exits_2(arguments):
    assert run(*arguments).returncode == 2


def test_check_json_is_data_json(samples_site):
    assert json.loads(run("check", SAMPLES, "--json").stdout) == data_of(samples_site)


def test_arm_equals_path_names_the_arm_unless_the_path_exists(tmp_path):
    for name in ("lr=0.1/x.jsonl", "y.jsonl"):
        write_jsonl(tmp_path / name, [{"id": 1, "text": "5"}])
    done = run("check", "lr=0.1", "B=y.jsonl", "--field", "completion=text", "--json", cwd=tmp_path)
    assert [arm["id"] for arm in json.loads(done.stdout)["arms"]] == ["x", "B"]


def test_verdict_blocks_can_be_filled_in_and_pasted(tmp_path):
    records = [
        record('odd "id"\n\x1b', expected="It depends"),
        record("b", correct=False),
        record(),
    ]
    write_jsonl(tmp_path / "run.jsonl", records)
    blocks = run("check", tmp_path, "--verdicts").stdout
    assert (blocks.count("[[verdicts]]"), "\x1b" in blocks) == (2, False)
    (tmp_path / "gallery.toml").write_text(blocks.replace('verdict = ""', 'verdict = "correct"'))
    data = json.loads(run("check", tmp_path, "--json", "--strict").stdout)
    assert data["stats"]["arms"]["panel"]["correct"] == 3


def test_stats_prints_tables_and_notes_with_users_text_as_text(tmp_path):
    records = [record(id, arm) for id in "ab" for arm in ("x|*y*\x1b[2J", "<b>")]
    source = write_jsonl(tmp_path / "run.jsonl", records)
    text, markdown = run("stats", source).stdout, run("stats", source, "--markdown").stdout
    for printed in (text, markdown):
        assert "\x1b" not in printed
        assert "only 2 graded problems" in printed
    assert "2 of 2" in text
    narrow = run("stats", source, env={"COLUMNS": "60"}).stdout
    assert max(map(len, narrow.splitlines()[2:])) <= 60
    assert "Neither" in narrow
    assert "| &lt;b&gt; | 100.0% | 29.0% to 100.0% | 2 of 2 | 2 |" in markdown
    assert "| x\\|\\*y\\*" in markdown


def test_init_describes_the_data_and_overwrites_nothing(tmp_path):
    write_jsonl(tmp_path / "run.jsonl", [record(arm='Qwen/3.5 "x"'), record(arm="b")])
    assert run("init", tmp_path).returncode == 0
    config = tmp_path / "gallery.toml"
    assert list(tomllib.loads(config.read_text("utf-8"))["arms"]) == ['Qwen/3.5 "x"', "b"]
    assert run("check", tmp_path, "--strict").returncode == 0
    config.write_text("# mine")
    before = contents(tmp_path)
    assert "Kept" in run("init", cwd=tmp_path).stdout
    assert contents(tmp_path) == before


@pytest.fixture
def workflow(tmp_path):
    (tmp_path / ".git").mkdir()
    write_jsonl(tmp_path / "my results" / "run.jsonl", [record()])
    source = "https://user:secret@example.org/us/trace-gallery.git"
    run("init", tmp_path / "my results", "--pages", "--source", source, check=True)
    return tmp_path / ".github" / "workflows" / "gallery.yml"


def test_the_workflow_installs_from_git_and_holds_no_password(workflow):
    text = workflow.read_text()
    assert 'GALLERY_SOURCE: "git+https://example.org/us/trace-gallery.git"' in text
    assert 'GALLERY_INPUT: "./my results"' in text
    assert "] @ $GALLERY_SOURCE" in text


@pytest.mark.parametrize(
    ("source", "written"),
    [
        ("git@github.com:a/b.git", "github.com/a/b.git"),
        ("git+ssh://git@gitlab.com/a/b@v1", "gitlab.com/a/b@v1"),
        ("https://example.org:8443/a/b", "example.org:8443/a/b"),
        ("ssh://git@github.com:2222/a/b", None),
        ("git@work:a/b", None),
        ("git@github.com-work:a/b", None),
        ("https://me:secret@example.org/trace_gallery-1-py3-none-any.whl", None),
    ],
)
def test_only_a_source_that_can_work_is_written(tmp_path, source, written):
    done = run("init", tmp_path, "--pages", "--source", source)
    if written:
        assert (
            f'"git+https://{written}"' in (tmp_path / ".github/workflows/gallery.yml").read_text()
        )
    else:
        assert done.returncode == 1 and "--source" in done.stderr and "secret" not in done.stderr
        assert not contents(tmp_path)


@pytest.mark.skipif(not shutil.which("actionlint"), reason="put actionlint on PATH to run this")
def test_the_workflow_passes_actionlint(workflow):
    assert subprocess.run(["actionlint", workflow]).returncode == 0


def test_the_python_surface(tmp_path):
    assert gallery.__all__ == ["GalleryError", "build", "check_answer", "parse_trace"]
    trace = gallery.parse_trace("<mutipersonaDebate>Expert 1: Two.</mutipersonaDebate><answer>2")
    assert (trace.speakers, trace.reasoning) == (["Expert 1"], "Expert 1: Two.")
    assert (trace.response, trace.answer, trace.truncated, trace.well_formed) == (
        "2",
        "2",
        False,
        True,
    )
    with pytest.raises(gallery.GalleryError, match="'title'"):
        gallery.build([SAMPLES], tmp_path, titel="x")
