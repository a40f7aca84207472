"""What a release has offered to users is still there, and takes what it took."""

import pytest

from public_interface import LIST, Promise, _call, broken, present, python_names, released


def test_every_released_name_command_and_launch_argument_still_works():
    promised = released()
    assert list(broken(promised, present(python_names(promised)))) == []
    launches = [name for name in promised if name.endswith(".launch.py")]
    assert launches
    assert all((LIST.parents[1] / "launch" / name).is_file() for name in launches)


@pytest.mark.parametrize(
    ("new", "said"),
    [
        (lambda a, b=0, d=0, *, c=0, e=0: 0, []),
        (lambda a=0, b=0, c=0: 0, []),
        (lambda a, b=0: 0, ["f: no longer takes c"]),
        (lambda a, b, *, c=0: 0, ["f: now needs b"]),
        (lambda a, *, b=0, c=0: 0, ["f: no longer takes a, b, in that order"]),
    ],
)
def test_which_changes_break_a_promise(new, said):
    before = {"f": _call(lambda a, b=0, *, c=0: 0)}
    assert list(broken(before, {"f": _call(new)})) == said
    assert list(broken(before, {"g": Promise()})) == ["f: gone"]
