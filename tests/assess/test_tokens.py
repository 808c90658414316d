import json
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gallery.assess.tokens import TokenCounter, estimate, load_tokenizer
from gallery.messages import GalleryError
from gallery.model.samples import Recorded, Sample, Tokens

# One token a word, with the settings that would falsify a count if they were obeyed.
WORD_TOKENIZER = {
    "version": "1.0",
    "truncation": {"max_length": 3, "strategy": "LongestFirst", "stride": 0, "direction": "Right"},
    "padding": {
        "strategy": {"Fixed": 16},
        "direction": "Right",
        "pad_to_multiple_of": None,
        "pad_id": 0,
        "pad_type_id": 0,
        "pad_token": "[UNK]",
    },
    "added_tokens": [],
    "normalizer": None,
    "pre_tokenizer": {"type": "WhitespaceSplit"},
    "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
    "decoder": None,
    "model": {
        "type": "WordLevel",
        "vocab": {"[UNK]": 0, "[CLS]": 1, "[SEP]": 2},
        "unk_token": "[UNK]",
    },
}


@pytest.fixture
def tokenizer_file(tmp_path):
    pytest.importorskip("tokenizers")
    path = tmp_path / "tokenizer.json"
    path.write_text(json.dumps(WORD_TOKENIZER), "utf-8")
    return path


@pytest.mark.parametrize(
    "pieces",
    [
        [],
        ["Hello", ",", " world", "!"],
        ["It", " is", " ", "1", "2", "3", ".\n\n", "So", " x", " =", " ", "4"],
        ["Take", " \\", "frac", "{a", "}{", "2", "}"],
    ],
)
def test_the_estimate_splits_as_a_pre_tokeniser_does(pieces):
    assert estimate("".join(pieces)) == len(pieces)


@pytest.mark.parametrize(
    ("text", "least", "most"),
    [
        ("我们先计算房子的总成本再求利润" * 20, 150, 300),
        ("Сначала найдём общее количество яблок " * 10, 80, 160),
        ("a" * 1000, 60, 500),
        ("=" * 1000, 15, 500),
        (" " * 1000, 8, 125),
        ("7" * 1000, 1000, 1000),
    ],
    ids=["Chinese", "Russian", "letters", "marks", "spaces", "digits"],
)
def test_the_estimate_grows_with_text_that_has_no_english_words(text, least, most):
    assert least <= estimate(text) <= most


@given(st.text(st.characters()))
def test_any_visible_text_has_a_length(text):
    assert bool(text.strip()) <= estimate(text) <= len(text)


def test_the_estimate_is_close_to_recorded_counts(corpus):
    recorded = estimated = 0
    for path in (corpus / "token-counts").glob("*.json"):
        for result in json.loads(path.read_bytes())["results"]:
            if result["llm"] == "qwen3-30b-a3b-think":
                recorded += sum(result["tokens_completion"])
                estimated += sum(map(estimate, result["thinking"] + result["output"]))
    assert estimated / recorded == pytest.approx(1, abs=0.03)


def test_a_recorded_count_comes_first(tokenizer_file):
    counter = TokenCounter(load_tokenizer(str(tokenizer_file)))
    assert counter.count(Sample("a", 0, "one two", recorded=Recorded(tokens=0))) == Tokens(
        0, "recorded"
    )


def test_the_estimate_covers_reasoning_and_completion():
    sample = Sample("a", 0, "So four", reasoning="Add them up")
    assert TokenCounter(None).count(sample) == Tokens(5, "estimate")


def test_a_summary_of_the_reasoning_is_never_measured():
    counter = TokenCounter(None)
    assert counter.count(Sample("a", 0, "4", recorded=Recorded(withheld=True))) is None
    assert counter.count(Sample("a", 0, "4", recorded=Recorded(withheld=True, tokens=9))) == Tokens(
        9, "recorded"
    )


def test_a_tokenizer_counts_the_text_and_nothing_else(tokenizer_file):
    counter = TokenCounter(load_tokenizer(str(tokenizer_file.parent)))
    sample = Sample("a", 0, "one two three four \ud800", reasoning="five six")
    assert counter.count(sample) == Tokens(7, "tokenizer")


def test_a_name_is_fetched_from_hugging_face(tokenizer_file, monkeypatch):
    files = {("org/model", "tokenizer.json"): str(tokenizer_file)}
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *key: files[key])
    assert json.loads(load_tokenizer("org/model")) == WORD_TOKENIZER
    with pytest.raises(GalleryError, match="'org/other' is not a file, and Hugging Face gave no"):
        load_tokenizer("org/other")


@pytest.mark.parametrize("content", [b"{}", b"not json", b"\xff\xfe"])
def test_another_kind_of_file_is_refused(tokenizer_file, content):
    tokenizer_file.write_bytes(content)
    with pytest.raises(GalleryError, match="This is not a tokenizer"):
        load_tokenizer(str(tokenizer_file))


def test_a_missing_file_is_named(tokenizer_file):
    with pytest.raises(GalleryError, match=r"absent\.json: The tokenizer cannot be read"):
        load_tokenizer(str(tokenizer_file.with_name("absent.json")))


def test_a_missing_extra_gets_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    with pytest.raises(GalleryError, match="pip install tokenizers"):
        load_tokenizer("org/model")
