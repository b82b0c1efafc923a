"""Pictures, pages and exports of what was measured."""
