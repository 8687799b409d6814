"""Link prediction, which extends the paper: the facts that a knowledge graph is missing."""
