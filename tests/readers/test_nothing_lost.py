"""Every text of a generated record reaches a page, or `gallery check` lists where it was."""

import json
import random
import re
from itertools import count

import pytest
from fixtures.gathering import write
from support import page, run, write_jsonl


class Planter:
    """Gives each text a word of its own, and remembers what must become of it."""

    def __init__(self, seed):
        self.random, self._numbers = random.Random(seed), count()
        self.shown, self.secret, self.stray = [], [], {}

    def word(self):
        return f"w{next(self._numbers)}w"

    def text(self):
        self.shown += [first := self.word(), second := self.word()]
        gap = self.random.choice([" ", "\n\n", "\n\n```\n", " <b>", "\n\n- ", ' "\\ ', " $5 and "])
        return f"Here is {first}.{gap}Then {second} too."

    def hidden(self):
        self.secret.append(self.word())
        return self.secret[-1]

    def extra(self, always=False):
        """A field that no format knows, up to four levels deep."""
        if not always and self.random.random() < 0.6:
            return {}
        word = self.word()
        key = self.stray[word] = f"odd{word[1:-1]}x"
        value = f"A stray remark about {word} here."
        for _ in range(self.random.randrange(4)):
            value = self.random.choice([{"inner": value}, [{"n": 1}, {"inner": value}]])
        return {key: value}

    def rounds(self):
        return range(self.random.randint(1, 3))

    def arguments(self):
        return {"query": self.text(), "more": {"list": [self.text()]}}


def openai_chat(p):
    messages = [{"role": "system", "content": p.hidden()}, {"role": "user", "content": p.text()}]
    for n in p.rounds():
        function = {"name": "look", "arguments": json.dumps(p.arguments())}
        key = p.random.choice(["reasoning", "reasoning_content", "reasoning_text"])
        call = {"id": f"c{n}", "type": "function", "function": function, **p.extra()}
        messages += [
            {"role": "assistant", "content": p.text(), key: p.text(), "tool_calls": [call]},
            {"role": "tool", "tool_call_id": f"c{n}", "content": p.text(), **p.extra()},
            {"role": "system", "name": "rules", "content": p.hidden()},
            {"role": "user", "content": [{"type": "text", "text": p.text(), **p.extra()}]},
        ]
    details = [{"type": "reasoning.text", "text": p.text()}]
    details.append({"type": "reasoning.encrypted", "data": p.hidden()})
    return [*messages, {"role": "assistant", "content": p.text(), "reasoning_details": details}]


def anthropic_blocks(p):
    found = {"type": "web_search_result", "title": p.text(), "encrypted_content": p.hidden()}
    return [
        {"type": "thinking", "thinking": p.text(), "signature": p.hidden()},
        {"type": "redacted_thinking", "data": p.hidden()},
        {"type": "server_tool_use", "id": "s", "name": "web_search", "input": p.arguments()},
        {"type": "web_search_tool_result", "tool_use_id": "s", "content": [found]},
        {"type": "text", "text": p.text(), **p.extra()},
    ]


def anthropic_chat(p):
    messages = [{"role": "user", "content": p.text()}]
    for n in p.rounds():
        call = {"type": "tool_use", "id": f"c{n}", "name": "look", "input": p.arguments()}
        body = p.text() if n % 2 else [{"type": "text", "text": p.text()}]
        result = {"type": "tool_result", "tool_use_id": f"c{n}", "content": body, **p.extra()}
        messages += [
            {"role": "assistant", "content": [*anthropic_blocks(p), call]},
            {"role": "user", "content": [result, {"type": "text", "text": p.text()}]},
        ]
    return [*messages, {"role": "assistant", "content": anthropic_blocks(p)}]


def responses_items(p):
    def said(phase):
        content = [{"type": "output_text", "text": p.text()}]
        return {"type": "message", "role": "assistant", "phase": phase, "content": content}

    items = []
    for n in p.rounds():
        summary = [{"type": "summary_text", "text": p.text()}]
        call = {"call_id": f"c{n}", "name": "look", "arguments": json.dumps(p.arguments())}
        items += [
            {"type": "reasoning", "summary": summary, "encrypted_content": p.hidden()},
            said("commentary"),
            {"type": "function_call", **call, **p.extra()},
            {"type": "function_call_output", "call_id": f"c{n}", "output": p.text()},
            {"type": "code_interpreter_call", "code": p.text(), "outputs": [{"logs": p.text()}]},
        ]
    return [*items, said("final_answer")]


def gemini_chat(p):
    call = {"functionCall": {"name": "look", "args": p.arguments()}, "thoughtSignature": p.hidden()}
    result = {"functionResponse": {"name": "look", "response": {"found": p.text()}}}
    return [
        {"role": "user", "parts": [{"text": p.text()}]},
        {"role": "model", "parts": [{"text": p.text(), "thought": True}, call]},
        {"role": "user", "parts": [result]},
        {"role": "model", "parts": [{"text": p.text()}]},
    ]


def agents_chat(p):
    messages = [{"role": "system", "name": "Rules", "content": p.hidden()}]
    for message in openai_chat(p):
        name = {"user": "Ada", "assistant": "Bo"}.get(message["role"])
        messages.append({**message, "name": name} if name else message)
    return messages


def inspect(p):
    messages = [{"role": "system", "content": p.hidden()}, {"role": "user", "content": p.text()}]
    for n in p.rounds():
        call = {"id": f"c{n}", "function": "look", "arguments": p.arguments()}
        own = {"type": "tool_use", "name": "web", "arguments": p.text(), "result": p.text()}
        thought = {"type": "reasoning", "reasoning": p.hidden(), "redacted": True}
        messages += [
            {"role": "assistant", "content": [thought, own], "tool_calls": [call], **p.extra()},
            {"role": "tool", "function": "look", "content": "", "error": {"message": p.text()}},
        ]
    reply = {"role": "assistant", "content": "attachment://k"}
    sample = {"id": 1, "epoch": 1, "input": messages[1]["content"], "target": "5"}
    sample |= {"messages": [*messages, reply], "attachments": {"k": p.text()}}
    output = {"choices": [{"message": reply, **p.extra()}], **p.extra(always=True)}
    return {"version": 2, "eval": {"model": "m"}, "samples": [sample | {"output": output}]}


def evalscope(p):
    messages = openai_chat(p)
    output = {"choices": [{"message": messages[-1]}], **p.extra(always=True)}
    return {"index": 0, "model": "m", "messages": messages, "model_output": output}


def swe_agent(p):
    history = [{**message, "agent": "main"} for message in openai_chat(p)]
    return {"environment": "e", "trajectory": [], "history": history, "info": p.extra(True)}


def atif(p, depth=0):
    steps = [{"source": "system", "message": p.hidden()}, {"source": "user", "message": p.text()}]
    for n in p.rounds():
        call = {"tool_call_id": f"c{n}", "function_name": "look", "arguments": p.arguments()}
        results = [{"source_call_id": f"c{n}", "content": p.text(), **p.extra()}]
        step = {"source": "agent", "message": p.text(), "reasoning_content": p.text(), **p.extra()}
        steps.append(step | {"tool_calls": [call], "observation": {"results": results}})
    inner = {} if depth else {"subagent_trajectories": [atif(p, 1)]}
    return {"schema_version": "ATIF-v1.8", "agent": {"name": "a"}, "steps": steps, **inner}


def verifiers(p):
    nodes = [{"message": message, **p.extra()} for message in openai_chat(p)]
    trace = {"nodes": nodes, "calls": [{"node": 2, "model": "m"}], "info": p.extra(always=True)}
    return {"id": "e", "env": {"id": "env"}, "task": {"data": {"idx": 0}}, "traces": [trace]}


def verl(p):
    given, rows = f"system\n{p.hidden()}\nuser\n{p.text()}\nassistant\n", []
    for n in range(3):
        if rows:
            given += f"{rows[-1]['output']}\nuser\n{p.text()}\nassistant\n"
        row = {"input": given, "output": p.text(), "score": 1.0, "step": 1, "uid": f"a_0_{n}"}
        rows.append(row | (p.extra() if n == 0 else {}))
    return p.random.sample(rows, len(rows))


def batch(body):
    return {"custom_id": "a", "response": {"status_code": 200, "body": body}, "error": None}


FORMATS = {
    "openai": lambda p: {"id": 1, "messages": openai_chat(p), **p.extra(always=True)},
    "anthropic": lambda p: {"messages": anthropic_chat(p)},
    "gemini": lambda p: {"messages": gemini_chat(p)},
    "agents": lambda p: {"id": 1, "messages": agents_chat(p)},
    "responses input": lambda p: {
        "messages": [{"role": "user", "content": p.text()}, *responses_items(p)]
    },
    "responses output": lambda p: batch({"output": responses_items(p), **p.extra(always=True)}),
    "openai batch": lambda p: batch(
        {
            "choices": [
                {"message": {"content": p.text(), "reasoning_text": p.text()}, **p.extra(True)}
            ]
        }
    ),
    "anthropic batch": lambda p: {
        "custom_id": "a",
        "result": {"type": "succeeded", "message": {"content": anthropic_blocks(p), **p.extra()}},
    },
    "llama 2": lambda p: {
        "prompt": f"<s>[INST] <<SYS>>\n{p.hidden()}\n<</SYS>>\n\n{p.text()} [/INST]",
        "completion": f"<search>{p.text()}</search>\n<information>{p.text()}</information>",
    },
    "tau-bench": lambda p: {
        "task_id": 0,
        "info": {"task": {"instruction": p.text(), **p.extra(always=True)}},
        "traj": openai_chat(p),
    },
    "inspect": inspect,
    "evalscope": evalscope,
    "swe-agent": swe_agent,
    "atif": atif,
    "verifiers": verifiers,
    "verl": verl,
}


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_every_planted_word_is_shown_or_listed(tmp_path, name, seed):
    planter = Planter(f"{name} {seed}")
    made = FORMATS[name](planter)
    given = (
        write_jsonl(tmp_path / "1.jsonl", made)
        if name == "verl"
        else write(tmp_path / "a.json", made)
    )
    run("build", given, tmp_path / "site", check=True)
    shown = " ".join(page(path).text_content() for path in tmp_path.glob("site/p/*.html"))
    assert [word for word in planter.shown if word not in shown] == []

    files = (
        path for path in (tmp_path / "site").rglob("*") if path.suffix in (".html", ".txt", ".json")
    )
    published = "".join(path.read_text("utf-8") for path in files)
    assert [word for word in planter.secret if word in published] == []

    checked = run("check", given, check=True).stdout
    unused = "".join(re.findall(r"unused: .*", checked))
    lost = [key for word, key in planter.stray.items() if word not in shown and key not in unused]
    assert lost == []
    assert ("system message was left out" in shown) <= ("withheld:" in checked)
