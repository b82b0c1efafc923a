"""From a constraint and a context to evidence. `builtin` holds the skills."""
