"""Write a run as Inspect AI logs, with Inspect's own writer: `inspect_logs RUN FOLDER`."""

import json
import sys
from collections import defaultdict
from pathlib import Path

from inspect_ai.log import EvalConfig, EvalDataset, EvalLog, EvalSample, EvalSpec, write_eval_log
from inspect_ai.model import ChatMessageAssistant, ChatMessageUser, ModelOutput


def main(run: Path, folder: Path) -> None:
    arms: defaultdict[str, list[EvalSample]] = defaultdict(list)
    problem = expected = ""
    with run.open(encoding="utf-8") as file:
        for record in map(json.loads, file):
            problem, expected = record.get("problem", problem), record.get("expected", expected)
            text = (record["reasoning"] or "") + record["completion"]
            sample = EvalSample(
                id=record["id"],
                epoch=record["sample"] + 1,
                input=problem,
                target=expected or "",
                messages=[ChatMessageUser(content=problem), ChatMessageAssistant(content=text)],
                output=ModelOutput.from_content(record["arm"], text),
            )
            arms[record["arm"]].append(sample)
    for arm, samples in arms.items():
        spec = EvalSpec(
            created="2026-01-01T00:00:00+00:00",
            task="bench",
            model=f"mockllm/{arm}",
            dataset=EvalDataset(samples=len(samples)),
            config=EvalConfig(epochs=max(sample.epoch for sample in samples)),
        )
        log = EvalLog(status="success", eval=spec, samples=samples)
        write_eval_log(log, str(folder / f"{arm}.eval"))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
