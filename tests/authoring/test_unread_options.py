"""An option that a bot never reads is pointed out, and a bot that does read it is never told otherwise."""

import copy
import json
import pickle
import re
from dataclasses import make_dataclass
from pathlib import Path
from types import SimpleNamespace

import pytest

from elevators import Bot, Ruleset, asked_options, client, options, wire
from elevators._proto import arena_pb2 as pb
from referee.authoring.find_bots import find_bots
from referee.authoring.same_moves import same_moves
from referee.model.options_asked import OptionsAsked, bounded
from referee.schedule.paired_deals import Deal
from referee.tournament.unread_options import GivenOptions
from tests.authoring.experiments import measure, result_of
from tests.helpers import elevators, samples, write_bot, write_tournament
from tests.lines_bots import write_lines_bot

GIVEN = {"depth": 3, "style": "bold"}
ASKS = "DEPTH, STYLE = options().get('depth', 2), options().get('style')"
SALTED = "return view.legal_moves[SALT % len(view.legal_moves)]"
QUICK = ("--seed", 1, "--workers", 1)


@pytest.fixture(autouse=True)
def in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_bot(tmp_path, "mine", top=ASKS)


@pytest.fixture
def report(monkeypatch):
    """What the next reply of a new process with these options would say, or None."""
    monkeypatch.setenv("ELEVATORS_OPTIONS", json.dumps(GIVEN))
    for name, value in vars(asked_options.Asked()).items():
        monkeypatch.setattr(asked_options.asked, name, value)
    answerer = client.Answerer(Bot, pb.Welcome(players=2, ruleset=wire.ruleset_message(Ruleset())))

    def next_report():
        reply = answerer.reply(pb.Request()).reply
        return (set(reply.options.names), reply.options.all) if reply.HasField("options") else None

    return next_report


def test_the_sdk_tells_what_is_asked_for_once_and_when_it_changes(report):
    assert (report(), report()) == ((set(), False), None)
    given = options()
    assert (given.get("a", 1), given["depth"], "b" in given, given.pop("c", 4), given.setdefault("d", 5)) == (
        (1, 3, False, 4, 5)
    )
    assert (isinstance(given, dict), given.get(7), len(given), repr(options())) == (True, None, 3, repr(GIVEN))
    assert (report(), report()) == (({"a", "depth", "b", "c", "d"}, False), None)


@pytest.mark.parametrize(
    "take",
    [
        dict,
        copy.copy,
        copy.deepcopy,
        lambda given: given.copy(),
        lambda given: {**given},
        lambda given: {} | given,
        lambda given: given | {},
        lambda given: dict(given.items()),
        lambda given: dict(zip(GIVEN, given.values(), strict=True)),
        lambda given: json.loads(json.dumps(given)),
        lambda given: pickle.loads(pickle.dumps(given)),
        lambda given: vars(SimpleNamespace(**given)),
        lambda given: vars(make_dataclass("Settings", list(GIVEN))(**given)),
    ],
)
def test_a_bot_that_takes_the_whole_dict_may_have_read_any(report, take):
    options().get("other")
    assert (take(options()), report()[1]) == (GIVEN, True)


def test_a_dict_that_only_compiled_code_has_seen_may_have_been_read(report):
    (settings := type("Settings", (), {})()).__dict__ = options()
    assert (settings.depth, report()[1]) == (3, True)


@pytest.mark.parametrize("names", [[f"w{number}" for number in range(201)], ["é" * 33]])
def test_more_than_a_report_holds_stands_for_all(report, names):
    for name in names:
        options().get(name)
    assert (report(), bounded(names, False)) == ((set(), True), OptionsAsked(is_all=True))


@pytest.mark.parametrize(
    ("top", "asked", "is_unread", "warning"),
    [
        ("", [], True, "never asked"),
        ("depth = options().get('max_depth')", ["max_depth"], True, "never asked"),
        ("RARE = lambda: options().get('depth')", [], False, "never asked"),
        ("GIVEN = os.environ['ELEVATORS_OPTIONS']", [], False, "none of the files"),
        ("DEPTH = Settings(os.environ['ELEVATORS_OPTIONS']).depth", ["style"], False, ""),
        ("GIVEN = options().get('dep' + 'th')", ["depth"], False, ""),
    ],
)
def test_an_option_is_unread_only_if_the_report_and_the_files_both_lack_it(top, asked, is_unread, warning, caplog):
    write_bot(Path(), "other", top=top)
    given, said = GivenOptions(*find_bots(["other.py:depth=3"])), OptionsAsked(frozenset(asked))
    given.warn(said, 2)
    assert (bool(given.unread(said)), "Warning" in caplog.text) == (is_unread, bool(warning))
    assert warning in caplog.text


def test_a_name_that_only_a_copy_asked_for_is_looked_for_in_the_files(caplog):
    given = GivenOptions(*find_bots(["mine.py:dpeth=3,style=bold"]))
    given.warn(said := OptionsAsked(frozenset({"dpeth", "style"}), is_all=True), 2)
    assert (given.unread(said), "mentions the option 'dpeth'. " in caplog.text) == (set(), True)


def test_the_names_that_a_bot_reports_stay_text():
    given = GivenOptions(*find_bots(["mine.py:dpeth=3"]))
    words = given.in_words(["dpeth"], OptionsAsked(frozenset(f"\x1b[2J\n{number}" for number in range(99))), 2)
    assert (words.isprintable(), "and 79 more" in words) == (True, True)


def test_a_duel_stops_at_a_misspelt_option_and_its_folder_can_be_used_again():
    done = elevators("duel", "mine.py:dpeth=3,style=bold", "random", *QUICK, "--out", "kept", expect=2)
    assert done.stdout == ""
    assert re.search(r"In \d+ games, .* option 'dpeth'. .* 'depth', 'style'. Did you mean 'depth'\?", done.stderr)
    write_bot(Path(), "late", "if view.round == 2: options().get(f'w{view.round}')")
    assert "Warning" not in elevators("duel", "late.py:w2=1", "random", "--games", 2, *QUICK, "--out", "kept").stderr


def test_an_option_that_might_be_read_later_is_named_at_once_and_beside_the_result():
    write_bot(Path(), "wary", "if view.round == 3: options().get('depth')")
    done = elevators("duel", "wary.py:depth=3", "random", "--games", 6, *QUICK)
    first, last = re.findall(r"Warning: In (\d+) games, \S+ never asked for the option 'depth'", done.stderr)
    assert (int(first), int(last), "over 6 games" in done.stdout) == (2, 6, True)


def test_tune_stops_at_one_misspelt_name_among_good_ones():
    done = elevators("tune", "mine.py", "depth=1..4", "stlye=bold,calm", *QUICK, expect=2)
    assert ("option 'stlye'. " in done.stderr, "Did you mean 'style'?" in done.stderr, done.stdout) == (True, True, "")


def test_a_match_a_tournament_and_a_snapshots_own_options_get_a_warning():
    warning = re.compile(r"Warning: In \d+ games?, \S+ never asked for the option 'dpeth'")
    assert warning.search(elevators("match", "mine.py:dpeth=3", "random").stderr)
    bots = [{"name": "mine", "path": str(Path("mine.py").resolve()), "options": {"dpeth": 3}}, *samples("random")]
    assert len(warning.findall(elevators("run", write_tournament(Path("cup"), bots), "--workers", 1).stderr)) == 1
    assert "mentions the option 'dpeth'" in elevators("snapshot", "mine.py:dpeth=3", "v1").stderr
    assert warning.search(elevators("duel", "random", "v1", "--games", 2, *QUICK).stderr)


def test_a_lines_bot_is_told_of_the_same_moves():
    write_lines_bot(Path(), "lines", top="DEPTH = json.loads(os.environ['ELEVATORS_OPTIONS']).get('depth')")
    done = elevators("duel", "lines:dpeth=3", "lines", "--games", 4, *QUICK)
    assert "none of the files of lines:dpeth=3 mentions the option 'dpeth'" in done.stderr
    assert "made exactly the same moves in every game, so dpeth changed nothing" in done.stdout


def test_the_same_moves_take_every_shared_deal_and_no_forfeit():
    def deal(number, *moves, faults=()):
        return Deal(number, tuple(SimpleNamespace(moves=each, faults=faults) for each in moves))

    assert same_moves([deal(0, "a", "a"), deal(1, "b", "b")])
    assert same_moves([deal(0, "a", "b"), deal(1, "c", "d")], [deal(0, "a", "b")])
    assert not same_moves([deal(0, "a", "a"), deal(1, "b", "c")])
    assert not same_moves([deal(0, "a", "b")], [deal(0, "a", "c")])
    assert not same_moves([deal(0, "a", "a", faults=("error",))])
    assert not same_moves([deal(0, "a", "a")], [deal(1, "a", "a")])


def test_tune_recommends_no_value_that_changed_no_move():
    write_bot(Path(), "salted", SALTED, "SALT, UNUSED = options().get('salt', 0), options().get('unused')")
    sizes = ("--trials", 3, "--games", 2, "--confirm", 4, "--seed", 1)
    tune = ("tune", "salted.py", "salt=1..9", "unused=1..9", *sizes, "--out", "kept")
    result = result_of(*tune)
    assert (list(result["options"]), result["idle_options"], result_of(*tune)) == (["salt"], ["unused"], result)
    done = measure("tune", "salted.py", "unused=1..9", *sizes)
    assert ("nothing to recommend" in done.stdout, "unused=" in done.stdout) == (True, False)


def test_tune_keeps_a_winning_value_that_is_the_bots_default():
    play = "moves = view.rng.choices(view.legal_moves, k=4)\n"
    play += "return max(moves, key=lambda move: SIGN * view.preview(move).scores[view.seat])"
    write_bot(Path(), "signed", play, "SIGN = options().get('sign', 1)")
    result = result_of("tune", "signed.py", "sign=1,-1", "--trials", 4, "--games", 4, "--confirm", 2, "--seed", 1)
    assert ({trial["options"]["sign"] for trial in result["trials"]}, result["options"]) == ({1, -1}, {"sign": 1})
