"""The flags of the commands that ask a model server."""

from typing import Annotated

from typer import Option

PARALLEL = 8
TIMEOUT = 1800.0

ApiKeyEnv = Annotated[
    str | None, Option(metavar="NAME", help="The environment variable that holds the key.")
]
Parallel = Annotated[
    int, Option(metavar="N", min=1, max=512, help="The most requests at once, for each model.")
]
Timeout = Annotated[
    float, Option(metavar="SECONDS", min=0.01, help="The time limit of one request.")
]
