"""`elevators serve`."""

import gc
import logging
from pathlib import Path
from typing import Annotated

import typer

from referee.cli.options import MemoryBudget, Out, TournamentFile, Workers
from referee.cli.streams import NEWS_PRINTER
from referee.cli.tournament_options import load_contest
from referee.server.serve import serve_contest
from referee.server.web.listening import Listen
from referee.workers.start import Machines


def serve(
    file: TournamentFile = Path("tournament.yaml"),
    listen: Annotated[
        list[str] | None,
        typer.Option(
            "--listen",
            "--http",
            metavar="HOST:PORT",
            help="Where to serve the site. Repeatable. Off loopback, it needs TLS. [default: 127.0.0.1:7426 and :7425]",
        ),
    ] = None,
    behind_proxy: Annotated[
        bool, typer.Option("--behind-proxy", help="Serve the site as plain HTTP, to a proxy that adds TLS.")
    ] = False,
    tls_cert: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The server's certificate chain, in PEM.")
    ] = None,
    tls_key: Annotated[Path | None, typer.Option(metavar="FILE", help="Its private key.")] = None,
    out: Out = None,
    workers: Workers = None,
    memory_mb: MemoryBudget = None,
) -> None:
    """Run a live contest, with its web site.

    It takes submissions, plays their games, and keeps the standings current.

    \b
    Examples:
      elevators tokens issue ann
      elevators serve
      elevators serve league --listen 0.0.0.0:443 --tls-cert cert.pem --tls-key key.pem
    """

    NEWS_PRINTER.setFormatter(logging.Formatter("%(asctime)s  %(message)s", "%Y-%m-%d %H:%M:%S"))
    tournament, site = load_contest(file), Listen(listen or (), behind_proxy, tls_cert, tls_key)
    gc.freeze()  # or a page now and then waits a tenth of a second, while a collection walks through every module
    serve_contest(tournament, out or tournament.file.parent / "results", site, Machines(workers, memory_mb))
