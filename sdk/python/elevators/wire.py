"""Both directions between the game's values and the messages of proto/arena.proto."""

from elevators._proto import arena_pb2 as pb
from elevators.cards import PEOPLE, PERSON_NUMBERS
from elevators.ruleset import ElevatorRules, Ruleset
from elevators.sight import Sight

PROTOCOL = 1
SERVICE = "elevators.v1.Referee"
ADDRESS_VARIABLE = "ELEVATORS_REFEREE"
MAX_MESSAGE_BYTES = 2 << 20
MAX_NOTE = 120
MAX_ERROR = 4000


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


def read_sight(turn: pb.Turn) -> Sight:
    # A slice copies a repeated field several times faster than iterating over it does.
    return Sight(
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
