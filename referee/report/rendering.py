"""Templates, styles and scripts. Templates escape every value, so names and notes stay text."""

import base64
import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from referee.util.text import count, milliseconds, one_line

_HERE = Path(__file__).parent
_TABLE_STYLES = ("base.css", "cards.css", "board.css", "legend.css", "result.css", "controls.css", "narrow.css")
_TABLE_SCRIPTS = ("timeline.js", "cards.js", "board.js", "legend.js", "result.js", "caption.js")
_TABLE = ("drawings.svg", "viewer.html", *_TABLE_SCRIPTS)
_BUNDLES = {
    "site.css": ("base.css", "site.css", "standings.css"),
    "viewer.css": (*_TABLE_STYLES, "projector.css", "review.css"),
    "viewer.js": (*_TABLE, "playback.html", "chart.js", "projector.js", "review.js", "player.js"),
    "play.css": (*_TABLE_STYLES, "play.css"),
    "play.js": (*_TABLE, "prompt.html", "choosing.js", "play.js"),
    "rules.css": ("cards.css", "rules.css"),
    "heat.js": ("heat.js",),
}
BUNDLES = tuple(_BUNDLES)


@cache
def bundle(name: str) -> Markup:
    """A style sheet or a script, joined from its parts, because a browser will not import modules from file://."""
    text = "\n".join(_asset(part) for part in _BUNDLES[name] if part.endswith((".css", ".js")))
    if markup := {Path(part).stem: _asset(part) for part in _BUNDLES[name] if part.endswith((".html", ".svg"))}:
        # In the script, the markup is stored once for all the games of a site.
        text = f"const MARKUP = {script_json(markup)};\n{text}"
    return Markup(f'(() => {{\n"use strict";\n{text}}})();\n' if name.endswith(".js") else text)


@cache
def bundle_hash(name: str) -> str:
    """How a content security policy names a bundle that is written into its page."""
    return f"sha256-{base64.b64encode(hashlib.sha256(bundle(name).encode()).digest()).decode()}"


def _asset(name: str) -> str:
    return (_HERE / "assets" / name).read_text(encoding="utf-8")


def script_json(value: Any) -> Markup:
    """Write JSON for a script element.

    With no `<` in it, JSON cannot end its script element or open a comment there.
    """
    return Markup(json.dumps(value, separators=(",", ":"), allow_nan=False).replace("<", "\\u003c"))


def chance(value: float) -> str:
    """Format a chance, never as a certainty."""
    return ">99.9%" if value > 0.999 else f"{value:.1%}" if value > 0.95 else f"{value:.0%}"


def figure(value: float | None, form: str, missing: str = "–") -> str:
    return missing if value is None else format(value, form).replace("-", "−")


@cache
def templates(overriding: Path | None = None) -> Environment:
    """The report's templates, with those of another folder in the place of any that have the same name."""
    environment = Environment(
        loader=FileSystemLoader([*filter(None, [overriding]), _HERE / "templates"]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        chance=chance, ms=milliseconds, figure=figure, counted=count, line=one_line, script_json=script_json
    )
    # `style` names that attribute. The live site's security policy forbids it, so there a script applies another.
    environment.globals.update(
        bundle=bundle, bundle_hash=bundle_hash, style="style", drawings=Markup(_asset("drawings.svg"))
    )
    return environment


def render(template: str, **values: Any) -> str:
    return templates().get_template(template).render(values)
