"""The constraint, and the parser that makes one from words. It knows no skill."""
