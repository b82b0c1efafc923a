"""Three plug-ins for crossgate. pyproject.toml names them as entry points."""
