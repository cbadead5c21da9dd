"""Turn settings, rulesets and faults into the JSON that is stored or printed, and back.

The keys are released, so each is written out here: renaming a field in the code changes none of them.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from elevators import ElevatorRules, Person, Ruleset
from referee.model.faults import Fault
from referee.model.settings import GameSettings, Limits, SandboxKind


@dataclass(frozen=True)
class StoredSettings:
    name: str
    secret: str
    game_settings: GameSettings
    sandbox: SandboxKind
    games: int
    tables_per_bot: int | None
    provisional: bool  # submissions may still change the field
    final: bool = False  # the field is frozen
    has_warmup: bool = True  # format 1 has no `warmup_ms`, and plays on under any


def settings_to_json(settings: StoredSettings) -> dict[str, Any]:
    game = settings.game_settings
    return {
        "name": settings.name,
        "secret": settings.secret,
        "terms": {
            "players": game.players,
            "ruleset": ruleset_to_json(game.ruleset),
            "limits": limits_to_json(game.limits),
        },
        "sandbox": settings.sandbox,
        "games": settings.games,
        "tables_per_bot": settings.tables_per_bot,
        "provisional": settings.provisional,
        "final": settings.final,
    }


def settings_from_json(data: Mapping[str, Any]) -> StoredSettings:
    game = data["terms"]
    return StoredSettings(
        name=data["name"],
        secret=data["secret"],
        game_settings=GameSettings(
            game["players"], ruleset_from_json(game["ruleset"]), _limits_from_json(game["limits"])
        ),
        sandbox=data["sandbox"],
        games=data["games"],
        tables_per_bot=data["tables_per_bot"],
        provisional=data["provisional"],
        final=data.get("final", False),
        has_warmup="warmup_ms" in game["limits"],
    )


def limits_to_json(limits: Limits) -> dict[str, float]:
    """The limits under the keys that the tournament file uses too."""
    return {
        "move_ms": limits.move_ms,
        "reserve_ms": limits.reserve_ms,
        "startup_s": limits.startup_s,
        "memory_mb": limits.memory_mb,
        "wall_s": limits.wall_s,
        "failed_starts": limits.failed_starts,
        "forfeits": limits.forfeits,
        "forfeit_share": limits.forfeit_share,
        "warmup_ms": limits.warmup_ms,
    }


def _limits_from_json(data: Mapping[str, Any]) -> Limits:
    return Limits(
        move_ms=data["move_ms"],
        reserve_ms=data["reserve_ms"],
        startup_s=data["startup_s"],
        memory_mb=data["memory_mb"],
        wall_s=data["wall_s"],
        failed_starts=data["failed_starts"],
        forfeits=data["forfeits"],
        forfeit_share=data["forfeit_share"],
        warmup_ms=data.get("warmup_ms", Limits.warmup_ms),
    )


def ruleset_to_json(ruleset: Ruleset) -> dict[str, Any]:
    return {
        "lost_child_may_start_queue": ruleset.lost_child_may_start_queue,
        "family_set_points": ruleset.family_set_points,
        "lost_child_set_points": ruleset.lost_child_set_points,
        "elevators": [
            {"doubles": e.doubles, "two_or_four": e.two_or_four, "three": e.three} for e in ruleset.elevators
        ],
    }


def ruleset_from_json(data: Mapping[str, Any]) -> Ruleset:
    elevators = tuple(
        ElevatorRules(
            tuple(map(Person, e["doubles"])), tuple(map(tuple, e["two_or_four"])), tuple(map(tuple, e["three"]))
        )
        for e in data["elevators"]
    )
    return Ruleset(
        data["lost_child_may_start_queue"], data["family_set_points"], data["lost_child_set_points"], elevators
    )


def fault_to_json(fault: Fault) -> dict[str, Any]:
    return {"seat": fault.seat, "reason": fault.reason, "turn": fault.turn, "detail": fault.detail, "log": fault.log}


def fault_from_json(data: Mapping[str, Any]) -> Fault:
    return Fault(data["seat"], data["reason"], data["turn"], data["detail"], data["log"])
