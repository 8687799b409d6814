"""Both models in the browser, built on the public API.

A page's address holds its whole state. The page itself is an empty frame, which sends that address
to its `view`. The view answers with HTML for the controls and the results.
"""
