"""`elevators review`: its reckoning, the command and the page."""

import json
import random
import re
import sys
from dataclasses import replace

import numpy as np
import pytest

from elevators import Move, Ruleset, State, View
from elevators.learning import Views, to_action, to_move
from elevators.setups import turns_a_round
from referee.authoring import bot_judge
from referee.authoring.bot_judge import BotJudge
from referee.authoring.find_seat import Wanted, choose_seat, load_seat
from referee.authoring.review_games import net_reviewer
from referee.model.faults import Fault
from referee.report import playouts
from referee.report.cost_sums import GROUPS, sum_costs, weakest_spot
from referee.report.lead_net import net_leads, scales_for
from referee.report.playouts import Effort, NetJudge, Question, play_out
from referee.report.review import Estimate, JudgedMove, Reviewer, Screened
from referee.store.reader import open_results
from referee.store.seat_record import SeatRecord, SeatTurn, seat_record
from referee.util.errors import BadInput
from tests.helpers import elevators, play, samples, words_of
from tests.local_players import local_players

ODD = "</script><img src=x onerror=alert(1)>"
HOUSE_RULES = Ruleset(
    False, 3, 7, tuple(replace(each, three=((5, 1),) * 3, two_or_four=((1, 2, 9),) * 3) for each in Ruleset().elevators)
)


def lead(scores, seat):
    return (len(scores) * scores[seat] - sum(scores)) / (len(scores) - 1)  # one division, so that ties are exact


def after(players, turns, seed=0, ruleset=Ruleset()):  # noqa: B008 (frozen)
    state, rng = State(players, seed=seed, ruleset=ruleset), random.Random(seed)
    for _ in range(turns):
        state.play(rng.choice(state.legal_moves))
    return state


def record_of(*turns):
    view = turns[0].view
    return SeatRecord("game", "bot", view.seat, view.ruleset, turns, None)


@pytest.fixture
def few_deals(monkeypatch):
    for name in ("_CHOOSING", "_RECONSIDERING"):
        monkeypatch.setattr(playouts, name, playouts._Race(3, (1,), 1))
    monkeypatch.setattr(playouts, "_MEASURING_LAPS", 1)
    monkeypatch.setattr(NetJudge, "effort", Effort(2, 4, 12, 45, 23))
    monkeypatch.setattr(BotJudge, "effort", Effort(2, 2, 2, 0, 21))
    monkeypatch.setattr(bot_judge, "_LUCK_GUESSES", 1)


@pytest.fixture(scope="module")
def results(shared):
    def fill(root):
        with local_players():
            play(root, [*samples("greedy", "selfish"), {"name": ODD, "sample": "random"}], players=3, games=3)

    return shared("reviewed", fill) / "results"


@pytest.fixture
def game(results):
    with open_results(results) as store:
        return next(store.games())


@pytest.fixture
def fetched(game, tmp_path):
    (tmp_path / f"{game.id}.json").write_text(seat_record(game, Ruleset(), game.seats.index(ODD)).to_json())
    return tmp_path


def two_laps_on(state, move):
    """The mover's lead as the net expects it two turns later, or as it is at the round's end, by the real rules."""
    seat, round, last = state.seat, state.round, state.turns_left - 2 * state.players
    state.play(move)
    while state.round == round and not state.is_over:
        (leads,) = net_leads(Views([view := state.view()]))
        if state.turns_left == last:
            return leads.max()
        state.play(to_move(view, leads.argmax()))
    return lead(state.scores, seat)


@pytest.mark.parametrize(("players", "ruleset"), [(2, Ruleset()), (3, HOUSE_RULES), (4, Ruleset())])
def test_a_playout_follows_the_real_rules(players, ruleset):
    views = [after(players, turns, turns, ruleset).view() for turns in range(3, 63, 5)]
    views.append(after(players, 3 * turns_a_round(players) - 1, 0, ruleset).view())
    questions = [Question(view, "", (view.legal_moves[-1],)) for view in views]
    real = [two_laps_on(each.view.sample_state(each.rng("guesses")), *each.moves) for each in questions]
    assert [leads.item() for leads in play_out(questions, 1, laps=2)] == pytest.approx(real, abs=0.01)


def test_the_net_is_scaled_to_another_ruleset():
    def last_round_tenfold(rows):
        return (*rows[:2], tuple(10 * points for points in rows[2]))

    rich = Ruleset(elevators=tuple(replace(each, three=last_round_tenfold(each.three)) for each in Ruleset().elevators))
    first, second, third = scales_for(3, rich)
    assert (first, second) == pytest.approx((1, 1), abs=0.15)
    assert 7 < third < 12
    usual, tenfold = (after(3, 47, ruleset=rules).view() for rules in (Ruleset(), rich))
    assert usual.queues == tenfold.queues

    def still_to_come(view):
        move = view.legal_moves[0]
        return net_leads(Views([view]))[0, to_action(view, move)] - lead(view.preview(move).scores, view.seat)

    assert still_to_come(tenfold) == pytest.approx(third * still_to_come(usual), abs=0.01)


@pytest.mark.parametrize("players", [2, 3, 4])
def test_other_hidden_cards_change_nothing(players, few_deals):
    real = [after(players, turns) for turns in range(0, 18, players)]
    other = [state.view().sample_state(random.Random(1)) for state in real]
    assert all(one.piles != two.piles for one, two in zip(real[:3], other, strict=False))
    assert any(one.hands != two.hands for one, two in zip(real, other, strict=True))

    def reviewed(states, turn_seed, seed="0"):
        turns = [SeatTurn(turn, state.view(turn_seed), state.legal_moves[0]) for turn, state in enumerate(states)]
        return Reviewer(seed).review(record_of(*turns))

    assert reviewed(real, 1).mean_cost > 0
    assert reviewed(real, 1) == reviewed(other, 2) != reviewed(real, 1, seed="another")


def test_a_planted_blunder_comes_first():
    state, turns = State(4, seed=1), []
    for turn in range(28):
        view = state.view()
        moves = sorted(view.legal_moves, key=lambda move, view=view: lead(view.preview(move).scores, view.seat))
        if turn % 4 == 3 and turn > 12:
            turns.append(SeatTurn(turn, view, moves[0] if turn == 27 else moves[-1]))
        state.play(moves[-1])
    first = Reviewer("0").review(record_of(*turns)).costly[0]
    # It is the round's last move, so its cost is known exactly.
    cost = lead(view.preview(moves[-1]).scores, 3) - lead(view.preview(moves[0]).scores, 3)
    assert (first.turn, first.cost, first.give_or_take) == (27, pytest.approx(cost), pytest.approx(0))


def test_a_late_draw_is_judged_by_what_it_leaves_to_the_others():
    """The net rates both piles alike. Played to the round's end, 5,000 guesses make the brown card worth 4.8 more."""
    view = View.from_text(
        "players: 4\nseat: 0\nround: 2\nturns left: 8\nhand: blue-lost_child yellow-boy\nqueue 0: red-boy\n"
        "queue 1: red-father green-grandpa brown-mother\n"
        "queue 2: brown-girl green-lost_child brown-father brown-grandma\n"
        "piles: 0, 1 brown, 3 yellow\nbacks 1: green brown\nbacks 2: red green\nbacks 3: blue blue\n"
        "set 1: yellow-girl red-girl blue-girl\nset 0: blue-father green-father yellow-father\n"
        "set 0: blue-mother yellow-mother green-mother\nset 1: blue-grandma yellow-grandma green-grandma\n"
        "set 3: red-lost_child yellow-lost_child brown-lost_child"
    )
    record = record_of(SeatTurn(76, view, Move.from_text("yellow-boy to 2 draw 2")))
    (costly,) = Reviewer("0").review(record).costly
    assert (str(costly.better), costly.cost) == ("yellow-boy to 2 draw 1", pytest.approx(4.8, abs=0.6))
    (move,) = Reviewer("0").screen([record], 50)
    assert move.screened.draw_cost > 4


class NoisyJudge:
    """All moves are equal to it, but for its noise."""

    effort = Effort(2, 8, 24, 45, 23)

    def choose(self, questions):
        return [each.view.legal_moves[-1] for each in questions]

    reconsider = choose

    def leads(self, questions, playouts):
        rngs = [np.random.default_rng(each.rng("").getrandbits(64)) for each in questions]
        return [rng.normal(0, 10, (playouts, len(each.moves))) for rng, each in zip(rngs, questions, strict=True)]


def test_noise_is_not_called_a_mistake():
    view = State(4, seed=0).view()
    record = record_of(*(SeatTurn(turn, view, view.legal_moves[0]) for turn in range(21)))
    reviews = [Reviewer(str(seed), NoisyJudge()).review(record) for seed in range(60)]
    assert sum(bool(each.costly) for each in reviews) <= 6
    assert abs(sum(each.mean_cost for each in reviews) / 60) < 0.4


def test_a_bots_playouts_give_the_lead_of_its_own_play_and_not_the_nets():
    """The judge plays badly on purpose, and the reference is the same play with no luck taken off."""

    class Spendthrift(BotJudge):
        def choose(self, questions):
            views = [each.view for each in questions]
            leads = np.nan_to_num(net_leads(Views(views)), neginf=np.inf)
            return [to_move(view, action) for view, action in zip(views, leads.argmin(axis=1), strict=True)]

    view, judge, count = after(2, 24).view(), Spendthrift([]), 100
    question = Question(view, "", (view.legal_moves[0],))
    states = [view.sample_state(random.Random(seed)) for seed in range(2 * count)]
    for turn in range(view.turns_left):
        views = [state.view() for state in states]
        if turn % 2:
            moves = map(to_move, views, net_leads(Views(views)).argmax(axis=1))
        else:
            moves = judge.choose([Question(each, "") for each in views]) if turn else question.moves * len(states)
        for state, move in zip(states, moves, strict=True):
            state.play(move)
    plain = np.mean([lead(state.scores, view.seat) for state in states])
    assert judge.leads([question], count)[0].mean() == pytest.approx(plain, abs=1.5)
    assert NetJudge().leads([question], count)[0].mean() > plain + 4


class TestSums:
    @staticmethod
    def move(game, cost, draw_cost=0.0, view=None, played=None):
        view = view or State(4, seed=0).view()
        played = played or view.legal_moves[0]
        record = replace(record_of(SeatTurn(0, view, played)), game=game)
        return JudgedMove(record, 0, view, played, Screened(played, Estimate(cost, 0), draw_cost))

    def test_an_interval_is_students_over_the_deals(self):
        moves = [self.move(game, cost) for game, cost in zip("abcde", (1, 2, 3, 4, 5), strict=True)]
        assert sum_costs(moves, {game: game for game in "abcde"}).whole.a_game == pytest.approx((3, 1.963), abs=0.01)
        assert sum_costs(moves, dict.fromkeys("abcde", "one deal")).whole.a_game == (3, None)

    @pytest.mark.parametrize(
        ("played", "kind", "card"),
        [
            ("red-girl to 0 draw 0", "takes a set", "its own card"),
            ("red-girl to 1 draw 0", "cuts in", "its own card"),
            ("red-girl to 2 draw 0", "joins the back", "its own card"),
            ("blue-lost_child to 1 drag blue-boy draw 0", "drags", "a rival's card"),
        ],
    )
    def test_a_move_is_in_one_row_of_each_group(self, played, kind, card):
        view = View.from_text(
            "players: 4\nseat: 0\nhand: red-girl blue-lost_child\n"
            "queue 0: green-girl brown-girl\nqueue 1: blue-boy\nqueue 2: brown-father"
        )
        groups = sum_costs([self.move("a", 5, 2, view, Move.from_text(played))], {"a": 0}).groups
        assert {group: {row: each.a_game.value for row, each in rows.items()} for group, rows in groups.items()} == {
            "round": {"round 1": 5},
            "phase": {"early in a round": 5},
            "kind": {kind: 5},
            "card": {card: 5},
            "part": {"placing the card": 3, "choosing the pile": 2},
        }

    def test_a_weak_spot_must_stand_out(self):
        late, deals = after(4, 24).view(), {game: game for game in "abcd"}
        early = [self.move(game, 1) for game in deals]
        assert weakest_spot(sum_costs(early + [self.move(game, 1, view=late) for game in deals], deals)) is None
        name, spot = weakest_spot(sum_costs(early + [self.move(game, 9, view=late) for game in deals], deals))
        assert (name, spot.a_move.value) == ("late in a round", 9)


@pytest.mark.usefixtures("few_deals")
class TestManyGames:
    def test_it_tells_bots_apart_and_its_parts_add_up(self, results):
        weak, strong = (
            json.loads(elevators("review", results, "--bot", bot, "--limit", 2, "--json").stdout)
            for bot in (ODD, "greedy")
        )
        assert (weak["games"], weak["reviewed"], weak["judge"]) == (3, 63, None)
        assert weak["mean_cost"] > strong["mean_cost"] + 0.5
        for group in GROUPS:
            assert sum(row["game_cost"] for row in weak[f"by_{group}"]) == pytest.approx(weak["game_cost"], abs=0.03)
        first, second = weak["moves"]
        assert first["cost"] >= second["cost"] > 0
        record = load_seat(results, first["game"], Wanted(turn=first["turn"])).record
        assert (record.bot, str({each.turn: each.move for each in record.turns}[first["turn"]])) == (
            ODD,
            first["played"],
        )
        assert words_of(first["command"])[3:] == [first["game"], "--bot", "BOT", "--turn", str(first["turn"])]

    def test_it_says_which_games_it_took(self, results, game, fetched):
        printed = elevators("review", results, "--bot", "greedy", "--games", 1).stdout
        assert "greedy in 1 game, taken at random from 3" in printed
        assert "One deal is too few for an interval" in printed
        assert re.search(r"By round +round 1 +7.0", printed)
        lost = seat_record(replace(game, faults=(Fault(0, "crash", 6, ""),)), Ruleset(), 0)
        (fetched / "a-0.json").write_text(replace(lost, game="a-0", bot=ODD).to_json())
        (fetched / f"{game.id} (copy).json").write_bytes((fetched / f"{game.id}.json").read_bytes())
        assert "It forfeited 1 of 2 games, which are left out" in elevators("review", fetched).stdout
        (fetched / "a-0.json").write_text(replace(lost, bot="other").to_json())
        assert "Say whose games" in elevators("review", fetched, expect=2).stderr
        assert "forfeited all" in elevators("review", fetched, "--bot", "other", expect=2).stderr
        assert "No fetched game is of 'x'" in elevators("review", fetched, "--bot", "x", expect=2).stderr

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            ([], "Say whose games to review with --bot: "),
            (["--bot", "gredy"], "Did you mean 'greedy'?"),
            (["--seat", 0], "--seat is for one game"),
            (["--html", "page.html"], "--html is for one game"),
            (["a-0", "--games", 2], "either it or GAME"),
            (["--move-ms", 5], "Add --judge BOT"),
        ],
    )
    def test_bad_input(self, results, options, message):
        assert message in elevators("review", results, *options, expect=2).stderr


def test_more_cores_change_nothing():
    records = [record_of(SeatTurn(0, view := after(4, turns).view(), view.legal_moves[0])) for turns in (9, 17)]
    with net_reviewer("0", 2) as reviewer:
        spread = [move.screened for move in reviewer.screen(records, 3)]
    assert spread == [move.screened for move in Reviewer("0").screen(records, 3)]


@pytest.mark.usefixtures("few_deals")
class TestABotAsJudge:
    LINES = """import json, sys
turns = 0
for message in map(json.loads, sys.stdin):
    if message["type"] == "welcome":
        print("ready", flush=True)
    elif message["type"] == "turn":
        turns += 1
        print({move}, flush=True)
"""

    @pytest.fixture
    def ending(self, game, tmp_path):
        """The last two turns of the random seat."""
        record = seat_record(game, Ruleset(), game.seats.index(ODD))
        turns = tuple(turn._replace(move=turn.view.legal_moves[0]) for turn in record.turns[-2:])
        (tmp_path / "a-0.json").write_text(replace(record, turns=turns).to_json())
        return turns

    def judged(self, folder, move, expect=0):
        (judge := folder / "judge").mkdir()
        (judge / "lines.py").write_text(self.LINES.format(move=move))
        (judge / "bot.yaml").write_text(json.dumps({"command": [sys.executable, "lines.py"], "protocol": "lines"}))
        return elevators("review", folder, "a-0", "--judge", judge, "--workers", 1, "--json", expect=expect)

    def test_the_better_moves_are_the_bots(self, results, game):
        options = "--bot", ODD, "--judge", "selfish:depht=3", "--workers", 1, "--json", "--limit", 3
        printed = elevators("review", results, game.id, *options)
        found = json.loads(printed.stdout)
        assert "selfish:depht=3 will make about" in printed.stderr
        assert "mentions the option 'depht'. Is it misspelt?" in printed.stderr
        assert found["judge"] == "selfish:depht=3"
        assert found["moves"]
        for move in found["moves"]:
            view = View.from_text(move["view"])
            scores = {str(each): view.preview(each).scores[view.seat] for each in view.legal_moves}
            assert scores[move["better"]] == max(scores.values())

    def test_a_judge_that_agrees_finds_no_cost_though_it_had_to_be_restarted(self, ending, tmp_path):
        found = json.loads(self.judged(tmp_path, 'message["legal_moves"][0] if turns == 1 else sys.exit(1)').stdout)
        assert (found["reviewed"], found["mean_cost"], found["moves"]) == (2, 0, [])

    def test_a_judge_that_fails_ends_the_review(self, ending, tmp_path):
        printed = self.judged(tmp_path, "1 / 0", expect=2).stderr
        assert "The judge, judge, failed (crash)" in printed
        assert "ZeroDivisionError" in printed
        assert str(ending[0].view) in printed


@pytest.mark.usefixtures("few_deals")
class TestTheCommand:
    def test_it_ranks_the_moves_and_says_how_to_go_on(self, results, game):
        found = json.loads(elevators("review", results, game.id, "--bot", ODD, "--json", "--limit", 2).stdout)
        first, second = found["moves"]
        assert (found["reviewed"], found["seat"]) == (21, game.seats.index(ODD))
        assert first["cost"] >= second["cost"] >= second["cost_low"] > 0
        assert first["played"] == str(game.played()[first["turn"]])
        assert Move.from_text(first["better"]) in View.from_text(first["view"]).legal_moves

        printed = elevators("review", results, game.id, "--seat", found["seat"], "--limit", 2).stdout
        assert re.search(rf"{first['turn']} +[\d.]+ ± [\d.]+ +{first['played']} +{first['better']}", printed)
        assert f"the other {found['confirmed'] - 2} of {found['confirmed']} costly moves" in printed
        command = words_of(printed.rpartition("Next: ")[2])
        assert command == ["elevators", "debug", str(results), game.id, "--bot", "BOT", "--turn", str(first["turn"])]
        assert load_seat(results, game.id, Wanted(turn=first["turn"], debugged_by="BOT")).record.seat == found["seat"]

    def test_a_fetched_game_has_the_same_review_and_no_page(self, results, game, fetched):
        whole, own = (
            json.loads(elevators("review", folder, game.id, "--bot", ODD, "--json").stdout)
            for folder in (results, fetched)
        )
        assert own == whole
        assert "without the other hands" in elevators("review", fetched, game.id).stdout
        for options, message in (
            ([game.id, "--html", fetched / "page.html"], "Leave out --html"),
            ([game.id, "--bot", "greedy"], "only your own side"),
            ([game.id + "1"], f"Did you mean '{game.id}'?"),
        ):
            assert message in elevators("review", fetched, *options, expect=2).stderr

    def test_forfeits_and_damage(self, game, tmp_path):
        def reviewed(record, expect):
            (tmp_path / "a-0.json").write_text(record.to_json())
            return elevators("review", tmp_path, "a-0", expect=expect)

        def forfeiting(turn):
            return seat_record(replace(game, faults=(Fault(0, "crash", turn, ""),)), Ruleset(), 0)

        printed = reviewed(forfeiting(6), 0).stdout
        assert "2 moves" in printed
        assert "forfeited at turn 6 (crash)" in printed
        for turn in (0, None):
            assert "before its first move" in reviewed(forfeiting(turn), 2).stderr
        first = forfeiting(6).turns[0]
        damaged = record_of(first._replace(move=Move.from_text("green-girl to 0 draw 0")))
        assert "is damaged: green-girl is not in the hand" in reviewed(damaged, 2).stderr

    @pytest.mark.parametrize(
        ("options", "message"),
        [([], "with --bot or --seat: 0 ("), (["--seat", 3], "has no seat 3"), (["--bot", "x"], "no bot 'x'")],
    )
    def test_bad_input(self, results, game, options, message):
        assert message in elevators("review", results, game.id, *options, expect=2).stderr

    def test_a_bot_in_several_seats_needs_a_seat(self, game):
        duel = replace(game, seats=("new", "old", "old"))

        def seat(bot, number):
            return choose_seat(duel, Ruleset(), Wanted(number, bot))

        assert (seat("new", None), seat("old", 2)) == (0, 2)
        with pytest.raises(BadInput, match=r"with --seat: 1 \(old\), 2 \(old\)\."):
            seat("old", None)
        with pytest.raises(BadInput, match="Seat 0 is new, not old"):
            seat("old", 0)
        with pytest.raises(BadInput, match="'other' did not play"):
            seat("other", None)

    def test_the_page_marks_and_explains_the_moves(self, results, game, tmp_path, visit):
        path = tmp_path / "review.html"
        found = json.loads(elevators("review", results, game.id, "--bot", ODD, "--json", "--html", path).stdout)
        first, second = found["moves"][:2]
        page = visit(path)
        assert page.locator("#marks button").count() == len(found["moves"])
        assert page.inner_text("#verdict").startswith(f"Review of {ODD} in seat {found['seat']}.")

        page.click(f"#marks [title^='Turn {first['turn']} ']")
        better = Move.from_text(first["better"])
        assert page.url.endswith(f"#turn={first['turn']}")
        assert re.match(
            rf"No. 1: this cost .* Better: play the {better.card.family} .* to queue {better.queue}",
            page.inner_text("#verdict"),
        )
        page.set_viewport_size({"width": 390, "height": 844})
        page.click("#next-costly")
        assert page.url.endswith(f"#turn={second['turn']}")
        assert page.inner_text("#marks [aria-current=true]") == "2"
        assert page.evaluate("document.documentElement.scrollWidth") <= 390

        page.select_option("#watch", str((found["seat"] + 1) % 3))
        assert page.inner_text("#verdict").endswith("The better move is hidden from this seat.")
