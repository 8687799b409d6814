"""How long a change takes to show in the lab, from its event until the new view is painted."""

import itertools
import statistics
import time

import semory
from benchmarks.harness import Row
from semory.lab.ask.examples import examples
from semory.lab.ask.page import RULES
from semory.lab.damage.page import DAMAGES, SITES
from tests.lab.browser import chromium, running_lab

# A button of the lab's own kind sets the values. A timeout that is set in an animation frame runs
# once that frame has been painted.
CHANGE = """async (values) => {
  const view = document.getElementById("view"), button = document.createElement("button");
  button.dataset.set = JSON.stringify(values);
  document.getElementById("lab").append(button);
  const began = performance.now();
  button.click();
  button.remove();
  const attributeFilter = ["aria-busy"];
  await new Promise((drawn) => new MutationObserver(drawn).observe(view, { attributeFilter }));
  await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
  return (performance.now() - began) / 1000;
}"""
CONCEPTS = sorted({name.split("/")[1] for name in semory.bundled_pictures()})


def changes(page, job, every):
    """Each change is made once, so the slowest includes whatever a first time costs."""
    times = []
    for values in every:
        page.wait_for_selector("#view[aria-busy=false]")
        times.append(page.evaluate(CHANGE, values))
        assert not page.inner_text("#message"), page.inner_text("#message")
    yield Row(job, f"median of {len(times)} changes", statistics.median(times), must="300 ms")
    yield Row(job, "slowest", max(times), must="300 ms")


def lesions(model, sites, severities):
    pictures = itertools.cycle(CONCEPTS)
    for site, damage, severity in itertools.product(sites, DAMAGES, severities):
        lesion = {"site": site, "damage": damage, "severity": severity}
        yield {"model": model, "picture": next(pictures), **lesion}


def example_questions():
    for rule, (name, facts) in itertools.product(RULES, examples().items()):
        for _, query, find in facts.questions:
            yield {"facts": name, "query": query, "find": find, "rule": rule}


def samples(path, count):
    lines = path.read_text().splitlines()
    return [line.split("\t") for line in lines[:: len(lines) // count]]


def questions_about(path, count):
    """Queries of one and two conditions, from facts spread through a file."""
    x, y = semory.Variable("x"), semory.Variable("y")
    for subject, relation, _ in samples(path, count):
        one = semory.atom(relation, subject, y)
        yield {"tab": "query", "query": str(one), "find": "y"}
        yield {"tab": "query", "query": str(one & semory.atom(relation, x, y)), "find": "x"}


def looks_around(path):
    yield {"tab": "around"}
    for (name, _, _), (_, _, other) in itertools.pairwise(samples(path, 5)):
        yield {"about": name, "other": None}
        yield {"other": other}
        yield {"search": name[:5]}


def patients():
    for naming, matching in itertools.product((5, 30, 62), (25, 45, 63)):
        yield {"naming": naming, "matching": matching}
    for task in ("fluency", "sorting", "verification"):
        yield {task: 15}


def upload(page, path):
    page.set_input_files("#file", path)
    page.wait_for_selector("label:has(:checked):has-text('train.tsv')")


def damage_rows(page):
    sites = list(SITES)
    yield from changes(page, "Lab, Damage", lesions("paper", sites[:3], (13, 52, 91)))
    yield from changes(page, "Lab, Damage with an encoder", lesions("encoder", sites[:3], [37]))
    yield from changes(page, "Lab, Damage, clinical", lesions("clinical", sites, [33]))


def ask_rows(page, graphs):
    small, large = graphs / "umls" / "train.tsv", graphs / "fb15k-237" / "train.tsv"
    yield from changes(page, "Lab, Ask on the examples", example_questions())
    page.goto(page.url.partition("?")[0] + "?tab=missing")
    upload(page, small)
    page.click("#learn")
    page.wait_for_selector("#missing", timeout=300_000)
    inferences = [*({"answer": place} for place in range(1, 10)), *questions_about(small, 5)]
    yield from changes(page, "Lab, Ask on UMLS, learned", inferences)
    page.goto(page.url.partition("?")[0])
    upload(page, large)
    yield from changes(page, "Lab, Ask on FB15k-237", questions_about(large, 10))
    yield from changes(page, "Lab, looking around FB15k-237", looks_around(large))


def rows(data):
    began = time.perf_counter()
    with running_lab() as (_, address):
        yield Row("`semory lab`, until ready", "", time.perf_counter() - began)
        with chromium() as browser:
            page = browser.new_page(viewport={"width": 1920, "height": 1080})
            page.goto(address)
            yield from damage_rows(page)
            page.goto(address + "ask")
            yield from ask_rows(page, data / "graphs")
            page.goto(address + "fit")
            yield from changes(page, "Lab, Fit", patients())
