"""Backends that give each frame a pose and depth."""
