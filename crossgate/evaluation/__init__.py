"""Scoring answers, and finding where their errors come from. Only this package reads the truth."""
