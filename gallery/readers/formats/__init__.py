"""The layouts of other tools. To add one, write its module and name it in _MODULES."""

from importlib import import_module

from gallery.readers.source import Format

_MODULES = (
    "anthropic_batch",
    "case_study",
    "inspect_log",
    "lighteval",
    "lm_eval",
    "openai_batch",
    "verl",
)
FORMATS: dict[str, Format] = {name: import_module(f"{__name__}.{name}").FORMAT for name in _MODULES}
