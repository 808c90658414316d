"""With OUT forgotten, the last input is taken for it, and its results would be missed."""

from pathlib import Path

from gallery.messages.errors import Diagnostic, one_line
from gallery.pipeline.start import Invocation
from gallery.readers.stray import first_result_file


def warn_of_results_in(out: Path, run: Invocation) -> None:
    root, options = out.resolve(), run.options
    inputs = [given.path.resolve() for given in run.inputs]
    # A folder that holds an input was chosen knowingly, and one inside an input has been read.
    if any(path.is_relative_to(root) or root.is_relative_to(path) for path in inputs):
        return
    others = {Path(path).resolve() for path in (options.problems, options.theme) if path}
    if found := first_result_file(out, options.fields, lambda path: path.resolve() in others):
        run.reporter.warn(
            Diagnostic(
                f"The site goes into this folder, but it holds results that were not read, such as "
                f"{one_line(str(found))}.",
                "If it is an input, add the site's folder after it: gallery build INPUT... OUT",
                str(out),
            )
        )
