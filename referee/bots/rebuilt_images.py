"""Recognise an image as a version that a results folder has, though it was rebuilt or moved to another engine."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from referee.bots.image_digests import image_contents
from referee.bots.pinning import PinnedBot
from referee.sandbox.engine import Engine
from referee.store.reader import StoredBot, open_results
from referee.util.errors import BadInput


def as_stored(bots: Sequence[PinnedBot], out: Path) -> list[PinnedBot]:
    """Give each bot that is an image the identity under which the folder has the same contents, if it does."""
    if not any(bot.image for bot in bots):
        return list(bots)
    stored, known = list[StoredBot](), dict[str, str]()
    with suppress(BadInput), open_results(out) as store:  # a store that is unfit is refused when it is opened to write
        stored = sorted(store.bots.values(), key=lambda bot: (not bot.current, -bot.id))
        known = dict(store.settings.image_contents)

    def identities(bot: PinnedBot, version: StoredBot) -> Iterator[str]:
        """What the bot may be stored as. A folder may lack the digest of contents, and have an engine's id."""
        yield from (bot.content_hash, bot.image)
        if bot.image_contents:
            yield from (identity for identity, contents in known.items() if contents == bot.image_contents)
            old = version.content_hash.startswith("sha256:") and version.content_hash not in known
            if old and (image := engine.image_id(version.content_hash)):  # noqa: SIM102
                if image_contents(engine, image) == bot.image_contents:
                    yield version.content_hash

    def recognised(bot: PinnedBot) -> PinnedBot:
        bot = replace(bot, image_contents=image_contents(engine, bot.image))
        for version in (version for version in stored if version.name == bot.spec.name):
            for identity in identities(bot, version):
                if (same := replace(bot, content_hash=identity)).version.content_hash == version.content_hash:
                    return same
        return bot

    with Engine(timeout=600) as engine:
        return [recognised(bot) if bot.image else bot for bot in bots]


def contents_by_identity(bots: Iterable[PinnedBot]) -> dict[str, str]:
    """What a results folder remembers of these bots, for `as_stored`."""
    return {bot.content_hash: bot.image_contents for bot in bots if bot.image_contents}
