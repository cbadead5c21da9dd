"""Both directions between the game's values and the messages of proto/arena.proto."""

from elevators._proto import arena_pb2 as pb
from elevators.cards import PEOPLE, PERSON_NUMBERS
from elevators.packed_turn import pack_turn
from elevators.packed_view import PackedView
from elevators.ruleset import ElevatorRules, Ruleset

PROTOCOL = 1
ADDRESS_VARIABLE = "ELEVATORS_REFEREE"
SECRET_VARIABLE, SECRET_HEADER = "ELEVATORS_SECRET", "elevators-secret"  # where the address is a port
MAX_MESSAGE_BYTES = 2 << 20
MAX_NOTE = 120
MAX_ERROR = 4000
MAX_OUTPUT = 2000
MAX_OPTION_NAMES, MAX_OPTION_BYTES = 200, 64
# Of a turn's share of the clock, the part offered to the bot. The rest covers messages and a last step that overshoots.
BUDGET_SHARE = 0.85


def ruleset_message(ruleset: Ruleset) -> pb.Ruleset:
    return pb.Ruleset(
        lost_child_may_start_queue=ruleset.lost_child_may_start_queue,
        family_set_points=ruleset.family_set_points,
        lost_child_set_points=ruleset.lost_child_set_points,
        elevators=[
            pb.Elevator(
                doubles=bytes(PERSON_NUMBERS[person] for person in elevator.doubles),
                two_or_four=[pb.Points(places=row) for row in elevator.two_or_four],
                three=[pb.Points(places=row) for row in elevator.three],
            )
            for elevator in ruleset.elevators
        ],
    )


def read_ruleset(message: pb.Ruleset) -> Ruleset:
    elevators = tuple(
        ElevatorRules(
            tuple(PEOPLE[person] for person in elevator.doubles),
            tuple(tuple(row.places) for row in elevator.two_or_four),
            tuple(tuple(row.places) for row in elevator.three),
        )
        for elevator in message.elevators
    )
    return Ruleset(
        message.lost_child_may_start_queue, message.family_set_points, message.lost_child_set_points, elevators
    )


def packed_turns(request: pb.Request) -> list[bytes]:
    """A request's turns, in whichever form they came."""
    return request.packed_turns[:] or [pack_turn(t.id, t.game, read_view(t), t.seed) for t in request.turns]


def read_view(turn: pb.Turn) -> PackedView:
    # A slice copies a repeated field several times faster than iterating over it does.
    return PackedView(
        turn.seat,
        turn.round,
        turn.turns_left,
        turn.hand,
        tuple(turn.queues[:]),
        turn.pile_sizes,
        turn.pile_backs,
        tuple(turn.hand_backs[:]),
        turn.sets,
        tuple(turn.scores[:]),
        tuple(turn.history[:]),
        turn.kept,
    )


def write_view(view: PackedView, turn: pb.Turn) -> None:
    turn.seat, turn.round, turn.turns_left = view.seat, view.round, view.turns_left
    turn.hand, turn.sets, turn.kept = view.hand, view.sets, view.kept
    turn.pile_sizes, turn.pile_backs = view.pile_sizes, view.pile_backs
    turn.queues.extend(view.queues)
    turn.hand_backs.extend(view.hand_backs)
    turn.scores.extend(view.scores)
    turn.history.extend(view.history)
