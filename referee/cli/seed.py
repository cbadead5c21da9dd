"""`elevators seed`."""

from referee.cli.options import Which
from referee.cli.tournament_options import load_contest
from referee.model.seeds import seed_hash
from referee.submissions.registry import open_registry


def seed(tournament: Which = None) -> None:
    """Draw the final's seed, and print its SHA-256 to publish.

    `elevators run --final` uses that seed. Run again, this prints the same. `elevators serve` does it by itself.

    \b
    Example:
      elevators seed
    """

    with open_registry(load_contest(tournament), create=True) as registry:
        print(seed_hash(registry.final_seed.draw()))
