"""A log as people and other programs see it: the replay, the report and the exports."""
