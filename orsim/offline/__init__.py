"""The offline selector: retrieval by meaning and by words, with no model service and no chance in it."""
