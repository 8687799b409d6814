"""A page for each patient, and the folder that holds them."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from matplotlib.figure import Figure

from semory.core.checks import whole
from semory.core.digest import digest
from semory.files import folders
from semory.files.export import csv_text
from semory.report.page import render
from semory.report.patient_fits import course_figure, fits_figure
from semory.report.style import write_figure
from semory.studies.patients import wording

if TYPE_CHECKING:
    from semory.studies.patients.results import PatientFits

MOST_PAGES = 1_000

_WORDS = {"site_words": wording.site_words, "measure_words": wording.measure_words}


def page(own: "PatientFits", figures: dict[str, Figure] | None = None) -> str:
    """The page of a result that has one patient."""
    return render(
        "patient.html",
        name=own.table["patient"][0],
        result=own,
        course=list(wording.course_findings(own.course.to_dicts())) if len(own.course) else [],
        tests=list(_tests(own)),
        figures=figures or _figures(own),
        **_WORDS,
    )


def write(result: "PatientFits", out: Path, overwrite: bool) -> Path:
    """Write the tables, a page and figures for each patient, and the page that lists them."""
    names = result.table["patient"].unique(maintain_order=True).to_list()
    whole(len(names), "The number of patients in a report", most=MOST_PAGES)
    tables = {"fits": result.table} | {
        name: getattr(result, name) for name in ("counts", "region", "predictions", "course")
    }
    texts = {f"{name}.csv": csv_text(table) for name, table in tables.items()}
    # The number keeps apart names that a file system would take for the same.
    stems = {
        name: f"{n}-{re.sub(r'[^A-Za-z0-9]+', '-', name)[:40]}".rstrip("-")
        for n, name in enumerate(names, 1)
    }
    with folders.claim(out, digest(texts), [*texts, "patients", "report.html"], overwrite):
        (out / "patients").mkdir(exist_ok=True)
        for file, text in texts.items():
            folders.write_text(out / file, text)
        for name, stem in stems.items():
            own = result.only(name)
            figures = _figures(own)
            folders.write_text(out / "patients" / f"{stem}.html", page(own, figures))
            for kind, drawn in figures.items():
                for ending in ("svg", "png"):
                    write_figure(drawn, out / "patients" / f"{stem}-{kind}.{ending}")
        index = render(
            "patients.html", result=result, stems=stems, figure=fits_figure(result), **_WORDS
        )
        folders.write_text(out / "report.html", index)
    return out / "report.html"


def _figures(own: "PatientFits") -> dict[str, Figure]:
    return {"fit": fits_figure(own)} | ({"course": course_figure(own)} if len(own.course) else {})


def _tests(own: "PatientFits") -> Iterator[dict[str, Any]]:
    for number, fit in enumerate(own.table.to_dicts(), 1):
        counts, region, predictions = (
            each.filter(row=number).to_dicts() for each in (own.counts, own.region, own.predictions)
        )
        yield {
            "fit": fit,
            "findings": list(wording.findings(fit, counts, region)),
            "counts": counts,
            "predictions": predictions,
            "region": sorted(region, key=lambda row: -row["probability"]),
        }
