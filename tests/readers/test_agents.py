"""Chats among agents: every named message is a turn, and nothing else is taken for such a chat."""

import pytest
from fixtures.gathering import read, write
from hypothesis import given, settings
from hypothesis import strategies as st
from support import write_jsonl

from gallery.parse.episode import parse_sample

SAID = [("Boss", "What is 2 + 3?"), ("Solver", "It is \\boxed{5}."), ("Boss", "TERMINATE")]


def turns(sample):
    trace = parse_sample(sample, cut_off=False)
    return [(block.speaker, trace.text[slice(*block.body)]) for block in trace.blocks], trace


@pytest.mark.parametrize(
    ("key", "name", "text", "more"),
    [
        ("messages", "name", "content", {"role": "user"}),
        ("messages", "source", "content", {"type": "TextMessage"}),
        ("history", "name", "content", {"role": "assistant"}),
        ("debate", "role", "content", {}),
        ("log", "speaker", "text", {}),
        ("rounds", "agent", "response", {"round": 1}),
    ],
)
def test_every_message_is_a_turn(tmp_path, key, name, text, more):
    messages = [{name: who, text: words, **more} for who, words in SAID]
    result = read(write(tmp_path / "a.json", {key: messages}))
    [sample] = result.samples
    found, trace = turns(sample)
    assert (found, trace.answer, sample.problem) == (SAID, "5", SAID[0][1])
    assert result.warnings == []


def test_a_bare_list_of_messages_is_one_chat(tmp_path):
    messages = [{"role": "user", "name": who, "content": words} for who, words in SAID]
    for path in (
        write(tmp_path / "a.json", messages),
        write(tmp_path / "b.json", [messages]),
        write_jsonl(tmp_path / "c.jsonl", [messages, messages]),
    ):
        assert turns(read(path).samples[-1])[0] == SAID


PIECES = st.lists(st.sampled_from(["Step 1", ": ", "\n\n", "</think>", "<answer>", "é", "```"]))


@settings(max_examples=30)
@given(st.lists(st.tuples(PIECES, PIECES), min_size=2, max_size=4))
def test_no_name_or_content_moves_a_turn(tmp_path_factory, pieces):
    said = [(f"{n}{''.join(a)}.", "".join(b)) for n, (a, b) in enumerate(pieces)]
    messages = [{"role": "user", "name": who, "content": words} for who, words in said]
    path = tmp_path_factory.getbasetemp() / "any-chat.jsonl"
    [sample] = read(write_jsonl(path, [{"id": 1, "messages": messages}])).samples
    assert turns(sample)[0] == [(who, words.strip()) for who, words in said]


def test_named_tools_passages_and_records_are_no_chat(tmp_path):
    tools = [{"role": "tool", "name": name, "content": "4"} for name in ("add", "look")]
    chat = [{"role": "user", "content": "Q"}, *tools, {"role": "assistant", "content": "5"}]
    passages = [{"source": name, "text": "A passage."} for name in "ab"]
    rows = [{"messages": chat}, {"id": 1, "passages": passages, "response": "5"}]
    result = read(write_jsonl(tmp_path / "a.jsonl", rows))
    assert result.column("problem", "completion") == [("Q", "5"), (None, "5")]
    assert not any(message.turn for sample in result.samples for message in sample.messages)
    records = [{"agent": name, "prompt": name, "response": "5"} for name in "QR"]
    assert read(write(tmp_path / "b.json", {"runs": records})).column("problem") == ["Q", "R"]
