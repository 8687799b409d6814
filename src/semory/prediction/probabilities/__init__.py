"""From the ranker's scores to the probability of a candidate, an atom and a whole query."""
