"""The `elevators` command."""

import gc
import os
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from referee.cli.commands import LazyGroup
from referee.cli.streams import NEWS_PRINTER, OutputClosed, protect_streams
from referee.util import news
from referee.util.errors import BadInput, HostError
from referee.util.system import BROKEN_PIPE_CODE, interrupt_soon, on_stop_signals
from referee.util.text import printable

BAD_INPUT, HOST_FAILURE = 2, 3

app = typer.Typer(
    cls=LazyGroup,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # plain help starts three times as fast, and keeps examples as they are written
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from elevators import __version__

        print(f"elevators {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Bot tournaments for the card game In Front of the Elevators.

    \b
    Examples:
      elevators init league          make the sample tournament
      elevators run league           play it
      elevators new mybot            start a bot of your own
      elevators duel mybot greedy    is it better?
    """


class Stopped(BaseException):
    """Ctrl-C or a request to terminate. Like KeyboardInterrupt it unwinds everything, but typer leaves it alone."""

    def __init__(self, number: int) -> None:
        self.number = number


def _stop(number: int) -> None:
    on_stop_signals(lambda number: None)  # a second Ctrl-C must not break off the clearing up
    raise Stopped(number)


def _stop_again(swallowed: "sys.UnraisableHookArgs") -> None:
    """Python drops an exception that is raised in a finaliser, and a signal can arrive in one."""
    if not isinstance(stopped := swallowed.exc_value, Stopped):
        sys.__unraisablehook__(swallowed)
        return
    interrupt_soon(lambda: _stop(stopped.number))


def main() -> None:
    sys.unraisablehook = _stop_again
    protect_streams()
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin on the bots' cores
    on_stop_signals(_stop)
    if not (code := invoke(sys.argv[1:])):  # after a failure, a finaliser may still have something to clear up
        gc.freeze()  # taking every module apart on the way out is a seventh of a quick command's time
    sys.exit(code)


def invoke(arguments: Sequence[str]) -> int:
    """Run a command in this process, and return its exit code."""
    NEWS_PRINTER.setFormatter(None)  # `serve` adds the time
    news.LOGGER.addHandler(NEWS_PRINTER)
    try:
        try:
            app(arguments, prog_name="elevators")
        finally:
            sys.stdout.flush()
    except SystemExit as ended:
        return int(ended.code or 0)
    except OutputClosed:
        return BROKEN_PIPE_CODE
    except BadInput as error:
        return _report(error, f"Error: {error}", BAD_INPUT)
    except (HostError, OSError) as error:
        return _report(error, f"Error: {error}", HOST_FAILURE)
    except Stopped as stopped:
        return _report(stopped, "Stopped.", 128 + stopped.number)
    return 0


def _report(error: BaseException, message: str, code: int) -> int:
    print(printable("\n".join([message, *getattr(error, "__notes__", ())])), file=sys.stderr)
    return code
