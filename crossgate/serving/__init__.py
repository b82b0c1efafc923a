"""A store over HTTP: a JSON API, MCP and pages. docs/serving.md describes them."""
