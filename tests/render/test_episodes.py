"""Episodes as a reader meets them: messages, calls, system messages, images and code."""

import base64
import json

import pytest
from fixtures.gathering import write
from support import broken_links, build, contents, data_of, page, record, run, text_of, write_jsonl

PNG = b"\x89PNG\r\n\x1a\n"


def say(role, content, **more):
    return {"role": role, "content": content, **more}


def call(name, arguments, text=None):
    function = {"name": name, "arguments": arguments}
    return say("assistant", text, tool_calls=[{"id": "c", "function": function}])


def result(text):
    return say("tool", text, tool_call_id="c")


def shown(folder, *messages, config=None, **fields):
    """The page of one chat, and its sample in data.json."""
    record = {"id": "a", "arm": "m", **fields} | ({"messages": messages} if messages else {})
    site = build(folder, [record], config)
    assert broken_links(site) == []
    return page(site / "p" / "a.html"), data_of(site)["problems"][0]["samples"][0]


def roles(tree):
    return tree.xpath("//@data-role")


def published(site):
    return b"".join(filter(None, contents(site).values()))


def test_every_message_is_shown_in_order_with_a_link_and_a_place_on_the_map(tmp_path):
    tree, sample = shown(
        tmp_path,
        say("user", "How many?"),
        say("assistant", "Of what?", reasoning_content="That is vague."),
        say("user", "Crates."),
        call("python", json.dumps({"code": "for n in shed:\n    print(n)", "limit": 3})),
        result("crate\n" * 200),
        call("look", "{}"),
        result("Error: no such shed"),
        say("assistant", "<think>Count them.</think>There are \\boxed{200}."),
        say("user", "Thanks."),
        expected="200",
    )
    exchange = ["assistant", "tool"]
    assert roles(tree) == ["user", "assistant", "user", *exchange * 2, "assistant", "user"]
    assert text_of(tree, ".prompt") == "How many?"
    assert text_of(tree, "[data-part=reasoning]") == "That is vague. Count them."
    assert tree.xpath("//@data-tool") == ["python", "look"]
    assert tree.cssselect("[data-tool] pre")[0].text_content() == "for n in shed:\n    print(n)"
    assert (
        text_of(tree, "details.result:not([open]) summary") == "Result of python 1,200 characters"
    )
    assert text_of(tree, "[data-error] .tool") == "Error from look"
    mapped = {link[1:] for link in tree.xpath("//*[@data-map]/a/@href")}
    for number, message in enumerate(tree.cssselect("[data-role]"), 1):
        assert message.xpath("a/@href") == [f"#m-m{number}"]
        assert mapped & set(message.xpath(".//@id"))
    assert (sample["verdict"], sample["tool_calls"], sample["loop"]) == ("correct", 2, None)


@pytest.mark.parametrize("arguments", ['{"n": 1.50, "n": 2}', '{"cut', '"<b>&"', "1e400"])
def test_arguments_are_never_altered(tmp_path, arguments):
    tree, _ = shown(tmp_path, say("user", "Q"), call('"><i>', arguments))
    assert text_of(tree, "[data-tool] code") == arguments
    assert tree.xpath("//@data-tool") == ['"><i>']


def test_only_the_models_words_count(tmp_path):
    noise = "Let me verify. The answer is \\boxed{5}. " * 40
    talk = [
        say("user", "Q"),
        call("f", "{}"),
        result(noise),
        say("assistant", "Hm."),
        say("user", noise),
    ]
    tree, sample = shown(tmp_path, *talk, expected="5")
    assert (sample["verdict"], sample["loop"], tree.xpath("//@data-mark")[1:]) == (
        "ungraded",
        None,
        [],
    )
    assert sample["tokens"] < 10
    tagged = f"<search>five</search><information>{noise}</information>"
    tree, sample = shown(tmp_path, problem="Q", completion=f"I look.\n{tagged}\nSo \\boxed{{4}}.")
    assert (sample["tokens"] < 30, sample["tool_calls"], roles(tree)) == (True, 1, ["tool"])
    assert "<information>" not in text_of(tree, ".trace")


def test_an_episode_that_ends_in_a_call_has_not_failed_to_answer(tmp_path):
    _, sample = shown(tmp_path, say("user", "Q"), call("submit", "5", "I try 4."), expected="5")
    assert (sample["verdict"], sample["truncated"]) == ("ungraded", False)


@pytest.mark.parametrize("order", [1, -1])
def test_commentary_never_beats_the_final_answer(tmp_path, order):
    said = {"commentary": "Perhaps \\boxed{4}.", "final_answer": "The answer is 5."}
    output = [
        {"type": "message", "role": "assistant", "phase": phase, "content": text}
        for phase, text in said.items()
    ][::order]
    tree, sample = shown(tmp_path, response={"output": output}, expected="5")
    assert (sample["answer"], sample["verdict"], roles(tree)) == ("5", "correct", [])
    assert "Perhaps" in text_of(tree, "[data-part=reasoning]")


@pytest.mark.parametrize(
    "fields",
    [
        {"messages": [say("system", "SECRET"), say("user", "Q"), say("assistant", "5")]},
        {"system": "A SECRET", "messages": [say("user", "Q"), say("assistant", "5")]},
        {"prompt": [say("developer", "SECRET")], "completion": "5"},
        {"prompt": "[INST] <<SYS>>SECRET<</SYS>> Q [/INST]", "completion": "5"},
        {"messages": [say("user", "<<SYS>>SECRET<</SYS>> Q"), say("assistant", "5")]},
        {
            "prompt": "Q",
            "completion": [say("assistant", "4"), say("system", "SECRET"), say("assistant", "5")],
        },
        {
            "messages": [
                say("user", "Q", name="A"),
                say("system", "SECRET", name="S"),
                say("user", "5", name="B"),
            ]
        },
    ],
)
def test_a_system_message_is_published_only_on_request(tmp_path, fields):
    tree, _ = shown(tmp_path, **fields)
    assert text_of(tree, ".left-out") == "A system message was left out."
    assert b"SECRET" not in published(tmp_path / "site")
    run("build", tmp_path / "in", tmp_path / "site", "--system", check=True)
    assert "SECRET" in text_of(page(tmp_path / "site/p/a.html"), "[data-role=system]")


def test_text_that_is_not_read_gets_a_warning(tmp_path):
    reply = say("assistant", "5", aside={"deep": ["I was not sure of this at all."]}, model="m")
    sealed = say("assistant", [{"type": "reasoning", "reasoning": "c2VhbGVk", "redacted": True}])
    given = write_jsonl(tmp_path / "a.jsonl", [{"messages": [say("user", "Q"), sealed, reply]}])
    done = run("check", given)
    assert done.stderr.count("warning") == 1 and "'aside.deep', which is not read" in done.stderr


def test_worked_examples_stay_in_the_problem(tmp_path):
    example = [say("user", "1 + 1?"), say("assistant", "2")]
    chats = [
        {"expected": n, "messages": [*example, say("user", f"{n} + 0?"), say("assistant", "3")]}
        for n in (3, 4)
    ]
    problems = data_of(build(tmp_path, chats))["problems"]
    assert [problem["problem"][-6:] for problem in problems] == ["3 + 0?", "4 + 0?"]


def asking(source):
    parts = [{"type": "text", "text": "What is it?"}, {"type": "image_url", "image_url": source}]
    return {"messages": [say("user", parts), say("assistant", "A dot.")]}


def test_images_are_written_once_and_tell_problems_apart(tmp_path):
    write(tmp_path / "in" / "pictures" / "b.png", b"GIF89a....")
    uri = f"data:image/jpeg;base64,{base64.b64encode(PNG).decode()}"
    field = {"id": "x", "question": "What is it?", "image": uri, "completion": "A dot."}
    site = build(tmp_path, [asking(uri), asking({"url": uri}), asking("pictures/b.png"), field])
    assert sorted(path.suffix for path in site.glob("images/*")) == [".gif", ".png"]
    assert sorted(len(problem["samples"]) for problem in data_of(site)["problems"]) == [1, 3]
    assert all(len(page(path).cssselect("img")) == 1 for path in site.glob("p/*.html"))
    assert broken_links(site) == []


def test_other_images_are_named_or_left_out(tmp_path):
    outside = write(tmp_path / "outside.png", PNG)
    write(tmp_path / "in" / "huge.png", PNG + bytes(10_000_000))
    write(tmp_path / "in" / "drawn.png", "<svg onload='alert(1)'/>")
    (tmp_path / "in" / "linked.png").symlink_to(outside)
    sources = [
        "../outside.png",
        str(outside),
        "linked.png",
        "huge.png",
        "drawn.png",
        "\0",
        "data:;base64,?",
    ]
    sources.append("https://me:KEY@example.org/a.png?signed=KEY")
    write_jsonl(tmp_path / "in" / "a.jsonl", map(asking, sources))
    done = run("build", tmp_path / "in", tmp_path / "site", check=True)
    assert "inside the input folder" in done.stderr
    everything = published(tmp_path / "site")
    assert not (tmp_path / "site" / "images").exists()
    assert b"KEY" not in everything and b"outside.png" not in everything
    assert b"<code>https://example.org/a.png</code>" in everything


def test_code_keeps_its_indentation_and_its_paragraphs(tmp_path):
    code = '    """Add *one*.\n\n    For $5 or $6."""\n\n    return total + 1'
    plain, _ = shown(tmp_path, problem="def f(total):", completion=code)
    tree, sample = shown(
        tmp_path, problem="def f(total):", completion=code, config='code = "python"'
    )
    [block] = tree.cssselect(".trace pre")
    assert (block.text_content(), text_of(block, ".k")) == (code, "return")
    assert (
        block.xpath("*/@id") == plain.xpath("//*[@class='run']/*/@id") == ["m-t1", "m-t2", "m-t3"]
    )
    assert (sample["answer"], tree.cssselect("[data-part=answer]")) == (None, [])


@pytest.mark.parametrize(
    ("said", "expected", "answer"),
    [("You're welcome!", None, None), ("The answer is 5.", None, "5"), ("Paris", "Rome", "Paris")],
)
def test_a_headline_needs_an_expected_or_a_stated_answer(tmp_path, said, expected, answer):
    assert shown(tmp_path, problem="Q", completion=said, expected=expected)[1]["answer"] == answer


def test_harbor_trials_pair_by_their_task(tmp_path):
    for model in "ab":
        steps = [{"source": "user", "message": "Fix it."}, {"source": "agent", "message": "Done."}]
        trajectory = {"schema_version": "ATIF-v1.8", "agent": {"model_name": model}, "steps": steps}
        write(tmp_path / f"in/fix__{model}/agent/trajectory.json", trajectory)
        write(
            tmp_path / f"in/fix__{model}/result.json",
            {"task_name": "fix", "verifier_result": {"rewards": {"reward": 1.0}}},
        )
    run("build", tmp_path / "in", tmp_path / "site", "--strict", check=True)
    [problem] = data_of(tmp_path / "site")["problems"]
    assert (problem["id"], [sample["arm"] for sample in problem["samples"]]) == ("fix", ["a", "b"])


def test_the_corpus_of_agents_needs_no_flag(corpus, tmp_path):
    run("build", corpus / "agent", tmp_path, "--strict", check=True)
    problems = data_of(tmp_path)["problems"]
    samples = [sample for problem in problems for sample in problem["samples"]]
    assert (len(problems), len(samples), sum(s["tool_calls"] for s in samples)) == (10, 40, 274)
    found = [role for path in tmp_path.glob("p/**/*.html") for role in roles(page(path))]
    assert (found.count("assistant"), found.count("tool")) == (579, 274)


def anthropic(found):
    use = {"type": "tool_use", "id": "c", "name": "look", "input": {}}
    back = {"type": "tool_result", "tool_use_id": "c", "content": found}
    talk = [say("user", "Q"), say("assistant", [use]), say("user", [back])]
    return {"arm": "m", "messages": [*talk, say("assistant", f"I saw it.\n\nIt was {found}.")]}


def test_episodes_pair_whatever_their_tools_said_and_keep_their_links_and_pins(tmp_path):
    # The id and the hash are those that 484e578 gave the second chat.
    former = "q-3591d356c320"
    pin = f'problem = "{former}"\narm = "m"\nsample = 0\nhash = "e5c0b67e"\n'
    config = f'[[verdicts]]\n{pin}verdict = "correct"\n[[notes]]\n{pin}turn = 2\ntext = "Here"\n'
    site = build(tmp_path, [anthropic("red"), anthropic("blue")], config, strict=True)
    [problem] = data_of(site)["problems"]
    verdicts = [sample["verdict"] for sample in problem["samples"]]
    assert (problem["problem"], verdicts) == ("Q", ["ungraded", "correct"])
    tree = page(site / "p" / f"{former}.html")
    assert text_of(tree, ".noted #m-t2") == "It was blue."
    assert roles(tree) == ["user", "assistant", "tool", "assistant"] and broken_links(site) == []


def test_a_new_pin_tells_episodes_that_end_alike_apart(tmp_path):
    def episodes(*orders):
        talks = (
            [
                say("user", "Help."),
                say("assistant", did),
                say("user", "Ta."),
                say("assistant", "Bye"),
            ]
            for did in orders
        )
        return [{"id": "a", "arm": "m", "problem": "Help.", "messages": talk} for talk in talks]

    def verdicts(config, *orders):
        [problem] = data_of(build(tmp_path, episodes(*orders), config))["problems"]
        return [sample["verdict"] for sample in problem["samples"]]

    [problem] = data_of(build(tmp_path, episodes("Refunded.", "Refused.")))["problems"]
    first, second = problem["samples"]
    assert first["hash"] == second["hash"] and first["episode_hash"] != second["episode_hash"]
    block = run("check", tmp_path / "in", "--verdicts").stdout.split("\n\n")[-1]
    numbered = block.replace('verdict = ""', 'verdict = "incorrect"')
    assert verdicts(numbered, "Refunded.", "Refused.") == ["ungraded", "incorrect"]
    assert verdicts(numbered, "Refused.", "Refunded.") == ["ungraded", "ungraded"]
    unnumbered = numbered.replace("sample = 1\n", "")
    assert verdicts(unnumbered, "Refunded.", "Refused.") == ["ungraded", "incorrect"]
    assert verdicts(unnumbered, "Refunded.", "Waited.") == ["ungraded", "ungraded"]


def test_a_lone_chat_among_plain_records_is_not_taken_for_worked_examples(tmp_path):
    said = zip(("user", "assistant") * 2, ("Hi.", "Hello.", "Add 2.", "Done."), strict=True)
    chat = {"id": "chat", "messages": [{"role": role, "content": text} for role, text in said]}
    tree = page(build(tmp_path, [record(), chat]) / "p" / "chat.html")
    assert (text_of(tree, ".prompt"), len(tree.cssselect("[data-role]"))) == ("Hi.", 4)


def test_a_tools_words_inside_a_turn_are_not_the_speakers(tmp_path):
    debate = (
        '<mutipersonaDebate>Expert 1: Look. <tool_call>{"name": "add", "arguments": {"a": 2}}'
        "</tool_call>\n<tool_response><b>six or so</b></tool_response>\nWrong.\n\n"
        "Expert 2: Five then.</mutipersonaDebate><answer>5</answer>"
    )
    tree = page(build(tmp_path, [record(completion=debate)]) / "p" / "a.html")
    assert text_of(tree, "#panel-t1 [data-part='reasoning']") == "Expert 1: Look. Wrong."
    assert text_of(tree, "#panel-t1 [data-tool='add'] dl") == "a 2"
    assert text_of(tree, "#panel-t1 [data-role='tool'] pre") == "<b>six or so</b>"
    assert text_of(tree, "#panel-t2 [data-part]") == "Expert 2: Five then."
