"""From inputs to stored contexts."""
