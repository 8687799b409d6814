"""Long-term memory: the knowledge graph's names, links and propositions, and edits to them."""
