from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from collections.abc import Iterable as _Iterable, Mapping as _Mapping
from typing import ClassVar as _ClassVar, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class RefereeMessage(_message.Message):
    __slots__ = ("welcome", "request")
    WELCOME_FIELD_NUMBER: _ClassVar[int]
    REQUEST_FIELD_NUMBER: _ClassVar[int]
    welcome: Welcome
    request: Request
    def __init__(self, welcome: _Optional[_Union[Welcome, _Mapping]] = ..., request: _Optional[_Union[Request, _Mapping]] = ...) -> None: ...

class BotMessage(_message.Message):
    __slots__ = ("ready", "reply")
    READY_FIELD_NUMBER: _ClassVar[int]
    REPLY_FIELD_NUMBER: _ClassVar[int]
    ready: Ready
    reply: Reply
    def __init__(self, ready: _Optional[_Union[Ready, _Mapping]] = ..., reply: _Optional[_Union[Reply, _Mapping]] = ...) -> None: ...

class Welcome(_message.Message):
    __slots__ = ("protocol", "players", "ruleset", "limits", "owners")
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    PLAYERS_FIELD_NUMBER: _ClassVar[int]
    RULESET_FIELD_NUMBER: _ClassVar[int]
    LIMITS_FIELD_NUMBER: _ClassVar[int]
    OWNERS_FIELD_NUMBER: _ClassVar[int]
    protocol: int
    players: int
    ruleset: Ruleset
    limits: Limits
    owners: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, protocol: _Optional[int] = ..., players: _Optional[int] = ..., ruleset: _Optional[_Union[Ruleset, _Mapping]] = ..., limits: _Optional[_Union[Limits, _Mapping]] = ..., owners: _Optional[_Iterable[int]] = ...) -> None: ...

class Ruleset(_message.Message):
    __slots__ = ("lost_child_may_start_queue", "family_set_points", "lost_child_set_points", "elevators")
    LOST_CHILD_MAY_START_QUEUE_FIELD_NUMBER: _ClassVar[int]
    FAMILY_SET_POINTS_FIELD_NUMBER: _ClassVar[int]
    LOST_CHILD_SET_POINTS_FIELD_NUMBER: _ClassVar[int]
    ELEVATORS_FIELD_NUMBER: _ClassVar[int]
    lost_child_may_start_queue: bool
    family_set_points: int
    lost_child_set_points: int
    elevators: _containers.RepeatedCompositeFieldContainer[Elevator]
    def __init__(self, lost_child_may_start_queue: _Optional[bool] = ..., family_set_points: _Optional[int] = ..., lost_child_set_points: _Optional[int] = ..., elevators: _Optional[_Iterable[_Union[Elevator, _Mapping]]] = ...) -> None: ...

class Elevator(_message.Message):
    __slots__ = ("doubles", "two_or_four", "three")
    DOUBLES_FIELD_NUMBER: _ClassVar[int]
    TWO_OR_FOUR_FIELD_NUMBER: _ClassVar[int]
    THREE_FIELD_NUMBER: _ClassVar[int]
    doubles: bytes
    two_or_four: _containers.RepeatedCompositeFieldContainer[Points]
    three: _containers.RepeatedCompositeFieldContainer[Points]
    def __init__(self, doubles: _Optional[bytes] = ..., two_or_four: _Optional[_Iterable[_Union[Points, _Mapping]]] = ..., three: _Optional[_Iterable[_Union[Points, _Mapping]]] = ...) -> None: ...

class Points(_message.Message):
    __slots__ = ("places",)
    PLACES_FIELD_NUMBER: _ClassVar[int]
    places: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, places: _Optional[_Iterable[int]] = ...) -> None: ...

class Limits(_message.Message):
    __slots__ = ("move_ms", "reserve_ms", "startup_s", "memory_mb", "wall_s", "warmup_ms")
    MOVE_MS_FIELD_NUMBER: _ClassVar[int]
    RESERVE_MS_FIELD_NUMBER: _ClassVar[int]
    STARTUP_S_FIELD_NUMBER: _ClassVar[int]
    MEMORY_MB_FIELD_NUMBER: _ClassVar[int]
    WALL_S_FIELD_NUMBER: _ClassVar[int]
    WARMUP_MS_FIELD_NUMBER: _ClassVar[int]
    move_ms: float
    reserve_ms: float
    startup_s: float
    memory_mb: int
    wall_s: float
    warmup_ms: float
    def __init__(self, move_ms: _Optional[float] = ..., reserve_ms: _Optional[float] = ..., startup_s: _Optional[float] = ..., memory_mb: _Optional[int] = ..., wall_s: _Optional[float] = ..., warmup_ms: _Optional[float] = ...) -> None: ...

class Ready(_message.Message):
    __slots__ = ("protocol", "takes_packed_turns")
    PROTOCOL_FIELD_NUMBER: _ClassVar[int]
    TAKES_PACKED_TURNS_FIELD_NUMBER: _ClassVar[int]
    protocol: int
    takes_packed_turns: bool
    def __init__(self, protocol: _Optional[int] = ..., takes_packed_turns: _Optional[bool] = ...) -> None: ...

class Request(_message.Message):
    __slots__ = ("turns", "ended", "allowed_ms", "share_ms", "packed_turns")
    TURNS_FIELD_NUMBER: _ClassVar[int]
    ENDED_FIELD_NUMBER: _ClassVar[int]
    ALLOWED_MS_FIELD_NUMBER: _ClassVar[int]
    SHARE_MS_FIELD_NUMBER: _ClassVar[int]
    PACKED_TURNS_FIELD_NUMBER: _ClassVar[int]
    turns: _containers.RepeatedCompositeFieldContainer[Turn]
    ended: _containers.RepeatedCompositeFieldContainer[GameOver]
    allowed_ms: float
    share_ms: float
    packed_turns: _containers.RepeatedScalarFieldContainer[bytes]
    def __init__(self, turns: _Optional[_Iterable[_Union[Turn, _Mapping]]] = ..., ended: _Optional[_Iterable[_Union[GameOver, _Mapping]]] = ..., allowed_ms: _Optional[float] = ..., share_ms: _Optional[float] = ..., packed_turns: _Optional[_Iterable[bytes]] = ...) -> None: ...

class Turn(_message.Message):
    __slots__ = ("id", "game", "seed", "seat", "round", "turns_left", "hand", "queues", "pile_sizes", "pile_backs", "hand_backs", "sets", "scores", "history", "kept")
    ID_FIELD_NUMBER: _ClassVar[int]
    GAME_FIELD_NUMBER: _ClassVar[int]
    SEED_FIELD_NUMBER: _ClassVar[int]
    SEAT_FIELD_NUMBER: _ClassVar[int]
    ROUND_FIELD_NUMBER: _ClassVar[int]
    TURNS_LEFT_FIELD_NUMBER: _ClassVar[int]
    HAND_FIELD_NUMBER: _ClassVar[int]
    QUEUES_FIELD_NUMBER: _ClassVar[int]
    PILE_SIZES_FIELD_NUMBER: _ClassVar[int]
    PILE_BACKS_FIELD_NUMBER: _ClassVar[int]
    HAND_BACKS_FIELD_NUMBER: _ClassVar[int]
    SETS_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    HISTORY_FIELD_NUMBER: _ClassVar[int]
    KEPT_FIELD_NUMBER: _ClassVar[int]
    id: int
    game: int
    seed: int
    seat: int
    round: int
    turns_left: int
    hand: bytes
    queues: _containers.RepeatedScalarFieldContainer[bytes]
    pile_sizes: bytes
    pile_backs: bytes
    hand_backs: _containers.RepeatedScalarFieldContainer[bytes]
    sets: bytes
    scores: _containers.RepeatedScalarFieldContainer[int]
    history: _containers.RepeatedScalarFieldContainer[bytes]
    kept: bytes
    def __init__(self, id: _Optional[int] = ..., game: _Optional[int] = ..., seed: _Optional[int] = ..., seat: _Optional[int] = ..., round: _Optional[int] = ..., turns_left: _Optional[int] = ..., hand: _Optional[bytes] = ..., queues: _Optional[_Iterable[bytes]] = ..., pile_sizes: _Optional[bytes] = ..., pile_backs: _Optional[bytes] = ..., hand_backs: _Optional[_Iterable[bytes]] = ..., sets: _Optional[bytes] = ..., scores: _Optional[_Iterable[int]] = ..., history: _Optional[_Iterable[bytes]] = ..., kept: _Optional[bytes] = ...) -> None: ...

class GameOver(_message.Message):
    __slots__ = ("game", "seat", "scores", "ranks", "forfeit")
    GAME_FIELD_NUMBER: _ClassVar[int]
    SEAT_FIELD_NUMBER: _ClassVar[int]
    SCORES_FIELD_NUMBER: _ClassVar[int]
    RANKS_FIELD_NUMBER: _ClassVar[int]
    FORFEIT_FIELD_NUMBER: _ClassVar[int]
    game: int
    seat: int
    scores: _containers.RepeatedScalarFieldContainer[int]
    ranks: _containers.RepeatedScalarFieldContainer[int]
    forfeit: str
    def __init__(self, game: _Optional[int] = ..., seat: _Optional[int] = ..., scores: _Optional[_Iterable[int]] = ..., ranks: _Optional[_Iterable[int]] = ..., forfeit: _Optional[str] = ...) -> None: ...

class Reply(_message.Message):
    __slots__ = ("answers", "outputs", "options")
    ANSWERS_FIELD_NUMBER: _ClassVar[int]
    OUTPUTS_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    answers: _containers.RepeatedCompositeFieldContainer[Answer]
    outputs: _containers.RepeatedCompositeFieldContainer[GameOutput]
    options: OptionsAsked
    def __init__(self, answers: _Optional[_Iterable[_Union[Answer, _Mapping]]] = ..., outputs: _Optional[_Iterable[_Union[GameOutput, _Mapping]]] = ..., options: _Optional[_Union[OptionsAsked, _Mapping]] = ...) -> None: ...

class OptionsAsked(_message.Message):
    __slots__ = ("names", "all")
    NAMES_FIELD_NUMBER: _ClassVar[int]
    ALL_FIELD_NUMBER: _ClassVar[int]
    names: _containers.RepeatedScalarFieldContainer[str]
    all: bool
    def __init__(self, names: _Optional[_Iterable[str]] = ..., all: _Optional[bool] = ...) -> None: ...

class GameOutput(_message.Message):
    __slots__ = ("game", "output")
    GAME_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    game: int
    output: str
    def __init__(self, game: _Optional[int] = ..., output: _Optional[str] = ...) -> None: ...

class Answer(_message.Message):
    __slots__ = ("turn", "card", "queue", "drag", "pile", "note", "error", "cpu_us", "output")
    TURN_FIELD_NUMBER: _ClassVar[int]
    CARD_FIELD_NUMBER: _ClassVar[int]
    QUEUE_FIELD_NUMBER: _ClassVar[int]
    DRAG_FIELD_NUMBER: _ClassVar[int]
    PILE_FIELD_NUMBER: _ClassVar[int]
    NOTE_FIELD_NUMBER: _ClassVar[int]
    ERROR_FIELD_NUMBER: _ClassVar[int]
    CPU_US_FIELD_NUMBER: _ClassVar[int]
    OUTPUT_FIELD_NUMBER: _ClassVar[int]
    turn: int
    card: int
    queue: int
    drag: int
    pile: int
    note: str
    error: str
    cpu_us: int
    output: str
    def __init__(self, turn: _Optional[int] = ..., card: _Optional[int] = ..., queue: _Optional[int] = ..., drag: _Optional[int] = ..., pile: _Optional[int] = ..., note: _Optional[str] = ..., error: _Optional[str] = ..., cpu_us: _Optional[int] = ..., output: _Optional[str] = ...) -> None: ...
