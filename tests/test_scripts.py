"""The scripts that keep the floors of the dependencies honest."""

import pytest

from scripts import stubs, versions


@pytest.mark.parametrize(
    ("name", "code", "complaint"),
    [
        ("a_pb2.py", "_guard.Validate(7, 35)\n", "Nothing in a_pb2.py matches"),
        ("a_pb2.pyi", "import runtime_version\n", "still has runtime_version"),
    ],
)
def test_generated_code_of_an_unknown_shape_is_refused(name, code, complaint):
    with pytest.raises(SystemExit, match=complaint):
        stubs.for_old_runtimes(name, code)


def test_every_dependency_has_one_floor_on_each_python():
    old, new = (dict(pin.split("==") for pin in versions.lowest_pins(python)) for python in ("3.11.0", "3.14.0"))
    assert {"grpcio", "protobuf", "distributed", "optuna", "pettingzoo"} <= new.keys()
    assert old.keys() - new.keys() == {"backports.zstd"}


def test_the_tests_for_other_versions_exist():
    for test in versions.TESTS:
        file, _, name = test.partition("::")
        assert f"def {name or 'test_'}" in (versions.ROOT / file).read_text("utf-8"), test
