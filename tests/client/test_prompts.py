"""The whole prompt is sent, or nothing is."""

import pytest
from support import contents, data_of, read_jsonl, write_jsonl

SYSTEM = {"role": "system", "content": "Keep this private."}
USER = {"role": "user", "content": "Who won?"}
REPLY = {"role": "assistant", "content": "Ann did."}
IMAGE = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * 5000}}
PICTURED = {"role": "user", "content": [{"type": "text", "text": "Who won?"}, IMAGE]}
STORY = {"context": "Ann beat {problem}.", "question": "Who won?", "answer": "Ann"}


def user(text):
    return [{"role": "user", "content": text}]


@pytest.fixture
def pose(sample, problems, tmp_path):
    def run(row, *flags, template=None):
        write_jsonl(problems, [{"id": "a", **row}])
        if template:
            (tmp_path / "prompt.txt").write_text(template)
            flags += ("--template", tmp_path / "prompt.txt")
        return sample(*flags)

    return run


@pytest.mark.parametrize(
    ("row", "flags", "sent"),
    [
        ({"messages": [SYSTEM, USER, REPLY, USER]}, (), [SYSTEM, USER, REPLY, USER]),
        ({"prompt": [PICTURED]}, (), [PICTURED]),
        ({"prompt": PICTURED["content"]}, (), [PICTURED]),
        ({"conversations": [{"from": "human", "value": "Who won?"}]}, (), [USER]),
        (
            {
                "prompt": "<|im_start|>system\nKeep this private.<|im_end|>\n"
                "<|im_start|>user\nWho won?<|im_end|>\n<|im_start|>assistant\n"
            },
            (),
            [SYSTEM, USER],
        ),
        ({"instruction": "Double it.", "input": "21"}, (), user("Double it.\n\n21")),
        ({"question": "Who?", "choices": ["Ann", "Bo"]}, (), user("Who?\n\nA. Ann\nB. Bo")),
        (
            {"problem": "Who won?", "solution": "Ann won by a mile.", "answer": "Ann", "level": 3}
            | {"source": "A cup of 1990", "tags": ["sport"], "question_type": "open", "hint": ""}
            | {"extra_info": {"question": "Who won?", "split": "test"}},
            (),
            [USER],
        ),
        (STORY, ("--omit", "context"), [USER]),
        (STORY, ("--include", "context"), user("context: Ann beat {problem}.\n\nWho won?")),
        (
            {"system_prompt": SYSTEM["content"], "question": "Who won?"},
            ("--include", "system_prompt"),
            [SYSTEM, USER],
        ),
        ({"messages": [SYSTEM, USER, REPLY]}, ("--omit", "reply", "--omit", "system"), [USER]),
    ],
)
def test_what_is_sent_is_whole_and_shown(pose, server, row, flags, sent):
    ran = pose(row, *flags)
    assert ran.status == 0, ran.said
    assert [asked.body["messages"] for asked in server.asked] == [sent]
    assert 'The first request:\n  {"model": "m"' in ran.said and len(ran.said) < 2000
    assert "nothing is missing" in pose(row, *flags).said


@pytest.mark.parametrize(
    ("row", "name"),
    [
        (STORY, "context"),
        ({"question": "Who won?", "system": "Brief."}, "system"),
        ({"question": "Who won?", "prompt": "Ann beat Bo. Who won?"}, "prompt"),
        ({"question": "Who won?", "image": "1.png"}, "image"),
        ({"question": "Who won?", "meta": {"background": "Ann beat Bo."}}, "meta.background"),
        ({"question": "Sort them.", "numbers": [3, 1]}, "numbers"),
        ({"question": "Who won?", "A": "Ann"}, "A"),
        ({"question": "Who won?", "options": [{"text": "Ann"}, {"text": "Bo"}]}, "options"),
        ({"question": "Who won?", "messages": [SYSTEM, USER]}, "messages"),
        ({"messages": [USER, REPLY]}, "reply"),
    ],
)
def test_what_may_be_part_of_the_prompt_is_named(pose, server, out, row, name):
    ran = pose(row)
    assert ran.status == 1 and "problems.jsonl:1" in ran.said
    assert f"--include {name}\n" in ran.said and f"--omit {name}\n" in ran.said
    assert not server.asked and not out.exists()


@pytest.mark.parametrize(
    ("row", "flags", "template", "cause"),
    [
        (STORY, ("--include", "contxt"), None, "No problem has the field 'contxt'"),
        (STORY, ("--include", "context"), "{problem}", "has no {context}"),
        (STORY, (), "{context} {problem}", "--include context"),
        (STORY, ("--include", "context", "--omit", "context"), None, "both"),
        ({"question": "Who?", "image": "1.png"}, ("--include", "image"), None, "not text"),
        ({"messages": [SYSTEM, USER]}, (), "{problem}", "--include system"),
        ({"messages": [PICTURED]}, (), "{problem}", "only text"),
        ({"messages": [USER, REPLY, USER]}, (), "{problem}", "only text"),
    ],
)
def test_a_prompt_that_cannot_be_made_is_refused(pose, server, row, flags, template, cause):
    ran = pose(row, *flags, template=template)
    assert ran.status == 1 and cause in ran.said and not server.asked


def test_a_template_takes_only_the_fields_listed(pose, server, out):
    row = {"context": STORY["context"], "messages": [SYSTEM, USER], "answer": "Ann"}
    flags = ("--include", "context", "--include", "system")
    assert pose(row, *flags, template="{system} {context} {problem} \\boxed{answer}").status == 0
    assert server.asked[0].text == "Keep this private. Ann beat {problem}. Who won? \\boxed{answer}"
    assert read_jsonl(out / "m.jsonl")[0]["problem"] == "context: Ann beat {problem}.\n\nWho won?"


def test_a_system_message_is_not_published_and_may_not_change(pose, cli, out, tmp_path):
    pose({"messages": [SYSTEM, USER], "answer": "5"})
    assert cli("build", out, tmp_path / "site", "--strict").status == 0
    assert len(data_of(tmp_path / "site")["problems"]) == 1
    assert "this private" not in str(contents(tmp_path / "site"))
    ran = pose({"messages": [{**SYSTEM, "content": "Be loud."}, USER], "answer": "5"})
    assert ran.status == 1 and "another text or prompt of 'a'" in ran.said
