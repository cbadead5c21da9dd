"""`run`, the call that connects a bot to the referee, with the class that it takes."""

from collections.abc import Callable

from elevators.bot_class import Bot, Result

__all__ = ["Bot", "Result", "run"]


def run(bot: Callable[[], Bot]) -> None:
    """Play for the referee until it hangs up. `bot` is your class, or any function that makes an instance."""
    from elevators.client import serve  # only a running bot needs gRPC

    serve(bot)
