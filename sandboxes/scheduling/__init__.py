"""Who computes when: the queue for a host's cores and memory, and how a sandbox takes its turns."""
