"""A game as text, for the environments' `render`."""

from elevators.state import State

RENDER_MODES = ["ansi", "human"]


def checked_render_mode(mode: str | None) -> str | None:
    if mode not in (None, *RENDER_MODES):
        raise ValueError(f"render_mode is one of {RENDER_MODES} or None, not {mode!r}")
    return mode


def render(state: State, mode: str | None) -> str | None:
    text = f"final scores: {' '.join(map(str, state.scores))}" if state.is_over else str(state.view())
    if mode != "human":
        return text
    print(text, end="\n\n")
    return None
