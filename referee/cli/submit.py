"""`elevators submit`: hand a bot in, on this machine or to a server."""

import json
import os
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from referee.authoring.find_snapshot import find_snapshot, open_to_submit
from referee.cli.options import AllowBuild, AsJson, Entry
from referee.cli.screen import live_line, print_checklist
from referee.cli.server_options import Authority, TokenFile, Unencrypted
from referee.cli.tournament_options import checked_name, load_contest
from referee.config.bot_options import split_options
from referee.handin.snapshot_file import is_a_snapshot
from referee.model.languages import Language
from referee.sandbox.run_directory import scratch_folder
from referee.server.admission import valid_note
from referee.server.client import Client, read_token
from referee.server.records import Submission
from referee.submissions.packing import pack
from referee.submissions.registry import CANCELLED, UNREADABLE, SubmissionResult, open_registry
from referee.submissions.uploads import Upload, find_upload, open_upload
from referee.util.errors import BadInput
from referee.util.news import say

Opener = Callable[[Sequence[Language]], Upload]  # given the languages that the contest offers


def submit(
    source: Annotated[
        str, typer.Argument(metavar="SOURCE", help="A snapshot, source file, notebook, folder, archive or image.")
    ],
    name: Annotated[
        str, typer.Option("--name", metavar="NAME", help="The bot's name. Use it again for a new version.")
    ],
    entry: Entry = None,
    note: Annotated[str, typer.Option(metavar="TEXT", help="A line to remember this version by.")] = "",
    tournament: Annotated[
        Path | None, typer.Option(metavar="FILE", help="On this machine. [default: tournament.yaml]")
    ] = None,
    owner: Annotated[str | None, typer.Option(metavar="NAME", help="Bots of one owner never share a table.")] = None,
    allow_build: AllowBuild = False,
    to: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Send it to a contest's site, as https://HOST or HOST:PORT.")
    ] = None,
    token_file: TokenFile = None,
    tls_ca: Authority = None,
    unencrypted: Unencrypted = False,
    as_json: AsJson = False,
) -> None:
    """Enter a bot in a tournament, here or on a server.

    It is entered only if it passes the checks of `elevators check`. If it fails them, the exit code is 1.

    \b
    Examples:
      elevators submit ann.zip --name ann --tournament league/tournament.yaml
      elevators submit mybot --name ann --to https://arena.example.org --token-file token.txt
    """

    name, owner, note = checked_name(name), owner and checked_name(owner), valid_note(note)
    if to is not None and (tournament or owner):
        raise BadInput("--tournament and --owner are for this machine. With --to, the server and your token set them.")
    with scratch_folder() as scratch:
        if to is None:
            from referee.submissions.intake import HandIn, Intake  # slow to import, and --to needs none of it

            contest, opener = load_contest(tournament), _opener(source, entry, is_sent=False)
            with open_registry(contest) as registry:
                owner = member.owner if owner and (member := registry.member(owner)) else owner  # a teammate's team
                intake = Intake(contest, name, owner or registry.reserved_for(name), scratch, allow_build)
            result = intake.take(HandIn(Path(source).name or source, lambda: opener(contest.languages), note=note))
        else:
            with closing(Client(to, read_token(token_file), tls_ca, unencrypted)) as client:
                result = _send(client, _opener(source, entry, is_sent=True), name, note, scratch)
    if as_json:
        checks = [asdict(check) for check in result.checks]
        print(json.dumps({"name": name, "state": result.outcome, "version": result.version, "checks": checks}))
    else:
        print_checklist(result.checks)
        print(_in_words(name, result, bool(note)))
    if result.outcome == "failed":
        raise typer.Exit(1)


def _opener(source: str, entry: str | None, is_sent: bool) -> Opener:
    with suppress(ValueError):
        if not os.path.exists(os.path.expanduser(source)) and split_options(source)[1]:
            raise BadInput("A submission takes no options. Write those values into the bot, and submit that.")
    found = find_snapshot(source) or find_upload(source)
    if not (isinstance(found, Path) and is_a_snapshot(found.resolve())):
        return lambda languages: open_upload(found, entry, languages)
    if entry is not None:
        raise BadInput("A snapshot starts as it did when it was taken, so leave out --entry.")
    kept = open_to_submit(found.resolve(), is_sent)
    return lambda languages: kept


def _in_words(name: str, result: SubmissionResult, has_note: bool) -> str:
    if result.outcome == "failed":
        in_play = f"Version {result.version} stays in play." if result.version else "It was not entered."
        return f"\n{name} failed the check. {in_play}"
    if result.outcome == "unchanged":
        changed = "Only its note changed." if has_note else "Nothing changed."
        return f"This is identical to version {result.version} of {name}, which is in play. {changed}"
    return f"\nAccepted: {name} is in play as version {result.version}."


def _progress(waiting: Submission) -> str:
    return f"At place {waiting.place} in the queue{waiting.wait_in_words}" if waiting.place else "Being checked"


def _send(client: Client, opener: Opener, name: str, note: str, scratch: Path) -> SubmissionResult:
    contest = client.contest()
    upload = opener([language.as_row() for language in contest.languages])
    client.may_submit(name)  # before a build, which may take minutes
    path = pack(upload, name, contest.platform, scratch)
    size = path.stat().st_size
    with live_line(size) as show:
        upload_id = client.upload(
            name, path, lambda sent: show(sent, f"{sent / 1e6:.1f} of {size / 1e6:.1f} MB sent"), note
        )
        say(f"Sent {size:,} bytes. Waiting for the check.")
        verdict = client.verdict(upload_id, lambda waiting: show(size, _progress(waiting)))
    assert verdict.state != "queued" and verdict.state != "checking"
    if verdict.checks and verdict.checks[0].subject in (UNREADABLE, CANCELLED):
        raise BadInput(f"Refused. {verdict.checks[0].seen}")
    return SubmissionResult(verdict.state, verdict.version, tuple(verdict.checks))
