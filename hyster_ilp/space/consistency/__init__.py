"""Whether spatial facts can all hold.

`checking` splits the facts into `puzzles` that share no unknown, and `deciding` tries each from the cheapest method to
the dearest: composition `tables`, z3 on `polynomials`, and numeric `descent`. With `symbolic` unknowns, the functions
that measure relations on tracks write the polynomials too. The verdict comes with a layout or with a conflict.
"""
