"""`semory train`."""

from pathlib import Path

from semory.cli._model import DEFAULTS, ModelOptions
from semory.cli._terminal import Format, say, show
from semory.core.progress import progress


def train(
    pictures: Path | None = None,
    /,
    *,
    out: Path,
    seed: int = 0,
    skip_held_out: bool = False,
    format: Format = "table",
    options: ModelOptions = DEFAULTS,
) -> None:
    """Train the attractor model on pictures or feature norms.

    Args:
        pictures: A folder of category/concept/picture or concept/picture, or of train and val or
            test folders that hold those. The default is the bundled pictures.
        out: The file for the model.
        seed: The seed of the map, the patterns and the first weights.
        skip_held_out: Do not measure accuracy on unseen pictures.
        format: How to print the accuracy.
    """
    import polars as pl

    from semory.files.material import training
    from semory.files.saved import check_place, save

    check_place(out)
    with progress("Training"):
        model = training.train(pictures, seed=seed, held_out=not skip_held_out, **options.given())
    save(model, out)
    show(pl.DataFrame(list(model.accuracy.items()), ["items", "accuracy"], orient="row"), format)
    say(f"Saved {len(model.concepts):,} concepts, from {len(model.items):,} items, to {out}.")
