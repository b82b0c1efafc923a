"""Looking after a store, and checking a machine."""
