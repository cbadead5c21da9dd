"""Decide what a change of settings means for the games that are played: most are refused, and a few replay some."""

from collections.abc import Collection, Iterator
from dataclasses import replace
from pathlib import Path

from referee.model.settings import SandboxKind, Tournament
from referee.store.stored_json import StoredSettings, limits_to_json
from referee.store.writer import Writer
from referee.util.errors import BadInput
from referee.util.news import say
from referee.util.text import count

# The limits that can be raised, as they guard the host and give no bot time to think. Each names a fault's cause too.
_CAN_BE_RAISED = ("startup_s", "wall_s", "memory_mb")


def apply_changes(results: Writer, tournament: Tournament, sandbox: SandboxKind) -> None:
    """Reopen the games that a limit which is now higher spoiled, and refuse any other change."""
    store = results.read()
    secret = tournament.seed or store.settings.secret
    wanted = replace(store.settings, secret=secret, game_settings=tournament.game_settings, sandbox=sandbox)
    raised = require_same_terms(results.folder, store.settings, wanted, _CAN_BE_RAISED)
    for key, change in raised.items():
        spoiled = {game for game, fault in store.stored_faults() if key in fault.causes}
        if spoiled:
            results.forget_checkpoints()
            results.reopen(spoiled)
        say(f"{change}. It had spoiled {count(len(spoiled), 'game')}{', to be played again' * bool(spoiled)}.")


def require_same_terms(
    folder: Path, old: StoredSettings, new: StoredSettings, can_be_raised: Collection[str]
) -> dict[str, str]:
    """Refuse any change but a rise in one of these limits. Return the rises in words, by the limit's key."""
    was, now = limits_to_json(old.game_settings.limits), limits_to_json(new.game_settings.limits)
    if not old.has_warmup:
        del was["warmup_ms"]
    limits = {key: f"limits.{key} was {was[key]:g} and is now {now[key]:g}" for key in was if was[key] != now[key]}
    raised = {key: change for key, change in limits.items() if key in can_be_raised and now[key] > was[key]}
    if changes := [*_other_changes(old, new), *(change for key, change in limits.items() if key not in raised)]:
        entries = (
            "" if old.experiment else ": the entries and tokens belong to the tournament file, so they all carry over"
        )
        flags = _flags_for(old, new) if old.experiment else []
        back = f"Give {' '.join(flags)}" if len(flags) == len(changes) else "Change that back"
        raise BadInput(
            f"The games in {folder} were played under other terms: {'; '.join(changes)}. They are left as "
            f"they are. {back} to carry on, or start afresh in a new folder with --out{entries}."
        )
    return raised


def _flags_for(old: StoredSettings, new: StoredSettings) -> list[str]:
    """The flags that bring back an experiment's seats and clock, whatever a tournament file says."""
    was, now = (
        {"--players": each.players, "--move-ms": each.limits.move_ms} for each in (old.game_settings, new.game_settings)
    )
    return [f"{flag} {value:.15g}" for flag, value in was.items() if value != now[flag]]


def _other_changes(old: StoredSettings, new: StoredSettings) -> Iterator[str]:
    was, now = _terms(old), _terms(new)
    yield from (f"{key} was {was.get(key)} and is now {now[key]}" for key in now if was.get(key) != now[key])
    if old.game_settings.ruleset != new.game_settings.ruleset:
        yield "the ruleset differs"
    if old.experiment and new.experiment:
        hashes = dict(old.experiment.bots)
        for name, content_hash in new.experiment.bots:
            if hashes.get(name, content_hash) != content_hash:
                yield f"the bot {name} has changed, which any new or edited file in its folder does"
    elif old.secret != new.secret:
        yield "the seed differs"


def _terms(settings: StoredSettings) -> dict[str, object]:
    """The values that may be shown, by the name that their user gives them. A tournament's seed is secret."""
    players, sandbox = settings.game_settings.players, settings.sandbox
    if settings.experiment is None:
        return {"players": players, "sandbox": sandbox}
    bot, *opponents = (bot.name for bot in settings.experiment.bots)
    return {
        "the bot": bot,
        "the field": " ".join(opponents) or "the bot itself",
        "--players": players,
        "--seed": settings.secret,
        "--sandbox": sandbox,
        **settings.experiment.terms,
    }
