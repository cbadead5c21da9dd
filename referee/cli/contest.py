"""The command that takes submissions over the network."""

from pathlib import Path
from typing import Annotated

import typer

from referee.cli.options import MemoryBudget, Out, TournamentFile, Workers, load_contest


def serve(
    file: TournamentFile = Path("tournament.yaml"),
    listen: Annotated[str, typer.Option(metavar="HOST:PORT", help="Off loopback, TLS is required.")] = "127.0.0.1:7425",
    tls_cert: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The server's certificate chain, in PEM.")
    ] = None,
    tls_key: Annotated[Path | None, typer.Option(metavar="FILE", help="Its private key.")] = None,
    out: Out = None,
    workers: Workers = None,
    memory_mb: MemoryBudget = None,
) -> None:
    """Take submissions, and keep the standings current.

    \b
    Examples:
      elevators tokens issue ann && elevators serve
      elevators serve league --listen 0.0.0.0:7425 --tls-cert cert.pem --tls-key key.pem
    """
    from referee.bots.builder import BotBuilder
    from referee.cli.screen import say
    from referee.server.grpc_server import credentials, listening
    from referee.server.league import League
    from referee.server.service import SubmissionService
    from referee.store.writer import write_results
    from referee.util.addresses import parse_address
    from referee.util.errors import BadInput
    from referee.workers.start import Machines

    tournament, address = load_contest(file), parse_address(listen)
    tls = credentials(address, tls_cert, tls_key)
    if tournament.sandbox == "process":
        raise BadInput(
            f"{tournament.file} says `sandbox: process`, but submitted bots play only in containers. Take that out."
        )
    out = out or tournament.file.parent / "results"
    # An unfit engine shows now, and not at the first upload.
    BotBuilder("docker", tournament.game_settings.limits, say).close()
    with write_results(out) as results:
        league = League(tournament, results, Machines(workers, memory_mb), say)
        with listening(SubmissionService(tournament, out, say), address, tls, say) as bound:
            say(f"Listening on {bound}{' with TLS' if tls else ''}. Results are in {out}.")
            if deadline := tournament.submissions.deadline:
                say(f"Entries close at {deadline.isoformat(' ')}.")
            league.keep_up()


COMMANDS = (serve,)
