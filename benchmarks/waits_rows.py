"""Everything that people wait for, each with its floor. tests/test_waits.py sees that nothing is left out.

A row's job `grows` if ten times the input is ten times the work. Any other should cost the same at every size.
"""

from typing import NamedTuple


class Command(NamedTuple):
    words: str  # run in the folder that waits_inputs.py writes; [N] is N at the usual size, and grows with it
    floor: str  # a function of waits_floors.py, and its argument
    grows: bool = True
    has_containers: bool = False


class Page(NamedTuple):
    address: str
    grows: bool = False


class Call(NamedTuple):
    name: str
    code: str  # with the names that waits_calls.py gives it
    floor: str
    usual: int = 200  # positions or games
    each: str = ""  # "state" or "view", if the code runs once for each position


COMMANDS = (
    Command("--help", "start", grows=False),
    Command("new fresh", "start", grows=False),
    Command("init fresh", "start", grows=False),
    Command("match mine plain.py", "play 1"),
    Command("play mine", "play 1"),  # as far as the first prompt
    Command("check mine --sandbox process", "play 1"),
    Command("check mine --sandbox docker", "containers 1", has_containers=True),
    Command("debug results {game} --bot plain.py --seat 0", "start", grows=False),
    Command("snapshot mine kept", "copy mine"),
    Command("duel mine plain.py --games [720]", "play [720]"),
    Command("gauntlet mine plain.py random --games [360]", "play [360]"),
    Command("tune mine boldness=0.0..1.0 --against plain.py --trials [3] --games 48 --confirm [48]", "play [192]"),
    Command("games results", "outcomes"),
    Command("games results --bot {bot}", "outcomes"),
    Command("review results {game} --seat 0", "play 1", grows=False),
    Command("review results --bot {bot} --games [6]", "play [6]"),
    Command("submit mine --name {bot}", "containers 1", has_containers=True),
    Command("doctor", "containers 1", grows=False, has_containers=True),
    Command("run four --sandbox docker", "play [1200]", has_containers=True),
    Command("run --dry-run", "registry"),
    Command("run", "records"),  # with no game left to play
    Command("tokens", "registry"),
    Command("tokens invite", "start", grows=False),
    Command("tokens issue newcomer", "start", grows=False),
    Command("tokens issue --roster roster.csv", "registry"),
    Command("tokens revoke {entrant}", "start", grows=False),
    Command("bots", "registry"),
    Command("bots attempts", "registry"),
    Command("bots disqualify {bot} --reason copied", "records"),
    Command("bots reinstate {banned}", "records"),
    Command("bots rename {bot} lift-off", "records"),
    Command("bots withdraw {bot}", "start", grows=False),
    Command("bots revert {bot}", "start", grows=False),
    Command("bots recompile", "registry"),
    Command("seed", "start", grows=False),
    Command("backup copy.zip", "archive"),
    Command("import class.zip --roster roster.csv --dry-run", "registry"),
    Command("import late.zip --roster roster.csv", "containers [3]", has_containers=True),
    Command("grades results", "outcomes"),
    Command("grades results --feedback feedback", "records"),
    Command("standings results", "outcomes"),
    Command("report results", "records"),
    Command("replay results {game}", "start", grows=False),
    Command("replay results {game} --html game.html", "start", grows=False),
    Command("faults results", "faults"),
    Command("export results", "replay"),
    Command("export results --arrays moves.npz", "replay"),
    Command("verify results", "replay"),
    Command("publish results public --aliases", "copy results"),
    Command("serve --listen 127.0.0.1:0", "records"),  # until it listens
    Command("status --to {server} --token-file own.token", "start"),
)

PAGE_FLOOR = "/arena.proto"  # a file, sent as it is
PAGES = (
    *(Page(address, grows=True) for address in ("/", "/check.html", "/projector", "/bots/{page}", "/api/standings")),
    *(Page(address, grows=True) for address in ("/games.html", "/panels/my-games")),  # each has a menu of all bots
    *(Page(address, grows=True) for address in ("/panels/organiser", "/api/organiser", "/api/practice")),
    *map(Page, ("/games/{game}.html", "/panels/my-game?id={game}", "/api/me/games/{game}", "/api/me/games")),
    *map(Page, ("/panels/me", "/panels/team", "/panels/editor", "/panels/editor-verdict")),
    *map(Page, ("/api/me", "/api/me/versions", "/api/me/source?bot={bot}&version=1", "/api/contest", "/healthz")),
    *map(Page, ("/api/me/team", "/api/me/team/invitation", "/api/organiser/invitation", "/openapi.json")),
    *map(Page, ("/me", "/my-games", "/my-game", "/my-replay", "/organiser", "/editor", "/join", "/team", "/enter")),
    *map(Page, ("/rules.html", "/announcements", "/manual/index.html", "/assets/site.css")),
    *map(Page, ("/starter.zip", "/playthroughs.zip", "/{wheel}")),
)

_MOVE, _SHUFFLE = "state.play(move)", "rng.shuffle(deck)"
_OBSERVATIONS = "np.ones((count, FEATURES + ACTIONS), np.int8)"
_RANDOM_GAMES = "play_randomly(count)"
FLOOR_NAMES = {_MOVE: "a move", _SHUFFLE: "a shuffle", _OBSERVATIONS: "fill arrays", _RANDOM_GAMES: "play"}
_OF_BOTH = "players round seat turns_left queues elevators sets scores projected_scores legal_moves"
_OF_A_STATE = f"{_OF_BOTH} is_over hands piles outcome copy() view()"
_OF_A_VIEW = f"{_OF_BOTH} ruleset rng families hand hand_backs piles unseen history owner(Family.RED) preview(move)"
CALLS = (
    *(
        Call(f"{each.title()}.{code.partition('(')[0]}", f"{each}.{code}", _MOVE, each=each)
        for each, codes in (("state", _OF_A_STATE), ("view", _OF_A_VIEW))
        for code in codes.split()
    ),
    Call("State", "State(3, seed=action)", _SHUFFLE, each="state"),
    Call("State.play", _MOVE, _SHUFFLE, each="state"),
    Call("View.sample_state", "view.sample_state(rng)", _SHUFFLE, each="view"),
    Call("Move", "Move(move.card, move.queue, move.drag, move.pile)", _MOVE, each="state"),
    Call("Move.with_note", "move.with_note('why')", _MOVE, each="state"),
    Call("to_action", "to_action(view, move)", _MOVE, each="view"),
    Call("to_move", "to_move(view, action)", _MOVE, each="view"),
    Call("State.from_export", "[State.from_export(game, 60) for game in exported]", _RANDOM_GAMES, 30),
    Call("play_game", "[play_game([Dice] * 3, seed=seed) for seed in range(count)]", _RANDOM_GAMES, 30),
    Call("examples", "examples(exported)", _RANDOM_GAMES, 30),
    Call("split", "split(observations)", _OBSERVATIONS, 1000),
    Call("Views", "Views(views)", _OBSERVATIONS, 1000),
    Call("Games", "Games(count, 3, seed=1)", _OBSERVATIONS, 1000),
    Call("Games.from_states", "Games.from_states(states)", _OBSERVATIONS, 1000),
    Call("Games.step", "games.step(actions)", _OBSERVATIONS, 1000),
    Call("Games.copy", "games.copy()", _OBSERVATIONS, 1000),
    *(
        Call(f"{kind}.{code.removesuffix('()')}", f"{name}.{code}", _OBSERVATIONS, 1000)
        for kind, name in (("Games", "games"), ("Views", "seen"))
        for code in ("players", "seats", "projected_scores", "observe()", "scores_after()", "afterstates()")
    ),
    Call("env", "play_aec(env(3), count)", _RANDOM_GAMES, 3),
    Call("gym_env", "play_gym(gym_env(3, opponents='greedy'), count)", _RANDOM_GAMES, 3),
    Call("vector_env", "play_vector(vector_env(count, 3, opponents='greedy'))", _RANDOM_GAMES, 300),
)

WITHOUT_A_ROW = {
    "it is another address of a page that has a row": ("/index.html", "/league.html", "/manual", "/final"),
    "the league's code serves the final's pages too": ("/final/.*", "/api/final"),
    "it is the floor of the pages": (PAGE_FLOOR,),
    "it is made as /starter.zip is": ("/starter-{name}.zip",),
    "it reports on a job, which `rush`, `practice` or `review-time` waits for": (
        "/api/submissions/{id}",
        "/api/practice/{id}.*",
        "/api/me/games/{id}/review",
    ),
    "it is called once, or in a test, and not in a loop": ("run", "options", ".*from_text", "Ruleset.*"),
    "the author writes it": ("Bot.*",),
}
