"""Lists of facts with their scores: the likeliest missing ones, given ones, and stored ones."""
