"""What the organiser can see and do through the server."""

import shutil
from collections.abc import Callable

from referee.config.tournament_file import read_moment
from referee.server.admission import valid_name
from referee.server.league import LeagueState
from referee.server.records import EnteredBot, Entrant, OrganiserStatus, as_submission
from referee.server.refusals import Refusal
from referee.server.service import SubmissionService, entered_bots
from referee.store.reader import open_results
from referee.submissions.registry import open_registry
from referee.tournament.bans import set_ban, valid_reason
from referee.util.errors import BadInput
from referee.util.text import fold, nearest

_FAILURES_SHOWN = 30


class OrganiserService:
    """The caller of any other method has passed `authenticate`. Each change returns the sentence that it logs."""

    def __init__(self, service: SubmissionService, league: LeagueState, say: Callable[[str], None]) -> None:
        self._service, self._tournament, self._league, self._say = service, service.tournament, league, say

    def authenticate(self, token: str) -> None:
        with open_registry(self._tournament) as registry:
            if not registry.is_organiser(token):
                advice = "This needs the organiser's token, which `elevators tokens issue --organiser` prints."
                raise Refusal("not_yours" if registry.holder(token) else "unknown_token", advice)

    def status(self) -> OrganiserStatus:
        service, league = self._service, self._league
        with open_registry(self._tournament) as registry, open_results(service.out) as store:
            bots, bans = entered_bots(registry, store, registry.entries()), registry.bans()
            for bot in self._tournament.bots:
                reason = bans.get(fold(bot.name))
                bots.append(EnteredBot(bot.name, store.alias(bot.name), bot.owner, None, [], reason, bool(reason)))
            extensions = {fold(name): moment for name, moment in registry.deadlines.extensions().items()}
            entrants = [Entrant(name, not valid, extensions.get(fold(name))) for name, valid, _ in registry.entrants()]
            failed = [as_submission(attempt) for attempt in reversed(registry.latest_failures(_FAILURES_SHOWN))]
            games, scheduled, _ = store.progress()
        return OrganiserStatus(
            contest=service.contest(),
            games=games,
            scheduled_games=scheduled,
            games_a_minute=league.games_a_minute(),
            workers=league.workers,
            disk_free_mb=min(shutil.disk_usage(path).free for path in (service.out, service.queue.folder)) >> 20,
            stopped=league.stopped,
            troubles=[f"{each.name}: {trouble.message}" for each, _, trouble in service.queue.waiting() if trouble],
            queue=service.waiting(),
            failed=failed,
            bots=bots,
            entrants=entrants,
        )

    def people(self) -> list[str]:
        """Whoever has had a token, or is on the roster."""
        with open_registry(self._tournament) as registry:
            names = [name for name, _, _ in registry.entrants()] + [person.owner for person in registry.people()]
        return sorted({fold(name): name for name in names}.values(), key=fold)

    def withdraw(self, name: str) -> str:
        with open_registry(self._tournament) as registry:
            return self._done(f"{registry.withdraw(name).name} is withdrawn.")

    def revert(self, name: str, version: int | None) -> str:
        with open_registry(self._tournament) as registry:
            entry = registry.revert(name, version)
        return self._done(f"{entry.name} is in play as version {entry.version}.")

    def disqualify(self, name: str, reason: str | None) -> str:
        """With no reason, take that back."""
        name = set_ban(self._tournament, name, None if reason is None else valid_reason(reason, "The reason"))
        final = self._service.final.latest
        later = " The final takes that up once its games have ended." * bool(final and not final.is_finished)
        return self._done(f"{name} is {'reinstated' if reason is None else 'disqualified'}.{later}")

    def issue(self, entrant: str) -> str:
        """A new token for the entrant, in place of any that they had."""
        entrant = valid_name(entrant, "The entrant's")
        with open_registry(self._tournament) as registry:
            token = registry.issue_token(entrant)
        self._done(f"{entrant} has a new token.")
        return token

    def revoke(self, entrant: str) -> str:
        with open_registry(self._tournament) as registry:
            registry.revoke_token(entrant)
        return self._done(f"The token of {entrant} is revoked.")

    def set_deadline(self, text: str | None, entrant: str | None) -> str:
        """Move or remove the deadline, or one entrant's extension."""
        try:
            moment = read_moment(text) if text else None
        except ValueError as error:
            raise BadInput(f"The deadline will not do: {error}.") from None
        names = self.people()
        with open_registry(self._tournament) as registry, registry.transaction():
            if entrant:
                if fold(entrant) not in map(fold, names):
                    raise BadInput(
                        f"There is no entrant {entrant!r}. {nearest(entrant, names) if names else ''}".strip()
                    )
                if moment and ((general := registry.deadlines.general()) is None or moment <= general):
                    raise BadInput(
                        "An extension must end after everyone's deadline. Set that first, or give a later time."
                    )
            registry.deadlines.set(moment, entrant or "")
        whose = f"The extension of {entrant}" if entrant else "The deadline"
        return self._done(f"{whose} is now {moment.isoformat(' ')}." if moment else f"{whose} is removed.")

    def _done(self, sentence: str) -> str:
        self._say(f"By the organiser: {sentence}")
        return sentence
