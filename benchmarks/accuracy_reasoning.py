"""Compare paths, comparisons, counts and rules with pyoxigraph and SQLite, on WordNet and Brick."""

import multiprocessing
import random
import signal
import sys
import warnings
from collections import Counter
from pathlib import Path

import semory
from benchmarks import reasoning_data
from semory.multichannel.notation.syntax import Variable, conjuncts, terms_in, variables_in
from tests.reference import sparql
from tests.reference.logic import database
from tests.reference.random_queries import Queries

RDFS = "http://www.w3.org/2000/01/rdf-schema#"
BODIES = [
    "step(?x, ?z), far(?z, ?y)",
    "far(?x, ?z), step(?z, ?y)",
    "far(?x, ?z), far(?z, ?y)",
    "far(?x, ?z), step(?z, ?y), step(?z, ?_)",  # This one is not rewritten as a path.
]
_MOST_ROWS = 20_000


def rows_of(table, find):
    columns = [f"?{name}" for name in find] if len(find) > 1 else ["answer"][: len(find)]
    rows = table.select(columns).rows() if find else [()] * table.height
    return [tuple("_:" if name.startswith("_:") else name for name in row) for row in rows]


def is_anchored(formula):
    """Whether each atom follows from a name or an earlier atom. Others take pyoxigraph long."""
    bound = set()
    for part in conjuncts(formula):
        for atom in getattr(part, "parts", [part]):
            terms = [
                t for t in getattr(atom, "arguments", [""]) if isinstance(t, str) or t in bound
            ]
            if not terms:
                return False
        if hasattr(part, "relation"):
            bound |= {term for term in terms_in(part) if isinstance(term, Variable)}
    return bool(bound)


def pyoxigraph_results(pair, formula, find):
    """Its answers and counts, or None after a second of work. Only a process can be stopped."""

    def work(sender):
        signal.setitimer(signal.ITIMER_PROF, 1)
        answers = sparql.sparql_answers(pair.store, formula, find, pair.term, pair.name)
        counts = sparql.sparql_counts(pair.store, formula, find[1:], pair.term, pair.name)
        sender.send((answers, counts))

    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=work, args=[sender])
    child.start()
    sender.close()
    try:
        return receiver.recv()
    except EOFError:
        return None
    finally:
        child.join()
        assert child.exitcode in (0, -signal.SIGPROF)


def against_pyoxigraph(pair, paths, count):
    rng, tally = random.Random(0), Counter()
    queries = Queries(pair.facts, rng)
    while tally["compared"] < count:
        formula, names = queries.draw(rng.randint(1, 3), named=0.35)
        formula = sparql.enriched(formula, names, rng, paths, ["1", "2", "3", "5", "7.5", "20"])
        names += [name for name in variables_in(formula) if name[0] == "r"]
        find = rng.sample(names, min(len(names), rng.choice([1, 1, 2])))
        if not is_anchored(formula) or set(names) != set(variables_in(formula, negated=False)):
            continue
        try:
            counts = pair.network.count(formula, find[1:], top=0).table
        except semory.LimitError:
            counts = None
        if counts is None or counts["count"].sum() > _MOST_ROWS:
            tally["too large"] += 1
            continue
        if not (peer := pyoxigraph_results(pair, formula, find)):
            tally["too slow in pyoxigraph"] += 1
            continue
        expected, theirs = peer
        table = pair.network.ask(formula, find, "exact", top=0).table.filter("exact")
        ours = dict(zip(rows_of(counts, find[1:]), counts["count"], strict=True))
        for each in (ours, theirs):
            each.pop(("_:",), None)
        tally["compared"] += 1
        tally["with answers"] += bool(expected)
        tally["with a path"] += any(sign in str(formula) for sign in ("+(", "*("))
        if set(rows_of(table, find)) != expected or ours != theirs:
            tally["differ"] += 1
            print("Differs:", formula, find)
    return dict(tally)


def against_sqlite(pair, relation, count):
    """The closure of one relation by recursive rules, from and to random nodes."""
    links = [(s, r, o) for r, s, o in pair.facts if r == relation]
    network = semory.Network.from_facts([(s, "step", o) for s, _, o in links])
    connection, rng, tally = database(links), random.Random(0), Counter()
    for body in BODIES:
        ruled = network.with_facts(f"far(?x, ?y) if step(?x, ?y)  far(?x, ?y) if {body}")
        for near, far, form in (("s", "o", 'far("{}", ?x)'), ("o", "s", 'far(?x, "{}")')):
            starts = [rng.choice(links)[0] for _ in range(count // (2 * len(BODIES)))]
            table = ruled.ask_many(map(form.format, starts), rule="exact", top=0).table
            sql = (
                f"with recursive far(x) as (select {far} from fact where r = ?1 and {near} = ?2 "
                f"union select {far} from far join fact on r = ?1 and {near} = x) select x from far"
            )
            for number, start in enumerate(starts, 1):
                expected = {x for (x,) in connection.execute(sql, (relation, start))}
                tally["compared"] += 1
                tally["differ"] += set(table.filter(query=number)["answer"]) != expected
    return dict(tally)


def rdfs_counts(pair):
    """How many things each class has, under --rdfs and by a property path."""
    counts = pair.network.with_rdfs().count("type(?x, ?class)", "class", top=0).table
    rows = pair.store.query(
        f"select ?c (count(distinct ?x) as ?n) {{ ?x a/<{RDFS}subClassOf>* ?c }} group by ?c"
    )
    theirs = {pair.name(c): int(n.value) for c, n in rows if pair.name(c) != "_:"}
    ours = {name: n for name, n in counts["answer", "count"].rows() if not name.startswith("_:")}
    return {"classes": len(theirs), "differ": len(ours.items() ^ theirs.items())}


if __name__ == "__main__":
    warnings.simplefilter("ignore", semory.Notice)
    count = int(sys.argv[2]) if len(sys.argv) > 2 else 2_000
    pair, subclass = reasoning_data.brick(Path(sys.argv[1])), f"<{RDFS}subClassOf>"
    paths = {r for r, _, _ in pair.facts if r.endswith(("subClassOf>", "#feeds>", "#hasPart>"))}
    print("Brick, RDFS", rdfs_counts(pair), flush=True)
    print("Brick, pyoxigraph", against_pyoxigraph(pair, paths, count), flush=True)
    print("Brick, SQLite", against_sqlite(pair, subclass, count), flush=True)
    pair = reasoning_data.wordnet()
    paths = {"hypernym", "hyponym", "part_of", "has_part", "member_of", "similar_to", "verb_group"}
    print("WordNet, pyoxigraph", against_pyoxigraph(pair, paths, count), flush=True)
    print("WordNet, SQLite", against_sqlite(pair, "hypernym", count), flush=True)
