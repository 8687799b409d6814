"""The `semory` command. Each subcommand is the function of that name in the module of that name."""

import atexit
import gc
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from cyclopts import App, CycloptsError, Group, Parameter

from semory._version import __version__
from semory.cli import _interrupt
from semory.cli._terminal import open_streams, say
from semory.core.errors import Notice, SemoryError

COMMANDS = {
    "Model semantic memory and its disorders": {
        "train": "Train the attractor model on pictures or feature norms.",
        "name": "Name pictures with a trained model, intact or lesioned.",
        "lesion": "Run a lesion study.",
        "findings": "Test the clinical model for ten findings from patients.",
        "fit": "Find the lesion that best fits each patient.",
        "prime": "Spread activation through a word network.",
    },
    "Query and complete a knowledge graph": {
        "about": "Look around: a graph's relations, a node, or the chains between two.",
        "ask": "Ask a query, and get exact answers, near misses and reasons.",
        "learn": "Learn link prediction, to answer when a fact is missing.",
        "rules": "List what a network has learned, as rules.",
        "predict": "List the likeliest missing facts, or the stored facts that look most wrong.",
        "evaluate": "Evaluate link prediction on unseen facts.",
        "infer": "Predict one column of a table of cases from the others.",
    },
    "Explore both": {
        "lab": "Open both models in the browser.",
        "replicate": "Run both papers' experiments, beside the published figures.",
    },
}


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, by default the process's own, and return its exit code."""
    if arguments is None:
        _interrupt.watch()
        _collect_seldom()
    open_streams()
    with warnings.catch_warnings():
        warnings.simplefilter("always", Notice)
        warnings.showwarning = lambda message, *_, **__: say(f"Note: {message}")
        try:
            command, bound, _ = _app().parse_args(arguments, print_error=False, exit_on_error=False)
            command(*bound.args, **bound.kwargs)
            sys.stdout.flush()
        except BrokenPipeError:  # The reader, such as `head`, has what it wanted.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except (SemoryError, CycloptsError, OSError) as error:
            say(f"Error: {error}")
            return 2
        except KeyboardInterrupt:
            say("Stopped.")
            return _interrupt.STOPPED
    return 0


def _collect_seldom() -> None:
    """Searching the libraries' objects for garbage, while they load and at exit, is time lost."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def _app() -> App:
    app = App(
        name="semory",
        help="Connectionist semantic memory.",
        help_format="plaintext",  # The first page is quicker without a Markdown parser.
        version=__version__,
        default_parameter=Parameter(negative=()),
    )
    for title, commands in COMMANDS.items():
        group = Group.create_ordered(title)
        for place, (name, summary) in enumerate(commands.items()):
            shown: Any = {"help": summary, "group": group, "sort_key": place}
            app.command(f"semory.cli.{name}:{name}", name=name, help_format="markdown", **shown)
    app["--help"].group = app["--version"].group = Group.create_ordered("Options")
    return app
