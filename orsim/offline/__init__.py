"""The offline selector: retrieval by meaning, with no model service and no chance in it."""
