"""Link prediction: the facts that a knowledge graph is missing.

This extends the paper, and uses none of its spreading activation. A query `kind(subject, ?)` gives
one node and a *kind* of link, which is a relation in one of its two directions. So the subject may
be either end of a fact. The query passes through:

    evidence/        Path rules, similar nodes and a random walk propose candidates, and give each
                     its features.
    ranker/          A small neural network scores each candidate from its features.
    probabilities/   Calibration makes probabilities of the scores. A beam search joins them for
                     queries of several atoms.
    explaining/      The rules and similar cases behind an answer, in the user's names.

`predictor` holds what is learned, and is all that `ask` and `evaluation` see. `learning` makes one.
Its rules and rankers come from `training`, on the facts that `folds` hides and those of
`validation`. `calibrating` fits its calibration. `listing` searches a whole network with it.
"""
