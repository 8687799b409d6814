"""Link prediction beside PyKEEN's ComplEx, which is given ten times our time to learn."""

import time

import semory
from benchmarks.graphs import facts
from benchmarks.harness import Row

HANDICAP = 10


def rows(data):
    train, valid, test = (facts(data, "codex-s", split) for split in ("train", "valid", "test"))
    semory.learn(semory.Network.from_facts(train[:300]))
    began = time.perf_counter()
    network = semory.learn(semory.Network.from_facts(train))
    seconds = time.perf_counter() - began
    ours = semory.evaluate(network, test, [valid]).table["mrr"][-1]
    theirs, taken, epochs = complex_mrr(train, valid, test, HANDICAP * seconds)
    yield Row(
        f"Learn link prediction, to an MRR of {ours:.3f}",
        "CoDEx-S",
        seconds,
        (f"PyKEEN's ComplEx, to {theirs:.3f} in {epochs} epochs,", taken),
        must="a higher MRR in a tenth of the time",
    )


def complex_mrr(train, valid, test, seconds):
    """ComplEx as Lacroix et al. (2018) train it: inverse facts, a full softmax, Adagrad and N3.

    Returns its filtered MRR, the seconds that it trained for, and its epochs.
    """
    import torch
    from pykeen.evaluation import RankBasedEvaluator
    from pykeen.models import ComplEx
    from pykeen.training import LCWATrainingLoop
    from pykeen.triples import TriplesFactory

    stored = TriplesFactory.from_labeled_triples(
        train.to_numpy().astype(str), create_inverse_triples=True
    )
    model = ComplEx(
        triples_factory=stored,
        embedding_dim=128,
        loss="crossentropy",
        entity_initializer=lambda x: torch.nn.init.normal_(x, std=0.01),
        relation_initializer=lambda x: torch.nn.init.normal_(x, std=0.01),
        regularizer="powersum",
        regularizer_kwargs={"p": 3, "weight": 0.02},
        random_seed=0,
    )
    optimizer = torch.optim.Adagrad(model.parameters(), 0.1)
    loop = LCWATrainingLoop(
        model=model,
        triples_factory=stored,
        optimizer=optimizer,
        automatic_memory_optimization=False,
    )
    began, epochs = time.perf_counter(), 0
    while time.perf_counter() - began < seconds:
        epochs += 2
        loop.train(stored, epochs, batch_size=256, continue_training=epochs > 2, use_tqdm=False)
    taken = time.perf_counter() - began
    known, asked = (stored.map_triples(each.to_numpy().astype(str)) for each in (valid, test))
    result = RankBasedEvaluator().evaluate(
        model, asked, 256, additional_filter_triples=[stored.mapped_triples, known], use_tqdm=False
    )
    return result.get_metric("both.realistic.inverse_harmonic_mean_rank"), taken, epochs
