"""`elevators import`."""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from datetime import datetime, tzinfo
from pathlib import Path
from typing import Annotated, NamedTuple
from zoneinfo import ZoneInfo

import typer

from referee.classes.class_import import Choices, ImportPlan, Job, enter_all, plan_import
from referee.classes.unmatched import note_unmatched
from referee.cli.bots import print_copies
from referee.cli.options import AllowBuild, Which
from referee.cli.rosters import Columns, Encoding, load_roster
from referee.cli.screen import live_line, print_table
from referee.cli.tournament_options import load_contest
from referee.handin.left_out import in_words
from referee.handin.source import Source
from referee.model.settings import Tournament
from referee.sandbox.run_directory import scratch_folder
from referee.submissions.registry import UNREADABLE, Attempt, open_registry, registry_folder
from referee.tournament.doctor import require_a_fit_engine
from referee.util import shell
from referee.util.cores import cores
from referee.util.errors import BadInput, HostError
from referee.util.text import count, fold, one_line
from referee.workers.memory import fit_workers, memory_budget


class _Result(NamedTuple):
    """What `import` says of one hand-in."""

    outcome: str
    detail: str
    warnings: Sequence[str] = ()  # on how its bot was found


def import_class(
    source: Annotated[Path, typer.Argument(metavar="FOLDER_OR_ZIP", help="The hand-ins, as they were downloaded.")],
    roster: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A CSV of names, ids or addresses. [default: the last one]")
    ] = None,
    tournament: Which = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show whose files would be taken.")] = False,
    workers: Annotated[
        int | None, typer.Option(min=1, max=1024, metavar="N", help="Checks at once. [default: one a core]")
    ] = None,
    allow_build: AllowBuild = False,
    assign: Annotated[
        list[str] | None, typer.Option(metavar="FILE=PERSON", help="Take this file as that person's hand-in.")
    ] = None,
    entry: Annotated[
        list[str] | None,
        typer.Option(metavar="[PERSON=]FILE", help="The file that is the bot, for one person or for all who have it."),
    ] = None,
    prefix: Annotated[str, typer.Option(metavar="TEXT", help="What stands before each person, as in hw2_.")] = "",
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="That of the platform's times, such as Europe/Paris or +01:00.")
    ] = None,
    encoding: Encoding = None,
    columns: Columns = None,
) -> None:
    """Check and enter a whole class's hand-ins.

    It takes each person's newest hand-in from a download of Canvas, Moodle, Blackboard, Brightspace, Gradescope or
    GitHub Classroom, or from files named as NAME.zip. Run again, it does only what is new. It exits with 0 even if
    some bots fail.

    \b
    Examples:
      elevators import submissions.zip --roster roster.csv --dry-run
      elevators import handins --roster roster.csv
      elevators import handins --assign final.zip=al7 --entry al7=agent.py
    """
    choices = Choices(_assignments(assign or []), _entries(entry or []), prefix, _zone(timezone), allow_build)
    contest, listed = load_contest(tournament), load_roster(roster, encoding, columns)
    ours = [contest.file, registry_folder(contest), *([roster] if roster else [])]
    ours += [contest.file.with_name(name) for name in ("results", "final", "ruleset.yaml")]
    with scratch_folder() as scratch:
        plan = plan_import(contest, source, scratch, ours, listed.people if listed else [], choices)
        _print_formats(plan)
        if not plan.people:
            raise BadInput(f"{source} holds no hand-ins. Name the folder or the zip that has them at its top.")
        if dry_run:
            _print_plan(plan, {job.person.bot: _preview(job) for job in plan.jobs})
            print(
                f"{count(sum(not job.earlier for job in plan.jobs), 'hand-in')} would be checked. Nothing was changed."
            )
            return
        with open_registry(contest, create=True) as registry:
            registry.save_roster(plan.people, listed=bool(roster) or registry.has_roster())
            matched = [name for job in plan.jobs for name in job.lateness]
            note_unmatched(registry, [item.path.name for item, _ in plan.unmatched if item.is_code], matched)
            lateness = {fold(job.person.bot): job.lateness for job in plan.jobs}
            with registry.transaction():
                for attempt in registry.attempts():  # the deadline may have moved
                    if attempt.digest and attempt.file in (own := lateness.get(fold(attempt.name), {})):
                        registry.mark_late(attempt, own[attempt.file])
        outcomes = _enter(contest, [job for job in plan.jobs if not job.earlier], workers, allow_build)
    results = {job.person.bot: job.earlier or outcomes[job.person.bot] for job in plan.jobs}
    _print_plan(plan, {job.person.bot: _outcome(results[job.person.bot], job) for job in plan.jobs})
    print_copies(contest)
    troubles = [result for result in results.values() if isinstance(result, HostError)]
    failed = sum(not isinstance(result, HostError) and result.outcome == "failed" for result in results.values())
    print(f"{len(results) - failed - len(troubles)} entered and {failed} failed; {len(outcomes)} of them checked now.")
    where = f" {shell.quote(contest.file)}" if tournament else ""
    if failed:
        print(f"To see each check in full: elevators bots attempts{' --tournament' * bool(where)}{where}")
    if troubles:
        raise HostError(f"{count(len(troubles), 'hand-in')} could not be checked. Run this again. {troubles[0]}")
    print(f"Next: elevators run{where}")


def _assignments(texts: Sequence[str]) -> list[tuple[str, str]]:
    pairs = [(file, person) for file, _, person in (text.rpartition("=") for text in texts)]
    if not all(file and person for file, person in pairs):
        raise BadInput("--assign takes FILE=PERSON, as in --assign final.zip=al7.")
    return pairs


def _entries(texts: Sequence[str]) -> list[tuple[str, str]]:
    pairs = [(person, file) for person, _, file in (text.rpartition("=") for text in texts)]
    if not all(file for _, file in pairs) or len(dict(pairs)) < len(pairs):
        raise BadInput("--entry takes one FILE for the class, and one PERSON=FILE for each person.")
    return pairs


def _zone(text: str | None) -> tzinfo | None:
    if text is None:
        return None
    with suppress(ValueError):
        return datetime.strptime(text, "%z").tzinfo
    with suppress(ValueError, LookupError, OSError):
        return ZoneInfo(text)
    raise BadInput(f"This machine knows no time zone {text!r}. Give one such as Europe/Paris, or an offset: +01:00.")


def _print_formats(plan: ImportPlan) -> None:
    platforms = {item.path: item.platform for item in plan.items if item.is_code}
    for platform, files in Counter(platforms.values()).most_common():
        print(f"Format: {platform.name} ({count(files, 'file')}), which {platform.tells}.")


def _enter(
    contest: Tournament, jobs: Sequence[Job], workers: int | None, allow_build: bool
) -> dict[str, Attempt | HostError]:
    outcomes: dict[str, Attempt | HostError] = {}
    if jobs:
        sandbox = require_a_fit_engine(contest)  # so that an unfit one shows only once
        workers = fit_workers(workers or cores(), contest.game_settings, memory_budget(None, sandbox))
        with live_line(len(jobs)) as show, closing(enter_all(contest, jobs, workers, allow_build)) as entered:
            show(0, f"0 of {len(jobs)} hand-ins checked")
            for job, outcome in entered:
                outcomes[job.person.bot] = outcome
                show(len(outcomes), f"{len(outcomes)} of {len(jobs)} hand-ins checked")
    return outcomes


def _preview(job: Job) -> _Result:
    if job.earlier:
        return _outcome(job.earlier, job)
    try:
        upload = job.hand_in.open()
    except BadInput as error:
        return _Result("would fail", " ".join(str(error).split()))
    if not isinstance(upload, Source):
        return _Result("would be checked", "an image")
    return _Result("would be checked", upload.own_entry_point, upload.notes)


def _outcome(result: Attempt | HostError, job: Job) -> _Result:
    if isinstance(result, HostError):
        return _Result("not checked", str(result))
    before = " before" if job.earlier else ""
    entry, *notes = next((check.seen for check in result.checks if check.subject == "entry point"), "an image").split(
        "\n"
    )
    if result.outcome == "failed":
        stays = f" Version {result.version} stays in play." if result.version else ""
        refusals = [" ".join(check.seen.split()) for check in result.checks if check.subject == UNREADABLE]
        cause = refusals[0] if refusals else result.problem  # a refusal ends in its way out
        return _Result(f"failed{before}", cause + stays, notes)
    warned = ", ".join(check.subject for check in result.checks if check.warning)
    return _Result(f"entered{before}", entry + (f" (warning: {warned})" if warned else ""), notes)


def _print_plan(plan: ImportPlan, outcomes: dict[str, _Result]) -> None:
    rows = []
    for job in plan.jobs:
        outcome, detail, _ = outcomes[job.person.bot]
        file = job.hand_in.file + f" and {len(job.taken) - 1} more" * (len(job.taken) > 1)
        detail = detail if len(detail) <= 300 else f"{detail[:200]} ... {detail[-95:]}"  # the way out comes last
        rows.append((job.person.bot, file, outcome + ", late" * bool(job.hand_in.late), detail))
    if rows:
        print_table(("Bot", "File", "Outcome", "Entry point or cause"), rows, left=range(4))
    for job in plan.jobs:
        if job.taken and job.left and not job.earlier:
            names = ", ".join(item.path.name for item in job.left)
            print(one_line(f"Not taken for {job.person.bot}, as older, a report or not chosen: {names}."))
    if unknown := [job for job in plan.jobs if job.taken and job.hand_in.late is None]:
        has_times = any(item.time for job in unknown for item in job.taken)
        advice = " That takes submissions.deadline and, for times near it with no zone, --timezone." * has_times
        print(f"Lateness is unknown for {count(len(unknown), 'hand-in')}, so `late` is left blank.{advice}")
    for line in in_words(plan.left_out, most=len(plan.left_out)):  # one may be a person's whole folder
        print(line)
    for item, reason in plan.unmatched:
        print(one_line(f"Not matched: {item.path.name} ({reason})."))
    if any(item.is_code for item, _ in plan.unmatched):
        print("To enter one, add --assign FILE=PERSON. If the names start with the assignment's, add --prefix TEXT.")
    if plan.absent:
        print(one_line(f"No file from: {'; '.join(person.owner for person in plan.absent)}."))
    _print_warnings(plan, outcomes)


def _print_warnings(plan: ImportPlan, outcomes: dict[str, _Result]) -> None:
    """Where the wrong file or person may have been taken. These come last, so that a long table does not hide them."""
    for job in plan.jobs:
        for item in (item for item in job.taken[:1] if item.assumed_prefix):
            print(
                one_line(
                    f"Warning for {job.person.bot}: {item.path.name} is theirs only if the assignment's name is "
                    f"{item.assumed_prefix!r}. Give its name with --prefix TEXT."
                )
            )
        for warning in outcomes[job.person.bot].warnings:
            print(one_line(f"Warning for {job.person.bot}: {warning}"))
    if any(result.warnings for result in outcomes.values()):
        print("To enter another of a person's files, add --entry PERSON=FILE.")
