"""The roles that a record's fields can fill, and the names under which files keep them."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple


class Role(NamedTuple):
    of: Literal["problem", "arm", "request", "sample"]
    """What it describes. One request may give several samples, with a list of values for each."""
    names: str
    """What files commonly call it, best first."""
    read_as: Literal["verdict", "count", "reason"] | None = None
    """A role that has this is read straight into the field of its name in `Recorded`."""
    has_flag: bool = True
    """Whether `--field` can name it."""


TABLE = {
    "id": Role(
        "problem",
        """id unique_id problem_id question_id prompt_id task_id uid qid example_id instance_id
        item_id doc_id custom_id uuid year+problem_idx problem_idx question_idx problem_index
        question_index idx index""",
    ),
    "arm": Role("arm", "arm model model_name llm model_id generator"),
    "step": Role("arm", "global_step step iteration checkpoint model_revision"),
    "sample": Role(
        "sample",
        """sample sample_idx sample_index sample_number sample_num sample_id rollout_idx
        rollout_index rollout repeat repetition trial attempt""",
    ),
    "problem": Role(
        "problem",
        """problem question problem_text question_text problem_statement question_content
        query prompt prompt_text user_prompt origin_prompt instruction input input_text inputs
        body.messages body.input body.prompt params.messages request.messages request.contents
        responses_create_params.input problems questions prompts input.text instance.input.text
        info.task.instruction""",
    ),
    "expected": Role(
        "problem",
        """expected expected_answer gold gold_answer ground_truth ground_truth_answer
        reference_answer correct_answer true_answer gt_answer answer_key target targets
        expected_output reward_model.ground_truth golds ideal answer answers gt gts reference
        references final_answer solution""",
    ),
    "completion": Role(
        "sample",
        """completion raw raw_output raw_response raw_completion full_response
        full_model_response response
        model_response model_output output generation generated_text model_completion
        completion_text response_text output_text llm_response llm_output assistant_response
        completions responses outputs generations model_responses model_outputs
        generated_responses generated_texts reply assistant model_answer model_solution
        generated_solution prediction predictions predict""",
    ),
    "reasoning": Role(
        "sample",
        """reasoning reasoning_content thinking reasoning_text reasoning_trace
        thinking_trace thinking_content model_reasoning model_thinking reasoning_output
        thinking_output thinking_process thinking_text thoughts thought chain_of_thought cot""",
    ),
    "correct": Role(
        "sample",
        """correct is_correct correctness passed is_right verdict exact_match
        correctness_math_verify symbolic_correct correct? is_correct? acc score scores""",
        read_as="verdict",
    ),
    "tokens": Role(
        "sample",
        """tokens completion_tokens output_tokens tokens_completion usage.completion_tokens
        usage.output_tokens response_tokens generated_tokens num_output_tokens
        num_completion_tokens num_generated_tokens n_tokens num_tokens token_count token_ids
        eval_count meta_info.completion_tokens tokens.completion tokens.output""",
        read_as="count",
    ),
    "finish_reason": Role(
        "sample",
        """finish_reason finish_reasons stop_reason done_reason
        meta_info.finish_reason truncated is_truncated""",
    ),
    "category": Role(
        "problem", "category subject topic domain family problem_type metadata.category level"
    ),
    "note": Role("problem", "note notes"),
    "category_blurb": Role("problem", "category_blurb", has_flag=False),
    "images": Role("problem", "image images image_url image_path image_file", has_flag=False),
    "options": Role("problem", "options choices", has_flag=False),
    "model": Role("arm", "model model_name llm model_id", has_flag=False),
    "asked_for": Role("arm", "settings.model", has_flag=False),
    "split": Role("arm", "split phase mode", has_flag=False),
    "temperature": Role("arm", "temperature", has_flag=False),
    "max_tokens": Role(
        "arm", "max_tokens max_new_tokens max_completion_tokens max_output_tokens", has_flag=False
    ),
    "resampled": Role("request", "resampled", read_as="reason", has_flag=False),
    "redraw_of": Role("sample", "redraw_of", read_as="count", has_flag=False),
    "reasoning_tokens": Role(
        "sample",
        """reasoning_tokens completion_tokens_details.reasoning_tokens
        usage.completion_tokens_details.reasoning_tokens
        usage.output_tokens_details.reasoning_tokens""",
        has_flag=False,
    ),
    "error": Role("request", "error exception error_message", has_flag=False),
    "status": Role("request", "status", has_flag=False),
}
ROLES = tuple(name for name, role in TABLE.items() if role.has_flag)
COMMON = {name: tuple(role.names.split()) for name, role in TABLE.items()}

# Some records keep the data set's row whole, in an object of its own.
for _role in ("id", "problem", "expected", "category", "options"):
    COMMON[_role] += tuple(
        f"{holder}.{name}"
        for holder in ("doc", "item", "example", "problem", "question")
        for name in COMMON[_role]
        if name.isidentifier()
    )

CONVERSATIONS = (
    "messages",
    "conversations",
    "conversation",
    "message_log",
    "chat",
    "convos",
    "traj",
)
VAGUE_COMPLETIONS = ("text", "content", "message")
"""These name a completion only beside a problem text, or inside an arm's object."""

MOVES = ("action", "observation")
LISTS_OF_MOVES = ("steps", "turns", "moves", "actions", "trajectory", "traj", "history")
EPISODES = ("episode", "episode_id", "trajectory_id", "traj_id", "session_id", "conversation_id")
"""Beside a move, in a list of them or within one episode, a `step` counts what an agent did."""

ROW_COUNTERS = ("idx", "index", "uuid", "uid", "sample_id")
PROBLEM_IDS = ("unique_id", "problem_id", "question_id", "prompt_id", "task_id")
EQUAL_CLAIMS = {
    "id": ("id", "problem_id", "question_id", "prompt_id"),
    "completion": tuple(
        name for name in COMMON["completion"] if not name.startswith(("model_answer", "predict"))
    ),
    "expected": COMMON["expected"][: COMMON["expected"].index("answer") + 1],
    "correct": COMMON["correct"],
    "problem": ("problem", "question"),
}
"""Names with an equal claim: where two of them differ, the user is told which was taken."""

_SECOND_KEY = re.compile(
    r"gts?|reference|label|(correct|gold|gt|true|groundtruth|expected)(solution|label|result|value)"
)
_PREFIXED = re.compile(r"(.+)[._ ](completion|response|output|generation|raw)", re.IGNORECASE)
_NO_MODEL = re.compile(
    r"(judge|grader|eval|evaluator|reference|ref|gold|target|expected|correct|ground.?truth)",
    re.IGNORECASE,
)


@lru_cache(maxsize=4096)
def normalised_key(key: str) -> str:
    """`Finish Reason`, `finishReason` and `finish_reason` are one name."""
    return re.sub(r"[\s_\-\ufeff]", "", key).lower()


KNOWN = frozenset(
    normalised_key(name) for names in (*COMMON.values(), CONVERSATIONS) for name in names
)
_PLAIN = {role: frozenset(map(normalised_key, names)) for role, names in COMMON.items()}


def arm_of_column(key: str) -> str | None:
    """The `panel` of `panel_response`. A judge's or a reference's column is no arm."""
    match = _PREFIXED.fullmatch(key)
    if match is None or (normalised_key(key) in KNOWN and not is_completion(key)):
        return None
    return None if _NO_MODEL.fullmatch(match[1]) else match[1]


def is_second_key(key: str) -> bool:
    """If `answer` is another number than this field, it may be the model's own."""
    return _SECOND_KEY.fullmatch(normalised_key(key)) is not None


def is_completion(key: str) -> bool:
    return normalised_key(key) in _PLAIN["completion"]


@lru_cache(maxsize=1024)
def possible_paths(
    names: tuple[str, ...], shape: tuple[str, ...], holders: frozenset[str]
) -> dict[str, str]:
    """The path of each name in a record with these keys, of which `holders` may hold objects."""
    keys = {normalised_key(key): key for key in reversed(shape)}
    paths = {}
    for name in names:
        holder, dot, _ = name.partition(".")
        if (dot and holder in holders) or all(part in shape for part in name.split("+")):
            paths[name] = name
        elif normalised_key(name) in keys:
            paths[name] = keys[normalised_key(name)]
    return paths


def keys_for(role: str, record: Iterable[str]) -> list[str]:
    """The record's keys that have one of the role's names."""
    return [key for key in record if normalised_key(key) in _PLAIN[role]]
