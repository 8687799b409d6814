"""Classification and regression from stored cases: predict one column from the others.

By default, gradient-boosted trees (`boosting`) and a vote of the nearest cases (`stored_cases`)
share the answer (`ensemble`). They extend the paper, whose section 5.2 only proposes hidden nodes
for conjunctions and learned strengths. The paper's own spreading activation is in `case_network`.
"""
