"""Programs that run in the jail, on the toolbox, beside a task's own code."""
