"""Names of things, and priors about them. The TOML files beside this one hold the data."""
