"""Which cross-docks a manufacturer hires, and which flows go through them in whole trailers."""
