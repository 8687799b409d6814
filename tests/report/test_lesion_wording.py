import polars as pl

from semory.report.lesion_wording import findings


def test_each_lesion_is_described_where_naming_first_fails():
    rows = [
        ("naming", "memory", 0.1, "exemplar", 0.9),
        ("naming", "memory", 0.4, "exemplar", 0.3),
        ("naming", "memory", 0.4, "semantic", 0.5),
        ("naming", "memory", 0.4, "none", 0.2),
        ("naming", "memory", 0.7, "exemplar", 0.0),
        ("matching", "memory", 0.4, "near", 0.75),
        ("naming", "word-semantic", 0.7, "exemplar", 1.0),
    ]
    summary = pl.DataFrame(rows, ["task", "site", "severity", "measure", "mean"], orient="row")
    assert findings(summary.with_columns(damage=pl.lit("cut"))) == {
        "memory, cut": "Naming first falls below half at 40% damage, to 30%. The commonest error "
        "is another member of the category (50% of trials). Other tasks at that severity: "
        "matching among near foils 75%.",
        "word-semantic, cut": "At 70% damage, 100% are named correctly.",
    }
