"""Pin each bot by its content, and make it into a program that a sandbox can start."""

import hashlib
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from referee import shipped
from referee.bots.base_image import BOT_FOLDER, REQUIREMENTS_FOLDER, BaseImage, ensure_base_image
from referee.bots.builds import add_layer, build_dockerfile
from referee.bots.requirements import read_requirements, unpacked_wheels
from referee.bots.source import Source, read_source
from referee.config.terms import BotSpec, Limits, SandboxChoice, SandboxKind
from referee.errors import BadInput, HostError
from referee.sandbox.box import Program, SandboxSpec
from referee.sandbox.engine import Engine
from referee.sandbox.probe import vet_engine
from referee.sandbox.yard import Yard, sweep
from referee.schedule.tables import Version


@dataclass(frozen=True)
class Entrant:
    spec: BotSpec
    content_hash: str  # for a bot given as an image, the image's id
    source: Source | None

    @property
    def version(self) -> Version:
        return Version(self.spec.name, self.content_hash)

    @property
    def needs_docker(self) -> bool:
        return self.source is None or "bot.py" not in self.source.files


@contextmanager
def blaming(spec: BotSpec) -> Iterator[None]:
    """Say which bot a complaint is about."""
    try:
        yield
    except BadInput as error:
        origin = f"{spec.origin}: the" if spec.origin else "The"
        raise BadInput(f"{origin} bot {spec.name!r}: {error}") from None


def choose_sandbox(choice: SandboxChoice, bots: Sequence[BotSpec], say: Callable[[str], None]) -> SandboxKind:
    """Nobody's code leaves the sandbox by accident: `auto` runs only the shipped samples as processes."""
    if submitted := [bot.name for bot in bots if bot.submitted]:
        if choice == "process":
            raise BadInput(
                f"The bot {submitted[0]!r} was submitted, so it plays only in a container. Use --sandbox docker."
            )
        Engine().close()
        return "docker"
    if choice == "process":
        return "process"
    try:
        Engine().close()
    except HostError as error:
        strangers = [bot.name for bot in bots if bot.kind != "sample"]
        if choice == "docker":
            raise HostError(f"{error} Start Docker, or use --sandbox process for bots that you trust.") from None
        if strangers:
            raise HostError(
                f"{error} The bot {strangers[0]!r} is not a shipped sample, so it does not run outside a container "
                "unless you say so. Start Docker, or use --sandbox process if you trust every bot."
            ) from None
        say("No Docker engine answers, so the sample bots play as plain processes, with no sandbox.")
        return "process"
    return "docker"


def identify(spec: BotSpec, leave_out: frozenset[Path] = frozenset()) -> Entrant:
    with blaming(spec):
        if spec.kind == "image" and spec.submitted:
            return Entrant(spec, spec.submitted, None)
        if spec.kind == "image":
            with Engine() as engine:
                return Entrant(spec, _runnable_image(engine, spec.where), None)
        source = read_source(
            shipped.sample_folder(spec.where) if spec.kind == "sample" else Path(spec.where), leave_out
        )
        if spec.submitted not in ("", source.content_hash):
            raise BadInput(f"its kept copy in {spec.where} was edited. Withdraw it, and submit it again.")
        if not source.has_dockerfile:
            read_requirements(source)
        return Entrant(spec, source.content_hash, source)


def _runnable_image(engine: Engine, name: str) -> str:
    details = engine.image(name)
    if details is None:
        raise BadInput(f"Docker has no image {name!r}. Build, pull or load it first.")
    require_platform(details["Os"], details["Architecture"], engine.architecture)
    return str(details["Id"])


def require_platform(system: object, architecture: object, wanted: str) -> None:
    if (system, architecture) != ("linux", wanted):
        built, needed = f"{system}/{architecture}"[:80], f"linux/{wanted}"
        raise BadInput(f"the image is for {built}, but this engine runs {needed}. Build it with --platform {needed}.")


class Workshop:
    """Makes programs for one kind of sandbox. Those for processes last until it is closed."""

    def __init__(self, kind: SandboxKind, limits: Limits, say: Callable[[str], None]) -> None:
        self._say = say
        self._engine = Engine() if kind == "docker" else None
        sweep(self._engine)
        self._yard = Yard()
        self.sandbox = SandboxSpec(kind)
        if self._engine:
            try:
                self._base: BaseImage = ensure_base_image(self._engine, say)
                self.sandbox = vet_engine(self._engine, self._yard, self._base.id, limits)
            except BaseException:
                self.close()
                raise

    def program(self, entrant: Entrant) -> Program:
        with blaming(entrant.spec):
            if self._engine:
                return Program(entrant.spec.name, entrant.content_hash, image=self._image(self._engine, entrant))
            if entrant.source is None or entrant.needs_docker:
                raise BadInput("an image or a Dockerfile cannot run as a plain process. Use --sandbox docker.")
            folder = self._copy(entrant.source)
            requirements = read_requirements(entrant.source)
            wheels = self._wheels(entrant, requirements, ()) if requirements else None
            return Program(entrant.spec.name, entrant.content_hash, folder=folder, wheels=wheels)

    def _image(self, engine: Engine, entrant: Entrant) -> str:
        source = entrant.source
        if source is None:
            if entrant.spec.submitted and engine.image_id(entrant.content_hash) is None:
                self._say(f"Restoring the image of {entrant.spec.name}.")
                with open(entrant.spec.where, "rb") as archive:
                    engine.load_images(archive)
            return engine.require_image(entrant.content_hash)
        tag = "elevators-bot:" + hashlib.sha256((self._base.id + source.content_hash).encode()).hexdigest()[:24]
        if image := engine.image_id(tag):
            return image
        self._say(f"Building an image for {entrant.spec.name}.")
        folder = self._copy(source)
        try:
            if source.has_dockerfile:
                return _runnable_image(engine, build_dockerfile(engine, tag, folder))
            folders = {BOT_FOLDER: folder}
            if requirements := read_requirements(source):
                folders[REQUIREMENTS_FOLDER] = self._wheels(entrant, requirements, self._base.wheel_target)
            return add_layer(engine, tag, self._base.id, folders)
        finally:
            shutil.rmtree(folder)

    def _wheels(self, entrant: Entrant, requirements: Sequence[str], target: Sequence[str]) -> Path:
        self._say(f"Preparing {', '.join(requirements)} for {entrant.spec.name}.")
        return unpacked_wheels(requirements, target)

    def _copy(self, source: Source) -> Path:
        folder = self._yard.new_folder()
        source.copy_to(folder)
        return folder

    def close(self) -> None:
        self._yard.close()
        sweep(self._engine)
        if self._engine:
            self._engine.close()

    def __enter__(self) -> "Workshop":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
