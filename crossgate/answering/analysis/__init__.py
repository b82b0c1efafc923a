"""GCA's two stages for what the grammar does not cover: a VLM formalises, and geometry computes."""

from crossgate.answering.analysis.analyst import Analyst

__all__ = ["Analyst"]
