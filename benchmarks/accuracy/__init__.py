"""How often answers are right. docs/results.md holds the figures."""
