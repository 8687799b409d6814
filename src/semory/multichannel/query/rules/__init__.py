"""Rules: Datalog with stratified negation, worked out on demand by the same joins as a query.

`program` says what the rules define, `plans` puts a body in order, `tabling` runs to a fixed point,
and `proofs` leads from a derived fact back to stored ones. Nothing that is derived is stored, so an
edit cannot leave it stale.
"""
