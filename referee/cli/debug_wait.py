"""Serve a seat's turns, with no clock, to a gRPC bot that its author starts under a debugger."""

import textwrap
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from elevators import IllegalMove, wire
from elevators._proto import arena_pb2 as pb
from elevators.asked_options import OPTIONS_VARIABLE
from referee.authoring.debugger_steps import Stop, debugger_steps
from referee.cli.debug_program import RecordedTurn, move_in_words, settings_of, turns_until
from referee.handin.source import Source
from referee.model.settings import Limits
from referee.play.answers import read_move
from referee.play.connection import Hangup
from referee.play.failures import Failure
from referee.play.grpc_connection import GrpcConnection
from referee.play.messages import turn_request, welcome
from referee.sandbox.run_directory import scratch_folder
from referee.store.seat_record import SeatRecord, SeatTurn
from referee.util.system import WINDOWS
from referee.util.text import count, printable

_POLL_SECONDS = 0.2  # Windows hears Ctrl-C only between waits


def wait_for_bot(
    record: SeatRecord, limits: Limits, stop: SeatTurn | None, source: Source | None, options: str
) -> bool:
    """Return whether it came through. One that ends early is waited for again, as a debugger's restart ends it."""
    turns, told = turns_until(record, stop), dict[str, str]()
    with scratch_folder() as scratch:
        while True:
            (folder := scratch / "debug").mkdir(exist_ok=True)
            with closing(GrpcConnection(folder)) as connection:
                connection.admit(lambda: ())  # its process is not ours, so on a port it needs the secret
                if told != (variables := _variables(connection.address, options)):  # each port is a new one
                    _print_steps(told := variables, source, stop, len(turns) - 1)
                print("Waiting for the bot. Ctrl-C gives up.", flush=True)
                try:
                    return _serve(connection, record, limits, turns)
                except Hangup:
                    print("\nThe bot ended before its last answer. You can start it again.")


def _variables(address: Path | dict[str, str], options: str) -> dict[str, str]:
    route = address if isinstance(address, dict) else {wire.ADDRESS_VARIABLE: f"unix:{address}"}
    return route | {OPTIONS_VARIABLE: options or "{}"}


def _print_steps(variables: dict[str, str], source: Source | None, stop: SeatTurn | None, earlier: int) -> None:
    lines = ["\nStart the bot yourself, under any debugger or IDE, with these variables. No clock runs.\n"]
    lines += [f"  {name}={value}" for name, value in variables.items()]
    if stop:
        lines.append(
            f"\nTo stop at turn {stop.turn}, let a breakpoint in its `play` pass {count(earlier, 'time')},\n"
            f"or give it the condition that `round` is {stop.view.round} and `turns_left` is {stop.view.turns_left}."
        )
    else:
        lines.append("\nIt gets all of its turns. To stop at one of them, use --turn.")
    lines.append(f"\nIn a second {'PowerShell' if WINDOWS else 'terminal'}, from this folder:\n")
    lines += [f"  {step}" for step in debugger_steps(source, variables, stop and Stop(stop.view, earlier))]
    print(printable("\n".join(lines)) + "\n")


def _serve(connection: GrpcConnection, record: SeatRecord, limits: Limits, turns: Sequence[SeatTurn]) -> bool:
    where, share = "as it starts", limits.move_ms / 1000
    try:
        if _exchange(connection, welcome(settings_of(record, limits))).ready.protocol != wire.PROTOCOL:
            raise Failure("startup", f"its first message must be Ready with protocol {wire.PROTOCOL}")
        for number, entry in enumerate(turns, 1):
            where = f"at turn {entry.turn}"
            if entry is turns[-1]:
                print(f"\nThe position at turn {entry.turn}:\n{entry.view}\n", flush=True)
            answers = _exchange(
                connection, turn_request([RecordedTurn(entry.view)], [number], share, share)
            ).reply.answers
            if [answer.turn for answer in answers] != [number]:
                raise Failure("protocol", "its reply must have one answer, with the turn's id")
            entry.view.preview(move := read_move(answers[0]))
            print(move_in_words(entry, move, answers[0].note), flush=True)
            if output := printable(answers[0].output).rstrip():
                print(textwrap.indent(output, "    "), flush=True)
    except Failure as failure:
        print(printable(f"\nIt fails here too, {where}: {failure.reason}\n{textwrap.indent(failure.detail, '    ')}"))
        return False
    except IllegalMove as error:
        print(f"\nIt fails here too, {where}: illegal_move\n    {error}")
        return False
    print(f"The bot played all {count(len(turns), 'turn')} legally.")
    return True


def _exchange(connection: GrpcConnection, message: pb.RefereeMessage) -> pb.BotMessage:
    connection.send(message)
    while (reply := connection.receive(_POLL_SECONDS)) is None:
        pass
    return reply
