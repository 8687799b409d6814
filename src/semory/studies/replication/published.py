"""The figures that the two papers print, as (figure, site, severity, measure, published)."""

_TABLE_1 = {
    ("input-hidden", "category"): (95, 84, 70, 79, 54),
    ("input-hidden", "exemplar"): (75, 70, 41, 50, 13),
    ("hidden-semantic", "category"): (100, 100, 98, 97, 86),
    ("hidden-semantic", "exemplar"): (100, 84, 79, 66, 34),
}
_TABLE_3 = {
    ("memory", "category"): (100, 100, 93, 86, 64, 34),
    ("memory", "exemplar"): (100, 96, 75, 61, 11, 0),
}
# Of Tables 2 and 4 we have only the cells that the text repeats. Table 2 counts 28 patterns.
_TABLE_2 = {
    0.3: {"semantic": 4, "superordinate": 6},
    0.5: {"exemplar": 12, "semantic": 4, "superordinate": 9, "failed": 3},
}

Row = tuple[str, str | None, float | None, str, float]


def _percentages(
    figure: str, cells: dict[tuple[str, str], tuple[int, ...]], *severities: float
) -> list[Row]:
    return [
        (figure, site, severity, measure, value / 100)
        for (site, measure), values in cells.items()
        for severity, value in zip(severities, values, strict=True)
    ]


PUBLISHED: list[Row] = [
    *_percentages("table1", dict(_TABLE_1), 0.1, 0.2, 0.3, 0.4, 0.6),
    *(
        ("table2", "hidden-semantic", severity, measure, count / 28)
        for severity, counts in _TABLE_2.items()
        for measure, count in counts.items()
    ),
    *_percentages("table3", dict(_TABLE_3), 0.1, 0.25, 0.3, 0.4, 0.5, 0.6),
    ("table4", None, None, "category", 0.8),
    ("table4", None, None, "exemplar", 0.3),
    ("snakes", None, None, "venomous", 0.39),
    ("snakes", None, None, "non-venomous", 0.195),
]
