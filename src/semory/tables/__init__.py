"""Any source to a table of text, and its columns to roles."""
