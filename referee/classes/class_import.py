"""`elevators import`: plan what is new in a class's hand-ins, and enter it on all cores."""

import hashlib
import threading
from collections import defaultdict
from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import tzinfo
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path

from referee.classes.downloads import digest_of, is_an_image, newest, open_items, read_download, together
from referee.classes.entry_names import with_entry_names
from referee.classes.matching import Matcher
from referee.classes.platforms import Item
from referee.classes.roster import letters
from referee.config.tournament_file import MAX_BOTS
from referee.handin.entry_point import AmbiguousEntry, NoSuchEntry, is_a_sample
from referee.handin.left_out import LeftOut
from referee.handin.source import Source
from referee.handin.source_files import is_a_starters, language_of
from referee.model.languages import BUILT_IN, Language
from referee.model.people import Person
from referee.model.settings import Tournament
from referee.sandbox.run_directory import scratch_folder
from referee.submissions.intake import HandIn, Intake
from referee.submissions.registry import Attempt, Registry, open_registry
from referee.submissions.uploads import Upload
from referee.util import shell
from referee.util.errors import BadInput, HostError
from referee.util.files import is_link
from referee.util.news import muted
from referee.util.text import fold, nearest, one_line


@dataclass(frozen=True)
class Choices:
    """What the user says where the download does not."""

    assigned: Sequence[tuple[str, str]] = ()  # a file's name or a pattern, and a person
    entries: Sequence[tuple[str, str]] = ()  # a person, or a blank for everyone, and the file that is the bot
    prefix: str = ""
    zone: tzinfo | None = None
    allow_build: bool = False


@dataclass(frozen=True)
class Job:
    person: Person  # or a team, as one
    taken: Sequence[Item]  # none if nothing says which is the newest
    left: Sequence[Item]
    lateness: dict[str, bool | None]  # of each of the person's files, by its name
    hand_in: HandIn
    earlier: Attempt | None  # at the same files under the same terms, which is not made again


@dataclass(frozen=True)
class ImportPlan:
    people: list[Person]
    items: list[Item]
    jobs: list[Job]
    unmatched: list[tuple[Item, str]]  # each with the reason
    left_out: LeftOut  # of the download

    @property
    def absent(self) -> list[Person]:
        present = {job.person for job in self.jobs}
        return list(dict.fromkeys(person.entrant for person in self.people if person.entrant not in present))


def name_people(tournament: Tournament, registry: Registry, people: Sequence[Person]) -> list[Person]:
    """A roster with the names that its entries go under, which take nobody else's bot."""
    known, owners = registry.people(former=True), {fold(each.name) for p in people for each in (p, p.entrant)}
    _check_newcomers(registry, people, known)
    strangers = {fold(each.name) for each in registry.members() if each.is_self_named}
    others = [entry.name for entry in registry.entries() if fold(entry.owner or "") not in owners - strangers]
    others += [registry.names.now(name) for name in others]
    named = with_entry_names(people, known, [*others, *(bot.name for bot in tournament.bots)], strangers)
    own = {fold(entry.owner): entry.name for entry in registry.entries() if entry.owner}
    was_named = {each.owner for person in known for each in (person, person.entrant)}

    def bot_of(entrant: Person) -> str:
        return entrant.bot if entrant.owner in was_named else own.get(fold(entrant.owner), entrant.bot)

    named = [p._replace(bot=bot_of(p), team=p.team and p.team._replace(bot=bot_of(p.entrant))) for p in named]
    _check_left_behind(registry, named)
    _check_teammates(registry, named)
    return named


def _check_newcomers(registry: Registry, people: Sequence[Person], known: Sequence[Person]) -> None:
    """Anyone with an invitation can take a name, so that it fits the roster's proves nothing."""
    wanted = {fold(each.name) for p in people for each in (p, p.entrant)} - {fold(each.name) for each in known}
    if names := [m.name for m in registry.members() if m.is_self_named and m.is_valid and fold(m.name) in wanted]:
        raise BadInput(
            f"The roster has names under which somebody has joined by an invitation: {'; '.join(names)}. If that is "
            "the roster's person, confirm it with `elevators tokens issue NAME`, and give them the new token. "
            "If not, run `elevators tokens revoke NAME`."
        )


def _check_left_behind(registry: Registry, people: Sequence[Person]) -> None:
    """A change of teams must not leave a bot in play that counts for none of its authors."""
    before = {person.owner: person.entrant.owner for person in registry.people()}
    left = {fold(before.get(person.owner, person.owner)) for person in people}
    left -= {fold(person.entrant.owner) for person in people}
    if bots := [bot.name for bot in registry.in_play() if fold(bot.owner or "") in left]:
        raise BadInput(
            f"This roster changes teams, so that these bots would count for nobody: {', '.join(bots)}. Take each out "
            "with `elevators bots withdraw NAME`, or keep the teams as they were. `--column team=` ignores a team "
            "column, and `--column team=HEADING` names one."
        )


def _check_teammates(registry: Registry, people: Sequence[Person]) -> None:
    """A team that was made by invitation must fit the roster, or one person's work would be graded as another's."""
    wanted = {fold(person.owner): fold(person.entrant.owner) for person in people}
    by_roster = {fold(person.owner) for person in registry.people() if person.team}
    mates = [each for each in registry.members() if each.team and each.is_valid and fold(each.name) not in by_roster]
    if pairs := [
        f"{mate.name} with {mate.owner}"
        for mate in mates
        if wanted.get(fold(mate.name)) != wanted.get(fold(mate.owner))
    ]:
        raise BadInput(
            f"These share a bot by an invitation, but not on the roster: {'; '.join(pairs)}. Put them in one team "
            "there, or part them: run `elevators tokens revoke NAME` for the first of each pair."
        )


def plan_import(
    tournament: Tournament,
    source: Path,
    scratch: Path,
    ours: Sequence[Path],
    roster: Sequence[Person],
    choices: Choices,
) -> ImportPlan:
    """Match a download to the roster, or else to the one imported before, or else to the people that it names."""
    with open_registry(tournament) as registry:
        stored, attempts = registry.people(), defaultdict(list)
        for attempt in (each for each in registry.attempts() if each.digest):
            attempts[fold(attempt.name)].append(attempt)
        items, left_out = read_download(source, scratch, ours, roster or stored, choices.prefix)
        if roster:
            people = name_people(tournament, registry, roster)
            if not registry.has_roster():
                people = _adopt_entries(people, stored, items)
        elif stored and registry.has_roster():
            people = stored
        else:
            people = name_people(tournament, registry, _with_stand_ins(stored, items))
        deadlines = {person.entrant: registry.deadlines.of(person.entrant.owner) for person in people}
    matcher = Matcher(people)
    assigned = _assigned(items, matcher, choices)
    entries = {matcher.named(who, "--entry").entrant if who else None: file for who, file in choices.entries}
    files, unmatched = _sort_out(items, matcher, assigned)
    if (handed_in := len(files.keys() | assigned.keys())) + len(tournament.bots) > MAX_BOTS:
        raise BadInput(f"{handed_in:,} people have handed in, and a tournament has at most {MAX_BOTS:,} bots.")
    # A bot that failed under other limits, or without --allow-build, is worth another try.
    terms = _hash((tournament.game_settings.limits, tournament.submissions.wheels_mb, choices.allow_build))
    jobs = []
    for person in (entrant for entrant in deadlines if entrant in files or entrant in assigned):
        matched, chosen = files.get(person, []), together(assigned.get(person, []))
        latest = _newest_of_any(matched, matcher)
        own, taken = list(dict.fromkeys([*matched, *assigned.get(person, [])])), chosen or latest
        lateness = {item.path.name: item.is_late(deadlines[person], choices.zone) for item in own}
        # A choice stands until the person's files change, or another is made.
        content, entry = digest_of(latest or own), entries.get(person) or entries.get(None)
        choice = [_hash((digest_of(chosen), entry))] if chosen or entry else []
        last = attempts[fold(person.bot)][-1:]
        earlier = next((each for each in last if _is_a_repeat(each, content, terms, choice)), None)
        # Files that were put together are recorded under the latest, as that decides whether they are late.
        names = sorted((item.path.name for item in taken), key=lambda name: (True, None, False).index(lateness[name]))
        file = earlier.file if earlier else names[0] if names else ", ".join(lateness)
        opener = partial(_open, person, own, taken, entries.get(person), entries.get(None), tournament.languages)
        hand_in = HandIn(
            file, opener, " ".join([content, terms, *choice]), lateness.get(file), by=_sender(taken, own, matcher)
        )
        jobs.append(Job(person, taken, [item for item in own if item not in taken], lateness, hand_in, earlier))
    return ImportPlan(people, items, jobs, unmatched, left_out)


def _newest_of_any(items: Sequence[Item], matcher: Matcher) -> list[Item]:
    """The newest hand-in among a team's. Files of two members are never put together."""
    by_sender = defaultdict(list)
    for item in items:
        by_sender[matcher.whose(item)].append(item)
    with_code = [own for own in by_sender.values() if any(item.is_code for item in own)]
    if len(with_code) <= 1:
        return newest(with_code[0] if with_code else items)
    if not all(hand_ins := [newest(own) for own in with_code]):
        return []
    firsts = [own[0] for own in hand_ins]
    if len({item.platform for item in firsts}) == 1 and all(item.order is not None for item in firsts):
        last = max(item.order or 0 for item in firsts)
        hand_ins = [own for own in hand_ins if own[0].order == last]
    # A platform may give each member a copy of the group's hand-in.
    return hand_ins[0] if len({digest_of(own, with_names=False) for own in hand_ins}) == 1 else []


def _sender(taken: Sequence[Item], own: Sequence[Item], matcher: Matcher) -> str | None:
    """The member of a team who handed these files in, unless another member has a copy."""
    senders = {item: person for item in own if isinstance(person := matcher.whose(item), Person) and person.team}
    if not (taken and taken[0] in senders):
        return None
    digest = digest_of(taken[:1], with_names=False)
    copies = [item for item in senders if digest_of([item], with_names=False) == digest]
    owners = {senders[item].owner for item in copies if item.order == taken[0].order}
    return owners.pop() if len(owners) == 1 else None


def _hash(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()[:8]


def _is_a_repeat(attempt: Attempt, content: str, terms: str, choice: list[str]) -> bool:
    its_content, its_terms, *its_choice = attempt.digest.split()
    return its_content == content and choice in ([], its_choice) and (attempt.outcome != "failed" or its_terms == terms)


def _with_stand_ins(stored: Sequence[Person], items: Sequence[Item]) -> list[Person]:
    """A roster that is made up from the names of the files that hold code."""
    named = [Person(one_line(item.who).strip(), ids=item.ids) for item in items if item.is_code]
    people: dict[object, Person] = {}
    for person in (*stored, *named):
        people.setdefault((letters(person.name), person.ids), person)
    return list(people.values())


def _assigned(items: Sequence[Item], matcher: Matcher, choices: Choices) -> dict[Person, list[Item]]:
    assigned: dict[Person, list[Item]] = defaultdict(list)
    by_name = {item.path.name: item for item in items if not is_link(item.path)}
    for pattern, who in choices.assigned:
        names = [pattern] if pattern in by_name else [name for name in by_name if fnmatchcase(name, pattern)]
        if not names:
            raise BadInput(f"--assign: the download has no {pattern!r}. {nearest(pattern, by_name)}")
        assigned[matcher.named(who, "--assign").entrant] += [by_name[name] for name in names]
    return dict(assigned)


def _sort_out(
    items: Sequence[Item], matcher: Matcher, assigned: Mapping[Person, list[Item]]
) -> tuple[dict[Person, list[Item]], list[tuple[Item, str]]]:
    """The items of each team, or person without one, and those that are nobody's."""
    files, unmatched, given = defaultdict(list), [], {item.path for own in assigned.values() for item in own}
    for item in items:
        if is_link(item.path):
            unmatched.append((item, "it is a link"))
        elif isinstance(person := matcher.whose(item), str):
            unmatched.append((item, person if item.is_code else "it holds no code"))
        elif item.path not in given or item in assigned.get(person.entrant, ()):
            files[person].append(item)
    for person, own in files.items():
        files[person] = matcher.of_one_account(person, own)
        unmatched += [(item, f"two accounts fit {person.owner}") for item in own if item not in files[person]]
    unmatched = [(item, reason) for item, reason in unmatched if item.path not in given]
    pooled: dict[Person, list[Item]] = defaultdict(list)
    for person, own in files.items():
        pooled[person.entrant] += own
    return {entrant: own for entrant, own in pooled.items() if own}, unmatched


def _open(
    person: Person,
    own: Sequence[Item],
    taken: Sequence[Item],
    entry: str | None,
    usual: str | None,
    languages: Sequence[Language],
) -> Upload:
    """`entry` is for this person, and `usual` for everyone who has such a file."""
    if not taken:
        names = [item.path.name for item in own if item.is_code] or [item.path.name for item in own]
        choose = shell.quote(f"FILE={person.bot}")
        raise BadInput(f"nothing says which is the newest of {', '.join(names)}. Choose one with --assign {choose}")
    try:
        upload = open_items(taken, entry, languages) if entry else _open_as_usual(taken, usual, languages)
    except AmbiguousEntry as error:
        raise error.advising(f"Choose one with --entry {shell.quote(f'{person.bot}=FILE')}") from None
    if isinstance(upload, Source) and _starts_a_sample(upload):
        return replace(upload, notes=(f"{upload.own_entry_point} is an untouched starter or sample.", *upload.notes))
    return upload


def _open_as_usual(taken: Sequence[Item], usual: str | None, languages: Sequence[Language]) -> Upload:
    if usual and not is_an_image(taken):
        with suppress(NoSuchEntry):
            return open_items(taken, usual, languages)
    return open_items(taken, None, languages)


def _starts_a_sample(source: Source) -> bool:
    if source.language:
        code = [file for name, file in source.files.items() if language_of(name, BUILT_IN)]
        return bool(code) and all(map(is_a_starters, code))
    return source.is_python and is_a_sample(source.files[source.entry])


def _adopt_entries(people: list[Person], stand_ins: Sequence[Person], items: Sequence[Item]) -> list[Person]:
    """Give people the entries that were made from their files before there was a roster."""
    real, before, adopted = Matcher(people), Matcher(stand_ins), {}
    for item in items:
        if isinstance(person := real.whose(item), Person) and isinstance(stand_in := before.whose(item), Person):
            adopted[stand_in] = person
    names = {person: stand_in for stand_in, person in adopted.items()}
    return [p._replace(owner=names[p].owner, bot=names[p].bot) if p in names else p for p in people]


class _Abandoned(BaseException):
    pass


def enter_all(
    tournament: Tournament, jobs: Sequence[Job], workers: int, allow_build: bool
) -> Generator[tuple[Job, Attempt | HostError], None, None]:
    """Check and enter each, and yield what came of it as it ends. A failure of the host's is not recorded."""
    stopping = threading.Event()

    def raise_if_cancelled() -> None:
        if stopping.is_set():
            raise _Abandoned

    def enter(job: Job) -> Attempt | HostError:
        def may_enter(registry: Registry) -> None:
            if (entry := registry.entry(job.person.bot)) and entry.owner and not entry.belongs_to(job.person.owner):
                raise BadInput(
                    f"the name {entry.name!r} is taken by a bot of {entry.owner}'s. Enter this one with "
                    "`elevators submit`, giving another --name and its author as --owner."
                )

        try:
            with muted(), scratch_folder() as scratch, suppress(BadInput):  # which is recorded
                names = (job.person.bot, job.person.owner)
                intake = Intake(tournament, *names, scratch, allow_build, may_enter, raise_if_cancelled)
                intake.take(job.hand_in)
        except (HostError, OSError) as error:
            return HostError(str(error))
        with open_registry(tournament) as registry:
            made = registry.attempts_with(names[0], job.hand_in.digest)
        return made[-1] if made else HostError(f"A bot in the tournament file is named {names[0]!r} too. Rename it.")

    with ThreadPoolExecutor(workers) as threads:
        futures = {threads.submit(enter, job): job for job in jobs}
        try:
            for future in as_completed(futures):
                yield futures[future], future.result()
        finally:
            stopping.set()
            threads.shutdown(cancel_futures=True)
