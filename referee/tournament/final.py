"""A final plays the versions that were in play when it began, whatever has been submitted since."""

from dataclasses import replace
from pathlib import Path

from referee.config.terms import Tournament
from referee.errors import BadInput
from referee.store.reader import StoredBot
from referee.submissions.registry import open_registry


def frozen_field(tournament: Tournament, frozen: list[StoredBot], out: Path) -> Tournament:
    """`tournament` has only the file's own bots. Whether their content is unchanged is checked once it is hashed."""
    listed, bots = {bot.name: bot for bot in tournament.bots}, []
    with open_registry(tournament) as registry:
        for bot in frozen:
            entry = registry.entry(bot.name)
            versions = [v for v in registry.versions(bot.name).values() if v.content_hash == bot.content_hash]
            spec = registry.spec(entry, versions[0]) if entry and versions else listed.get(bot.name)
            if spec is None:
                raise changed_since(bot.name, out)
            bots.append(replace(spec, owner=bot.owner))
    return replace(tournament, bots=tuple(bots))


def changed_since(name: str, out: Path) -> BadInput:
    return BadInput(
        f"The bot {name!r} has changed or gone since the final in {out} froze it. "
        "Put it back, or begin another final with --out."
    )
