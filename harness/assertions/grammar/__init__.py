"""The grammar, by recursive descent.

A rule takes a cursor and a position, and gives every way in which it can be read from there, each
with the position after it. `parser.parses` keeps the readings that use every word.
"""
