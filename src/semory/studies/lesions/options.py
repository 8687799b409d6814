"""From what a user gives, with options in place of its own, to the study that is to run."""

import os
from pathlib import Path
from typing import Any

from semory.attractor.settings import Dynamics
from semory.core.errors import InputError, listing, notice
from semory.files.saved import is_saved
from semory.files.study_file import functions_in, python_call
from semory.studies.lesions.design import DESIGN_FIELDS, Study
from semory.tables.content import FilePath


def chosen_study(given: Any, options: dict[str, Any]) -> Study:
    """The study that `lesion_study` is to run, with some options in place of its own."""
    is_path = isinstance(given, str | os.PathLike)
    if is_path and Path(given).suffix.lower() == ".toml":
        return _changed(Study.read(given), options, given)
    if isinstance(given, Study):
        return _changed(given, options, "study.toml")
    if given is None:
        return Study.of(**options)
    return Study.of(**{"pictures" if is_path and not is_saved(given) else "model": given} | options)


def changed_functions(earlier: Study, study: Study) -> list[str]:
    """The names of the functions that are not as an earlier study's file records them."""
    before = functions_in(earlier.options())
    now = functions_in(study.recorded) if before else {}
    return [key[1] for key, digest in now.items() if before.get(key) not in (None, "", digest)]


def _changed(earlier: Study, options: dict[str, Any], path: FilePath) -> Study:
    own = earlier.options()
    if options.get("model") is not None:
        own = {name: own[name] for name in DESIGN_FIELDS if name != "networks"}
    elif options.get("preset", own.get("preset")) != own.get("preset"):
        own = {name: own[name] for name in own.keys() - {"rule", *Dynamics._fields}}
    study = Study.of(**own | options)
    if missing := [name for _, name in functions_in(study.options())]:
        raise InputError(
            f"This study needs your own {listing(missing)}, and a file holds no code. "
            f"Give the functions in Python: {python_call(path, earlier.recorded)}"
        )
    if changed := changed_functions(earlier, study):
        notice(f"Since {path} was written, {listing(changed)} changed, so the results may differ.")
    return study
