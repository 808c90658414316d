"""A row to values by role: one module for each tool, and the generic one."""

from gallery.readers.formats import (
    agents,
    alpaca_eval,
    anthropic_batch,
    case_study,
    evalplus,
    evalscope,
    inspect_log,
    lighteval,
    lm_eval,
    openai_batch,
    opencompass,
    promptfoo,
    trainers,
    verifiers,
    verl,
)
from gallery.readers.source import Format

_MODULES = (
    promptfoo,
    alpaca_eval,
    anthropic_batch,
    case_study,
    evalplus,
    evalscope,
    inspect_log,
    lighteval,
    lm_eval,
    openai_batch,
    opencompass,
    verifiers,
    verl,
)
FORMATS: list[Format] = [
    *(module.FORMAT for module in _MODULES),
    *agents.FORMATS,
    *trainers.FORMATS,
]
