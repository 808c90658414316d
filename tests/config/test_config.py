"""gallery.toml, and the overrides in it."""

import pytest
from support import build, data_of, page, record, text_of, write_jsonl

import gallery

TWO_ARMS = [record("stones", "panel"), record("stones", "thinking")]


def override(**keys):
    keys = {"problem": "stones", "arm": "panel", "verdict": "incorrect", **keys}
    return "[[verdicts]]\n" + "".join(f"{key} = {value!r}\n" for key, value in keys.items())


def test_settings_reach_the_site_and_flags_win(tmp_path):
    config = """
        title = "From the file"
        intro = "An *intro*."
        index_page = "gallery.html"
        links = [{ label = "Write-up", url = "https://example.org/post" }]
        caveats = ["Mind the gap."]
        arms.thinking = { label = "Thinker", model = "Model T", temperature = 0.6 }
    """
    site = build(tmp_path, TWO_ARMS, config, title="From the flag")
    tree = page(site / "gallery.html")
    assert [arm["label"] for arm in data_of(site)["arms"]] == ["Thinker", "panel"]
    assert text_of(tree, "h1, .intro em") == "From the flag intro"
    assert tree.xpath("//a[.='Write-up']/@href") == ["https://example.org/post"]
    assert "Mind the gap." in text_of(tree, ".notes")
    assert "temperature 0.6" in text_of(page(site / "p" / "stones.html"), ".setup")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    write_jsonl(tmp_path / "run.jsonl", [record(problem=None)])
    write_jsonl(tmp_path / "data" / "p.jsonl", [{"id": "a", "problem": "Joined"}])
    text = "title = \"Café “1”\"\r\nproblems = 'data\\p.jsonl'\r\n"
    (tmp_path / "gallery.toml").write_bytes(text.encode(encoding))
    data = data_of(gallery.build(tmp_path / "run.jsonl", tmp_path / "site").parent)
    assert (data["title"], data["problems"][0]["problem"]) == ("Café “1”", "Joined")


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ('\ntitle = "open', r"toml:2: This is not valid TOML"),
        ('title\xa0= "a"', r"(?s)toml:1: .*no-break space"),
        ('```toml\ntitle = "a"\n```', r"(?s)toml:1: .*Markdown fence"),
        ('theme = "C:\\Users"', r"(?s)toml:1: .*single quotes"),
        ('theme = "my\\theme"', r"toml:1: A backslash"),
        ('\ncaveats = ["$\\frac12$"]', r"(?s)toml:2: .*turns \\frac into.*single quotes"),
        ("\n\nmax_samples = 0", r"toml:3: 'max_samples' cannot be 0"),
        ('index_page = "../x.html"', "plain file name"),
        ('links = [{label = "x", url = " java\\nscript:alert(1)"}]', "http, https or mailto"),
        (override() + override(verdict="right"), r"toml:8: 'verdicts.verdict' cannot be 'right'"),
        ('[[verdicts]]\nproblem = "a"', r"toml:1: 'verdicts.arm' is missing"),
        ('theme = "nowhere"', "The theme has no"),
    ],
)
def test_a_bad_setting_is_an_error_with_its_line(tmp_path, config, message):
    with pytest.raises(gallery.GalleryError, match=message):
        build(tmp_path, TWO_ARMS, config)
    assert not (tmp_path / "site").exists()


@pytest.mark.parametrize(
    ("config", "words"),
    [
        ('\ntitel = "x"', ["toml:2", "'title'"]),
        ('[arms.panel]\nlable = "x"', ["toml:2", "'label'"]),
        ('[arms.panel]\ntitle = "x"', ["above the first [table]"]),
        ('[arms.pannel]\nlabel = "x"', ["'panel'"]),
        ('[fields]\ncompleton = "x"', ["'completion'"]),
        (override(problem="stone"), ["toml:1", "'stones'"]),
        (override(arm="think"), ["'thinking'"]),
        (override(sample=3), ["Its samples are 0"]),
        (override(hash="00000000"), ["the trace has changed"]),
        (override(verdict=""), ["empty verdict"]),
    ],
)
def test_what_matches_nothing_is_reported_and_ignored(tmp_path, capsys, config, words):
    site = build(tmp_path, TWO_ARMS, config)
    warned = capsys.readouterr().err
    assert all(word in warned for word in words), warned
    assert {s["graded_by"] for s in data_of(site)["problems"][0]["samples"]} == {"checker"}
    with pytest.raises(gallery.GalleryError, match="--strict"):
        build(tmp_path, TWO_ARMS, strict=True)


def test_an_override_shows_who_gave_it_and_keeps_the_models_answer(tmp_path):
    config = override(problem=7, answer="Not five", note="A reason.", by="The referee")
    tree = page(build(tmp_path, [record("7")], config) / "p" / "7.html")
    assert text_of(tree, ".verdict") == "✗ Incorrect judged by The referee"
    assert text_of(tree, ".answer > *") == "5 In the author’s words Not five A reason."


def test_an_override_without_a_sample_touches_only_one(tmp_path):
    records = [record("stones", answer="5"), record("stones", answer="5.0")]

    def verdicts(config):
        samples = data_of(build(tmp_path, records, config))["problems"][0]["samples"]
        return [sample["verdict"] for sample in samples], samples[1]["hash"]

    found, second = verdicts(override())
    assert found == ["incorrect", "correct"]
    assert verdicts(override(hash=second))[0] == ["correct", "incorrect"]
