"""The clinical tasks, one to a module. The two models meet here, in `knowledge`.

A task is a function of a `Cohort`, through whose methods alone it sees the model. `battery` lists
the tasks by name.
"""
