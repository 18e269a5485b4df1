"""A run as a whole: getting ready, playing its sessions, and taking it up again."""
