"""The layouts of other tools. To add one, write its module and name it in FORMATS."""

from importlib import import_module

from gallery.readers.source import Format

FORMATS: dict[str, Format] = {
    name: import_module(f"{__name__}.{name}").FORMAT for name in ("case_study",)
}
