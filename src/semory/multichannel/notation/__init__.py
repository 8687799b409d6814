"""How facts and queries are written."""
