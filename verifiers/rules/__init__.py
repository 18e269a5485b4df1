"""The bundled scenarios' verifiers, a module each. They run on the toolbox; docs/tasks.md gives their interface."""
