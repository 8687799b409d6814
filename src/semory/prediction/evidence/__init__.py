"""The candidate answers to a query `kind(subject, ?)`, and the features of each."""
