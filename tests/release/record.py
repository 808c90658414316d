"""Write 484e578/. Run it with the Python of an installed 484e578, and never with a later one.

The traces were written for this test and are model-labelled. The sampled model, the judges and
the embedder are stand-ins. Each passage holds a word such as `mark7` that no other passage has.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import threading
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.append(str(Path(__file__).parents[1]))

from stand_in import reply, serving

import gallery

GALLERY = [sys.executable, "-P", "-m", "gallery"]
_numbers = count(1)


def marked(text):
    return re.sub("@", lambda _: f"mark{next(_numbers)}", text)


def write(name, records):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(marked("".join(json.dumps(record) + "\n" for record in records)))


def call(*words):
    return subprocess.check_output([*GALLERY, *words], text=True)


def thought(answer):
    return f"<think>Begin with @.\n\nCheck by @.\n\nSettle on @.</think>By @, \\boxed{{{answer}}}."


def pin(folder, *places):
    """A verdict on each (problem, sample), by their positions, and a note on one of its turns."""
    problems, blocks = json.loads(call("check", folder, "--json"))["problems"], []
    for problem, position, turn, is_numbered in places:
        sample = problems[problem]["samples"][position]
        place = f'problem = "{problems[problem]["id"]}"\narm = "{sample["arm"]}"\n'
        place += f"sample = {sample['sample']}\n" * is_numbered + f'hash = "{sample["hash"]}"\n'
        verdict = "incorrect" if sample["verdict"] == "correct" else "correct"
        name = f"{problem}x{position}"
        blocks.append(f'[[verdicts]]\n{place}verdict = "{verdict}"\nnote = "reason{name}"\n')
        blocks.append(f'[[notes]]\n{place}turn = {turn}\ntext = "note{name}"\nfeatured = true\n')
    Path(folder, "gallery.toml").write_text("\n".join(blocks))


def chats():
    def say(role, content, **more):
        return {"role": role, "content": content, **more}

    def tool(id, content):
        function = {"name": "look_up", "arguments": '{"key": "@"}'}
        calls = [{"id": id, "type": "function", "function": function}]
        return [say("assistant", content, tool_calls=calls), say("tool", "@", tool_call_id=id)]

    opening = [
        say("system", "Use the tools."),
        say("user", "How many crates are in the shed?"),
        *tool("c1", "I will look at @."),
        say("assistant", "Which shed, by @?"),
        say("user", "The north one."),
    ]
    opening = json.loads(marked(json.dumps(opening)))

    def with_tools(answer):
        return [
            *opening,
            *tool("c2", "First the ledger, @.\n\nThen the shelf, @."),
            *tool("c3", None),
            say("assistant", f"The ledger says @.\n\nBy @, there are \\boxed{{{answer}}}."),
        ]

    def among_agents(answer):
        return [
            say("user", "How many legs have three stools?", name="Host"),
            say("assistant", "Count one stool, @.\n\nThen multiply, @.", name="Planner"),
            say("assistant", "Each has three, @.", name="Critic"),
            say("assistant", f"By @, it is \\boxed{{{answer}}}.", name="Planner"),
            say("assistant", "TERMINATE", name="Critic"),
        ]

    unnamed = {
        "tools": [
            say("user", "Pick a square number."),
            say("assistant", "Four, by @."),
            say("user", "Now the next one."),
            say("assistant", thought(9)),
        ],
        "agents": [say("user", "What is 3 squared?", name="Host"), *among_agents(9)[1:]],
    }
    for name, chat in (("tools", with_tools), ("agents", among_agents)):
        rows = [{"id": name, "expected": "9", "messages": chat(answer)} for answer in (9, 8)]
        # With no id, the problem's address is made from whatever is taken for its text.
        write(f"{name}/chats.jsonl", [*rows, {"expected": "9", "messages": unnamed[name]}])
        pin(name, (0, 0, 2, True), (0, 1, 3, False), (1, 0, 2, True))


def steps():
    rows = [
        {"id": id, "step": step, "problem": f"What is {sum}?", "completion": thought(answer)}
        | {"expected": "5"}
        for step in (0, 5)
        for id, sum in (("a", "2 + 3"), ("b", "1 + 4"))
        for answer in (4 + bool(step), 5)
    ]
    write("steps/run.jsonl", rows)
    pin("steps", (0, 2, 2, True), (1, 3, 3, False), (1, 0, 1, True))
    for step in (0, 5):
        dump = [
            {"input": row["problem"], "output": row["completion"], "gts": "5", "step": step}
            | {"score": float("{5}" in row["completion"])}
            for row in rows
            if row["step"] == step
        ]
        write(f"verl/{step}.jsonl", dump[::-1] if step else dump)
    pin("verl", (0, 1, 2, True), (1, 3, 3, False))


def judge(asked):
    expected, response = (
        re.search(rf"BEGIN {name} (\w+)\n(.*)\nEND {name} \1", asked.text, re.DOTALL)[2]
        for name in ("EXPECTED ANSWER", "RESPONSE")
    )
    is_right = f"{{{expected}}}" in response or "copying" in response
    verdict = "unsure" if "luck" in response else "correct" if is_right else "incorrect"
    return reply(asked, json.dumps({"reason": f"Scripted as {verdict}.", "verdict": verdict}))


def judged():
    game = {"problem": "Who wins the game?", "expected": "Whoever moves second, by mirroring"}
    prose = [
        {"id": how, **game, "completion": f"The later player prevails through {how}, @."}
        for how in ("copying", "hurrying", "luck")
    ]
    known = [
        {"id": f"k{n}", "problem": f"What is {n} + 1?", "expected": str(n + 1)}
        | {"completion": thought(n + 1 + wrong)}
        for n in range(5)
        for wrong in (0, 10)
    ]
    with serving(judge) as server:
        for folder, rows in (("tried", known + prose), ("untried", prose)):
            write(f"{folder}/run.jsonl", rows)
            call("judge", folder, "--url", server.url, "--model", "stand-in-judge")


def dispersed():
    from gallery.client.embedding import Embedded
    from gallery.pipeline.start import start

    from gallery.client import dispersion

    class Vector(complex):
        def __add__(self, other):
            return Vector(complex(self) + other)

        __radd__ = __add__

        def __matmul__(self, other):
            return self.real * other.real + self.imag * other.imag

    class StandIn:
        def __init__(self, name):
            pass

        def whole(self, text):
            return Embedded(Vector(1j ** (sum(text.encode()) % 17 / 17)), len(text))

        def openings(self, texts):
            return list(map(self.whole, texts))

    dispersion.Embedder, dispersion.require_embeddings = StandIn, lambda: None
    rows = [
        {"id": id, "arm": arm, "problem": f"What is {id} + 0?", "expected": id}
        | {"completion": thought(id)}
        for id in "123"
        for arm in "aabb"
    ]
    write("dispersed/run.jsonl", rows)
    for whole in (True, False):
        dispersion.measure(start(["dispersed"], {}), dispersion.Method("stand-in-embedder", whole))


def sampled():
    """A run that is killed during its fifth request, and what the release makes of the rest."""
    problems = [{"id": f"p{n}", "problem": f"What is {n} + {5 - n}?"} for n in range(3)]
    write("sampling/problems.jsonl", [problem | {"expected": "5"} for problem in problems])
    Path("sampling/prompt.txt").write_text("Question: {problem}\nAnswer:")
    reached, killed = threading.Event(), threading.Event()

    def answer(asked):
        if len(server.asked) == 5:
            reached.set()
            killed.wait()
        return reply(asked)

    with serving(answer) as server:
        flags = ["--url", server.url, "--model", "stand-in", "--samples", "2", "--parallel", "1"]
        flags += ["--template", "sampling/prompt.txt", "--stop", "Question:"]
        words = ["sample", "sampling/problems.jsonl"]
        with subprocess.Popen([*GALLERY, *words, "sampling/killed", *flags]) as process:
            reached.wait()
            process.kill()
        killed.set()
        shutil.copytree("sampling/killed", "sampling/finished")
        call(*words, "sampling/finished", *flags)


if __name__ == "__main__":
    home = Path(__file__).resolve().parent / "484e578"
    home.mkdir()
    os.chdir(home)
    for record in (chats, steps, judged, dispersed, sampled):
        record()
    with TemporaryDirectory() as sites:
        for name in ("tools", "agents", "steps", "verl", "tried", "untried", "dispersed"):
            gallery.build(name, Path(sites, name), strict=True)
            Path(sites, name, "assets/fonts/math.woff2").unlink(missing_ok=True)
        shutil.make_archive("sites", "xztar", sites)
