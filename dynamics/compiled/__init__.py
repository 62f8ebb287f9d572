"""The only float choice maps and payoff vectors, in Numba.

Arrays are shaped ``(action, lane)``. A lane is one orbit or one run, and loops over lanes are
innermost so that they vectorise.
"""
