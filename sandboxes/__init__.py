"""SSH sandboxes, and the ways to launch one."""
