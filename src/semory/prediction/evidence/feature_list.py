"""The ranker's inputs: what is known of a candidate y for the query `kind(subject, ?)`.

To add one, give it a line here, and set the field of that name in a kernel. The order is free,
because a saved ranker holds its inputs' names, and gives no weight to one that it lacks. So a name
must keep its meaning and its scale: a feature that changes needs a new name.
"""

from typing import NamedTuple


class Feature(NamedTuple):
    """A value x of 0 or more. The ranker sees log(1 + x / scale)."""

    name: str
    scale: float = 0.002
    odds: bool = False
    """Whether x is a probability that is first turned into odds."""
    maximum: bool = False
    """Whether its maximum over the query's candidates is a feature too, called `max_NAME`."""
    prior: float = 0.0
    """Its weight in the ranker before any training."""


EVIDENCE = (
    # Over the path rules that lead from the subject to y (`_path_rules.aggregate`). A rule's
    # confidence is c given the probability p of its walk to y, and w given the number of walks.
    Feature("path_best", odds=True, maximum=True, prior=0.4),  # max c
    Feature("path_second", odds=True),  # The second greatest c
    Feature("path_third"),  # The third greatest c
    Feature("path_sum", maximum=True),  # sum c
    Feature("path_best_by_walks", odds=True),  # max w
    Feature("path_sum_by_walks"),  # sum w
    Feature("path_best_local", maximum=True),  # The greatest confidence on this subject's answers
    Feature("path_sum_local"),  # The sum of those
    Feature("path_count", scale=0.5),  # How many rules there are
    Feature("one_step_best", odds=True),  # max c over paths of one step
    Feature("two_step_best", maximum=True),  # max c over paths of two steps
    Feature("two_step_sum"),  # sum c over those
    Feature("long_path_sum"),  # sum c over paths of four steps or more
    Feature("path_probability_sum", scale=1e-5),  # sum c p
    Feature("nonrecursive_best"),  # max c over paths of 2+ steps that begin with another kind
    Feature("path_product_sum", scale=1e-5),  # sum c w
    # Over the subject's facts (`_similarity.shared_facts`). Of the m other subjects that share a
    # fact, n have the answer y, so its rule has the confidence c = n / (m + 2).
    Feature("shared_fact_best", odds=True, maximum=True, prior=0.15),  # max c
    Feature("shared_fact_second"),  # The second greatest c
    Feature("shared_fact_sum", maximum=True),  # sum c
    Feature("shared_fact_squares"),  # sum c^2
    Feature("shared_fact_support"),  # sum n rarity
    Feature("shared_fact_cautious"),  # max (n - 1) / (m + 8)
    # Over the nearest cases that have the answer y (`_similarity.nearest_cases`). A case is like
    # the subject by the cosine s of their facts, and by the Jaccard index j of their answers.
    Feature("case_votes", maximum=True),  # Their share of sum s
    Feature("case_votes_sharp"),  # Their share of sum s^4
    Feature("case_cosine", maximum=True),  # max s
    Feature("case_votes_jaccard"),  # Their share of sum j^3
    Feature("case_jaccard"),  # max j
    # Over y's facts (`_similarity.answer_facts`). Of the m nodes that share a fact, n are known
    # answers, so c = n / (m + 3). Its coverage v is the share of the known answers that have it.
    Feature("answer_fact_best", maximum=True, prior=0.15),  # max c
    Feature("answer_fact_second"),  # The second greatest c
    Feature("answer_fact_sum", maximum=True),  # sum c
    Feature("answer_fact_overlap", maximum=True),  # sum v rarity
    Feature("answer_fact_coverage"),  # sum v c^2
    Feature("co_answer_sum"),  # sum v c over the facts that make y another subject's answer
    Feature("co_answer_best"),  # max c over those
    # A random walk from the subject over links of every kind (`_similarity.random_walk`).
    Feature("direct_links", scale=0.5),  # How many links join the subject and y
    Feature("walk_2", scale=1e-4, maximum=True),  # The probability of being at y after 2 steps
    Feature("walk_3", scale=1e-4, maximum=True),  # The same after 3 steps
    Feature("walk_later", scale=1e-4),  # The sum of those for 4 to 6 steps
    Feature("walk_votes", scale=1e-4),  # The same for a walk that ends on a link of the asked kind
)
"""What kernels add up for every node that they reach."""

CONTEXT = (
    # y as an answer to queries of this kind (`degrees.Degrees`).
    Feature("candidate_degree", scale=0.5),  # How many subjects have it as an answer
    Feature("candidate_propensity", scale=0.03),  # About the chance that such a node has any
    Feature("candidate_expected", scale=0.1),  # About log(1 + degree) for such a node
    Feature("candidate_missing", scale=0.003, prior=0.3),  # How many more it is likely to have
    Feature("candidate_reverse_degree", scale=1),  # How many answers it has as a subject
    Feature("candidate_links", scale=1),  # How many links it has, of all kinds
    Feature("candidate_kinds", scale=1),  # How many kinds those are of
    Feature("is_subject"),  # 1 if y is the subject itself
    # The same for the subject, as a subject of this kind.
    Feature("subject_degree", scale=0.5),
    Feature("subject_propensity", scale=0.03),
    Feature("subject_expected", scale=0.1),
    Feature("subject_missing", scale=0.003),
    Feature("subject_reverse_degree", scale=1),
    Feature("subject_links", scale=1),
    Feature("subject_kinds", scale=1),
)
"""What `_gathering.describe` looks up for the candidates on the shortlist."""

LOW_RANK = (
    # With u the vectors of `node_vectors`. A product t is given as exp(arcsinh(3 t)).
    Feature("vector_of_subject", scale=0.1),  # u(subject) . sum u over those with the answer y
    Feature("vector_of_candidate", scale=0.1),  # u(y) . sum u over the known answers
)
"""The same, for a ranker that has learned from a graph on which node vectors are of use."""
