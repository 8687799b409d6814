"""How long a change takes to show in the lab, from its event until the new view is painted."""

import itertools
import statistics
import time

import semory
from benchmarks.harness import Row
from semory.lab.damage import DAMAGES, SITES
from semory.lab.example_facts import examples
from tests.lab.browser import chromium, running_lab

# A timeout that is set in an animation frame runs once that frame has been painted.
CHANGE = """async (values) => {
  const form = document.getElementById("lab"), view = document.getElementById("view");
  const began = performance.now();
  for (const [name, value] of Object.entries(values)) form.elements[name].value = value;
  form.dispatchEvent(new Event("input"));
  await new Promise((drawn) => new MutationObserver(drawn).observe(view, { attributes: true }));
  await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
  return (performance.now() - began) / 1000;
}"""


def changes(page, job, every):
    """Each change is made once, so the slowest includes whatever a first time costs."""
    times = []
    for values in every:
        page.wait_for_selector("#view[aria-busy=false]")
        times.append(page.evaluate(CHANGE, values))
        assert not page.inner_text("#message"), page.inner_text("#message")
    yield Row(job, f"median of {len(times)} changes", statistics.median(times), must="300 ms")
    yield Row(job, "slowest", max(times), must="300 ms")


def lesions():
    pictures = itertools.cycle(sorted({name.split("/")[1] for name in semory.bundled_pictures()}))
    for site, damage, severity in itertools.product(SITES, DAMAGES, (13, 37, 52, 68, 91)):
        yield {"picture": next(pictures), "site": site, "damage": damage, "severity": severity}


def example_questions():
    for rule, (name, facts) in itertools.product(("graded", "exact", "spread"), examples().items()):
        for _, query, find in facts.questions:
            yield {"facts": name, "query": query, "find": find, "rule": rule}


def questions_about(path):
    """Queries of one and two conditions, from facts spread through a file."""
    lines, x, y = path.read_text().splitlines(), semory.Variable("x"), semory.Variable("y")
    for line in lines[:: len(lines) // 15]:
        subject, relation, _ = line.split("\t")
        one = semory.atom(relation, subject, y)
        yield {"query": str(one), "find": "y"}
        yield {"query": str(one & semory.atom(relation, x, y)), "find": "x"}


def rows(data):
    large, began = data / "graphs" / "fb15k-237" / "train.tsv", time.perf_counter()
    with running_lab() as (_, address):
        yield Row("`semory lab`, until ready", "", time.perf_counter() - began)
        with chromium() as browser:
            page = browser.new_page(viewport={"width": 1920, "height": 1080})
            page.goto(address)
            yield from changes(page, "Lab, Damage", lesions())
            page.goto(address + "ask")
            yield from changes(page, "Lab, Ask on the examples", example_questions())
            page.set_input_files("#file", large)
            page.wait_for_selector("#own input:checked")
            yield from changes(page, "Lab, Ask on FB15k-237", questions_about(large))
