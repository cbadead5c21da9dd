"""Commands for an organiser who takes submissions."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from referee.cli.options import AsJson, MemoryBudget, Out, TournamentFile, Workers, checked_name

if TYPE_CHECKING:
    from referee.submissions.registry import Registry

Which = Annotated[Path | None, typer.Option("--tournament", metavar="FILE", help="[default: tournament.yaml]")]
BotName = Annotated[str, typer.Argument(metavar="NAME", help="A submitted bot.")]
EntrantName = Annotated[str, typer.Argument(metavar="ENTRANT", help="A person or a team: the owner of their bots.")]

bots = typer.Typer(name="bots")
tokens = typer.Typer(name="tokens")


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
    from referee.config.tournament_file import load_tournament
    from referee.server.grpc_server import credentials, listening
    from referee.server.league import League
    from referee.server.service import SubmissionService
    from referee.store.writer import write_results
    from referee.util.addresses import parse_address
    from referee.util.errors import BadInput
    from referee.workers.start import Machines

    tournament, address = load_tournament(file), parse_address(listen)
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


@contextmanager
def _registry(context: typer.Context, file: Path | None, create: bool = False) -> Iterator["Registry"]:
    """Open the tournament's registry. --tournament may stand before or after a subcommand."""
    from referee.config.tournament_file import load_tournament
    from referee.submissions.registry import open_registry

    with open_registry(load_tournament(file or context.obj or Path("tournament.yaml")), create) as registry:
        yield registry


def _when(seconds: float) -> str:
    from datetime import datetime

    return datetime.fromtimestamp(seconds).astimezone().isoformat(" ", "seconds")


@bots.callback(invoke_without_command=True)
def list_bots(context: typer.Context, tournament: Which = None, as_json: AsJson = False) -> None:
    """List, withdraw and revert submitted bots.

    \b
    Examples:
      elevators bots
      elevators bots withdraw ann
      elevators bots revert ann 2
    """
    context.obj = tournament
    if context.invoked_subcommand:
        return
    import json

    from referee.cli.screen import print_table

    with _registry(context, tournament) as registry:
        rows = [(entry, version) for entry in registry.entries() for version in registry.versions(entry.name).values()]
    if as_json:
        for entry, v in rows:
            facts = {
                "name": entry.name,
                "owner": entry.owner,
                "version": v.number,
                "in_play": v.number == entry.version,
            }
            print(json.dumps(facts | {"kind": v.kind, "content_hash": v.content_hash, "submitted": _when(v.submitted)}))
    elif rows:
        cells = [
            (
                entry.name,
                entry.owner or "–",
                str(v.number),
                "in play" if v.number == entry.version else "" if entry.version else "withdrawn",
                f"{v.kind} {v.content_hash.removeprefix('sha256:')[:12]}",
                _when(v.submitted)[:16],
            )
            for entry, v in rows
        ]
        print_table(("Bot", "Owner", "Version", "State", "Content", "Submitted"), cells, left=(0, 1, 3, 4, 5))
    else:
        print("No bot has been submitted. Enter one with `elevators submit`.")


@bots.command()
def withdraw(context: typer.Context, name: BotName, tournament: Which = None) -> None:
    """Take a bot out of play. Its versions and its games are kept."""
    with _registry(context, tournament) as registry:
        print(f"{registry.withdraw(name).name} is withdrawn. `elevators bots revert` brings it back.")


@bots.command()
def revert(
    context: typer.Context,
    name: BotName,
    version: Annotated[int | None, typer.Argument(min=1, metavar="[VERSION]", help="[default: the one before]")] = None,
    tournament: Which = None,
) -> None:
    """Put another version of a bot in play, or bring back a withdrawn one."""
    with _registry(context, tournament) as registry:
        entry = registry.revert(name, version)
    print(f"{entry.name} is in play as version {entry.version}.")


@tokens.callback(invoke_without_command=True)
def list_tokens(context: typer.Context, tournament: Which = None) -> None:
    """List, issue and revoke the entrants' tokens.

    \b
    Examples:
      elevators tokens issue ann > ann.token
      elevators tokens revoke ann
    """
    context.obj = tournament
    if context.invoked_subcommand:
        return
    from referee.cli.screen import print_table

    with _registry(context, tournament) as registry:
        rows = [
            (name, "valid" if valid else "revoked", _when(issued)[:16]) for name, valid, issued in registry.entrants()
        ]
    if rows:
        print_table(("Entrant", "Token", "Issued"), rows, left=(0, 1, 2))
    else:
        print("There are no tokens. Make one with `elevators tokens issue ENTRANT`.")


@tokens.command()
def issue(context: typer.Context, entrant: EntrantName, tournament: Which = None) -> None:
    """Print a new token for an entrant. It replaces any older one."""
    from referee.cli.screen import say

    entrant = checked_name(entrant)
    with _registry(context, tournament, create=True) as registry:
        print(registry.issue_token(entrant))
    say(f"Give this token to {entrant}. Only its hash is kept, so it cannot be shown again.")


@tokens.command()
def revoke(context: typer.Context, entrant: EntrantName, tournament: Which = None) -> None:
    """Stop an entrant's token from working. Their bots stay in play."""
    entrant = checked_name(entrant)
    with _registry(context, tournament) as registry:
        registry.revoke_token(entrant)
    print(f"The token of {entrant} is revoked.")


COMMANDS = (serve,)
GROUPS = (bots, tokens)
