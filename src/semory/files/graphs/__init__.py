"""Readers of knowledge graphs and word networks: tables of facts, RDF, matrices and labels."""
