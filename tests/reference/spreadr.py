"""spreadr's rule, written plainly from its equation."""


def time_course(nodes, links, inputs, steps, retention, decay=0.0, suppress=0.0):
    """{(node, time): activation}, from links (from, to, weight) and inputs (node, amount, time)."""
    level, course = dict.fromkeys(nodes, 0.0), {}
    total = {node: sum(weight for near, _, weight in links if near == node) for node in nodes}
    for time in range(steps + 1):
        after = {node: level[node] * (retention[node] if total[node] else 1) for node in nodes}
        for near, far, weight in links:
            after[far] += (1 - retention[near]) * level[near] * weight / total[near]
        level = {node: (1 - decay) * after[node] for node in nodes}
        level = {node: 0.0 if level[node] < suppress else level[node] for node in nodes}
        for node, amount, due in inputs:
            level[node] += amount * (due == time)
        course |= {(node, time): level[node] for node in nodes}
    return course
