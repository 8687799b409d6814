"""The Ask page: a knowledge graph's answers, its neighbourhoods and its missing facts."""
