"""Both models in the browser, built on the public API.

A page is one form. Each change sends its fields to the page's `view`, which answers with HTML.
"""
