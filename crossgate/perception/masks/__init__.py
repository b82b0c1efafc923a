"""Backends that find objects in frames."""
