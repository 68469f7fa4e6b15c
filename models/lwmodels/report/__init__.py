"""The page that `lwagent evaluate --report` writes.

Users' labels appear only in its HTML, where the browser wraps them and finds their letters.
Figures name a class by its number.
"""
