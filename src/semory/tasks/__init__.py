"""The clinical tasks, one to a module. The two models meet here."""
