"""Train a LoRA adapter to debate before it answers, with TRL's GRPOTrainer.

OUT gets `completions/` (each step's rollouts), `eval/` (held-out samples) and `adapter/`.
Read the run with: gallery build OUT site/
"""

import argparse
import json
import random
from functools import partial
from pathlib import Path

import torch
from datasets import Dataset
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import AutoModelForCausalLM, AutoTokenizer, TrainerCallback, set_seed
from trl import GRPOConfig, GRPOTrainer

from gallery import check_answer, parse_trace

GROUP = 8


def reward_of(completion, expected, problem):
    is_correct = check_answer(completion, expected, problem) == "correct"
    return is_correct - (0.0 if parse_trace(completion).well_formed else 0.2)


def ending(completion, tokens, limit):
    return "stop" if tokens < limit or "</answer>" in completion else "length"


def reward_function(limit):
    def reward(completions, completion_ids, expected, problem, log_extra, **_):
        # With these columns the site can grade each rollout, and tell which were cut off.
        tokens = list(map(len, completion_ids))
        log_extra("problem", problem)
        log_extra("expected", expected)
        log_extra("tokens", tokens)
        log_extra("finish_reason", list(map(partial(ending, limit=limit), completions, tokens)))
        return list(map(reward_of, completions, expected, problem))

    return reward


class HeldOut(TrainerCallback):
    """Samples the same problems before training, every few steps, and at the end."""

    def __init__(self, problems, options):
        self.problems, self.options = problems, options

    def on_train_begin(self, args, state, control, **parts):
        self.on_step_end(args, state, control, **parts)

    def on_step_end(self, args, state, control, model, processing_class, **_):
        step = state.global_step
        if self.problems and (step % self.options.eval_every == 0 or step == state.max_steps):
            model.eval()
            draws = [p for p in self.problems for _ in range(self.options.eval_samples)]
            size = self.options.batch * GROUP
            batches = (draws[start : start + size] for start in range(0, len(draws), size))
            rows = [row for own in batches for row in self.sample(model, processing_class, own)]
            model.train()
            path = self.options.out / "eval" / f"step_{step}.jsonl"
            path.parent.mkdir(exist_ok=True)
            path.write_text("".join(json.dumps(row) + "\n" for row in rows), "utf-8")

    def sample(self, model, tokenizer, draws):
        limit = self.options.max_tokens
        prompts = tokenizer([p["prompt"] for p in draws], return_tensors="pt", padding=True)
        settings = {"do_sample": True, "temperature": 1.0, "top_k": 0, "top_p": 1.0}
        written = model.generate(**prompts.to(model.device), max_new_tokens=limit, **settings)
        for problem, ids in zip(draws, written[:, prompts.input_ids.shape[1] :], strict=True):
            asked, key = problem["problem"], problem["expected"]
            text = tokenizer.decode(ids, skip_special_tokens=True)
            tokens = int((ids != tokenizer.pad_token_id).sum())
            yield {
                "problem": asked,
                "expected": key,
                "completion": text,
                "tokens": tokens,
                "finish_reason": ending(text, tokens, limit),
                "reward": reward_of(text, key, asked),
            }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("problems", type=Path, help="JSON Lines with `problem` and `expected`")
    parser.add_argument("prompt", type=Path, help="a text file with {problem} in it")
    parser.add_argument("out", type=Path, help="a new folder")
    parser.add_argument("--model", default="Qwen/Qwen3-30B-A3B-Base")
    parser.add_argument("--adapter", help="an adapter to continue from")
    parser.add_argument("--steps", type=int, default=128)
    parser.add_argument("--batch", type=int, default=16, help="problems in a step")
    parser.add_argument("--rate", type=float, default=5e-6)
    parser.add_argument("--max-tokens", type=int, default=4096)
    parser.add_argument("--held-out", type=int, default=64, help="problems never trained on")
    parser.add_argument("--eval-every", type=int, default=16)
    parser.add_argument("--eval-samples", type=int, default=4)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()

    template = options.prompt.read_text("utf-8")
    with options.problems.open(encoding="utf-8") as lines:
        keys = {
            row["problem"]: row["expected"] for row in map(json.loads, filter(str.strip, lines))
        }
    problems = [
        {"problem": text, "expected": str(key), "prompt": template.replace("{problem}", text)}
        for text, key in keys.items()
    ]
    if "{problem}" not in template:
        parser.error(f"{options.prompt} has no {{problem}}")
    if len(problems) < options.held_out + options.batch:
        parser.error("there are too few problems for --held-out and one --batch")
    if any(options.out.glob("*")):
        parser.error(f"{options.out} is not empty, and two runs must not share a folder")
    random.Random(options.seed).shuffle(problems)

    set_seed(options.seed)
    on_gpu = torch.cuda.is_available()
    tokenizer = AutoTokenizer.from_pretrained(options.model, padding_side="left")
    tokenizer.pad_token = tokenizer.eos_token  # TRL then ends a rollout where it was stopped.
    loading = {"dtype": torch.bfloat16, "device_map": "auto"} if on_gpu else {"dtype": torch.float}
    model = AutoModelForCausalLM.from_pretrained(options.model, **loading)
    if options.adapter:
        model = PeftModel.from_pretrained(model, options.adapter, is_trainable=True)
    else:
        lora = LoraConfig(task_type="CAUSAL_LM", r=32, lora_alpha=32, target_modules="all-linear")
        model = get_peft_model(model, lora)
    model.generation_config.pad_token_id = tokenizer.pad_token_id
    model.generate = partial(model.generate, tokenizer=tokenizer, stop_strings=["</answer>"])

    config = GRPOConfig(
        output_dir=str(options.out),
        max_steps=options.steps,
        learning_rate=options.rate,
        lr_scheduler_type="constant",
        num_generations=GROUP,
        per_device_train_batch_size=GROUP,
        gradient_accumulation_steps=options.batch,
        max_completion_length=options.max_tokens,
        temperature=1.0,
        seed=options.seed,
        use_cpu=not on_gpu,
        bf16=on_gpu,
        activation_checkpointing=on_gpu,
        logging_steps=1,
        log_completions=True,
        num_completions_to_print=1,
        save_strategy="no",
        report_to="none",
    )
    GRPOTrainer(
        model=model,
        processing_class=tokenizer,
        reward_funcs=reward_function(options.max_tokens),
        args=config,
        train_dataset=Dataset.from_list(problems[options.held_out :]),
        callbacks=[HeldOut(problems[: options.held_out], options)],
    ).train()
    model.save_pretrained(options.out / "adapter")


if __name__ == "__main__":
    main()
