"""The command line. Each command is a module here, and imports what it needs only when it runs."""

import sys
from importlib import import_module
from pkgutil import iter_modules

import click

from arena.version import __version__

FIRST = ("run", "resume", "score", "replay", "audit")


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        names = [module.name for module in iter_modules(__path__) if not module.name.startswith("_")]
        return sorted(names, key=lambda name: FIRST.index(name) if name in FIRST else len(FIRST))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = getattr(import_module(f"{__name__}.{cmd_name}"), cmd_name)
        return command

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            sys.exit(130)
        except Exception as error:
            from arena.cli._refusals import exit_if_expected

            exit_if_expected(error)
            raise


@click.group("arena", cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="or-arena")
def main() -> None:
    """An arena in which agents take on operations research projects.

    Start with `arena run --concurrency 64`, which needs no key. Each command's --help has an example.
    """
