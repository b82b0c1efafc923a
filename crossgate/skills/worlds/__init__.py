"""The one engine: it binds a question's phrases, samples what is in doubt, and takes a vote."""
