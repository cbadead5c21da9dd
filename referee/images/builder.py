"""Make each pinned bot into a program that a sandbox can start."""

import hashlib
import json
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from elevators.launch import SDK_MODULES
from referee.handin.commands import add_left_out, on_the_python_image, require_a_container_start
from referee.handin.entry_point import start_folder
from referee.handin.snapshot_file import is_a_snapshot
from referee.handin.source import Source
from referee.handin.start_files import mend_scripts, refuse_stale_programs
from referee.images.base_image import BOT_FOLDER, REQUIREMENTS_FOLDER, BaseImage, ensure_base_image
from referee.images.builds import build_dockerfile
from referee.images.compiling import Compiler
from referee.images.interpreters import require_interpreter, require_interpreter_in_image
from referee.images.layers import commit_layer
from referee.images.loaded_images import find_image, require_image, restore_image
from referee.images.pinning import PinnedBot, naming_bot
from referee.images.platforms import runnable_image
from referee.model.languages import BUILT_IN, Language
from referee.model.programs import OwnPaths, Program, SandboxSpec
from referee.model.settings import Limits, SandboxKind
from referee.packages.fallbacks import optional_imports, refuse_fallbacks
from referee.packages.requirements import read_requirements
from referee.packages.wheel_target import WheelTarget
from referee.packages.wheels import install_requirements, requirement_warnings
from referee.sandbox.engine import Engine
from referee.sandbox.orphans import remove_orphans
from referee.sandbox.probe import check_engine
from referee.sandbox.run_directory import RunDirectory
from referee.util.errors import BadInput
from referee.util.news import say

REPOSITORY = "elevators-bot"
PROTOCOL_LABEL = "elevators.protocol"
MANY_GAMES_LABEL = "elevators.many_games"


class BotBuilder:
    """Makes programs for one kind of sandbox. Those for processes last until it is closed."""

    def __init__(
        self,
        kind: SandboxKind,
        limits: Limits,
        wheels_mb: int | None = None,
        runtime: str = "",
        languages: Sequence[Language] = BUILT_IN,
        raise_if_cancelled: Callable[[], None] = lambda: None,
    ) -> None:
        self._wheels_mb = wheels_mb
        self._engine = Engine() if kind == "docker" else None
        remove_orphans(self._engine)
        self._run_dir = RunDirectory()
        self._compiler = Compiler(self._run_dir, languages, raise_if_cancelled)
        self.new_images = self._compiler.new_images  # the tags that it has built, of any kind
        self.sandbox_spec = SandboxSpec(kind)
        if self._engine:
            try:
                self._base: BaseImage = ensure_base_image(self._engine)
                self.sandbox_spec = check_engine(self._engine, self._run_dir, self._base.id, limits, runtime)
            except BaseException:
                self.close()
                raise

    def program(self, bot: PinnedBot, record: Path | None = None) -> Program:
        """`record` is the file that says which toolchain a bot in a language keeps to, once it has been built."""
        with naming_bot(bot.spec):
            return self.make(bot, record, REPOSITORY)

    def make(self, bot: PinnedBot, record: Path | None, repository: str) -> Program:
        """As `program`, with any image in this repository, and with complaints that keep their kind and name no bot."""
        source, name = bot.source, bot.spec.name
        own = OwnPaths(source.own_folder, source.entry, source.own_entry) if source else OwnPaths()
        program = Program(*bot.version, options=bot.spec.options, own_paths=own)
        if source and source.language and (self._engine or not source.settings.command):
            return self._compiled(program, source, record, repository)
        if source and not bot.spec.submitted and (self._engine or not source.settings.build):
            refuse_stale_programs(source, in_image=bool(self._engine))
        if self._engine:
            target = self._base.wheel_target
            if on_our_image := source if source and not source.has_dockerfile else None:
                self._refuse_fallbacks(bot, on_our_image, target)  # first, as an image would be kept
            image = self._image(self._engine, bot, repository)
            config = (self._engine.image(image) or {}).get("Config") or {}
            if not bot.spec.submitted:
                require_interpreter_in_image(self._engine, image, config, self._run_dir.labels)
            warnings = self._warnings(on_our_image, target) if on_our_image else ()
            return _as_labelled(replace(program, image=image, warnings=warnings), config.get("Labels") or {})
        if source is None or bot.needs_docker:
            raise BadInput(
                "an image or a Dockerfile cannot run as a plain process. Use --sandbox docker, "
                "or give it a bot.yaml with a `command`."
            )
        self._refuse_fallbacks(bot, source, None)
        folder, wheels, settings = self._copy(source), self._wheels(name, source, None), source.settings
        program = replace(program, folder=folder, wheels=wheels, warnings=self._warnings(source, None))
        program = _as_labelled(program, labels_of(source))
        if settings.command:
            add_left_out(source, folder)
            require_interpreter(folder, settings.command)
            return replace(program, command=settings.command)
        return replace(program, arguments=_arguments(source))

    def _compiled(self, program: Program, source: Source, record: Path | None, repository: str) -> Program:
        program = _as_labelled(program, labels := labels_of(source))
        if self._engine:
            image, built = self._compiler.image(
                self._engine, self.sandbox_spec, program.name, source, labels, record, repository
            )
            return replace(program, image=image, toolchain=built.in_words)
        folder, command, built = self._compiler.process(program.name, source, record)
        return replace(program, folder=folder, command=command, toolchain=built.in_words)

    def _image(self, engine: Engine, bot: PinnedBot, repository: str) -> str:
        source, name = bot.source, bot.spec.name
        if source is None:
            if bot.spec.submitted and find_image(engine, bot.content_hash) is None:
                say(f"Restoring the image of {name}.")
                restore_image(Path(bot.spec.where), bot.content_hash)
            return runnable_image(engine, require_image(engine, bot.image or bot.content_hash))
        recipe = json.dumps([self._base.id, source.content_hash, source.executables])
        tag = f"{repository}:{hashlib.sha256(recipe.encode()).hexdigest()[:24]}"
        if engine.image_id(tag):
            return runnable_image(engine, tag)
        require_a_container_start(source)
        say(f"Building an image for {name}.")
        self.new_images.append(tag)
        folder = self._copy(source)
        labels = labels_of(source)
        try:
            if source.has_dockerfile:
                return runnable_image(engine, build_dockerfile(engine, tag, folder, labels))
            folders = {BOT_FOLDER: folder}
            if wheels := self._wheels(name, source, self._base.wheel_target):
                folders[REQUIREMENTS_FOLDER] = wheels
            command = on_the_python_image(source) or ["python3", *_arguments(source)]
            return commit_layer(engine, tag, self._base.id, folders, command=list(command), labels=labels)
        except BadInput as error:
            if source.has_dockerfile and source.settings.command:
                raise BadInput(f"{error}\nTo try it with no image, give `check` or `run` --sandbox process.") from None
            raise
        finally:
            shutil.rmtree(folder)

    def _wheels(self, name: str, source: Source, target: WheelTarget | None) -> Path | None:
        if source.language:
            return None
        requirements = read_requirements(source, target)
        if requirements.wanted:
            say(f"Preparing {', '.join(requirements.wanted)} for {name}.")
        folder = install_requirements(requirements, target, self._wheels_mb)
        for warning in requirement_warnings(requirements, target, self._wheels_mb):
            say(f"Warning for {name}: {warning}")
        return folder

    def _warnings(self, source: Source, target: WheelTarget | None) -> tuple[str, ...]:
        return requirement_warnings(read_requirements(source, target), target, self._wheels_mb)

    def _refuse_fallbacks(self, bot: PinnedBot, source: Source, target: WheelTarget | None) -> None:
        """A version that is entered or kept plays as it always has."""
        is_kept = bot.spec.submitted or is_a_snapshot(Path(bot.spec.where))
        if not is_kept and (imports := optional_imports(source, with_host_packages=not self._engine)):
            say(f"Looking in the packages of {bot.spec.name} for its optional imports.")
            folder = install_requirements(read_requirements(source, target), target, self._wheels_mb)
            refuse_fallbacks(imports, folder, self._warnings(source, target))

    def _copy(self, source: Source) -> Path:
        folder = self._run_dir.new_folder()
        source.copy_to(folder)
        mend_scripts(source, folder)
        return folder

    def close(self) -> None:
        self._run_dir.close()
        remove_orphans(self._engine)
        if self._engine:
            self._engine.close()

    def __enter__(self) -> "BotBuilder":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def labels_of(source: Source) -> dict[str, str]:
    """What a bot's image is labelled with, so that it needs no bot.yaml."""
    labels = {PROTOCOL_LABEL: "lines"} if source.settings.protocol == "lines" else {}
    if source.settings.many_games is not None:
        labels[MANY_GAMES_LABEL] = str(source.settings.many_games).lower()
    return labels


def _as_labelled(program: Program, labels: Mapping[str, str]) -> Program:
    """The program with what it speaks, and whether it takes many games at once, which by default only gRPC does."""
    speaks_lines = str(labels.get(PROTOCOL_LABEL)).strip().lower() == "lines"
    given = str(labels.get(MANY_GAMES_LABEL, not speaks_lines))
    if (many_games := given.strip().lower()) not in ("true", "false"):
        raise BadInput(
            f"its image's label {MANY_GAMES_LABEL} must be true or false, not {given[:80]!r}. "
            "Correct that LABEL in its Dockerfile, and build it again."
        )
    return replace(program, speaks_lines=speaks_lines, many_games=many_games == "true")


def _arguments(source: Source) -> tuple[str, ...]:
    """Python's arguments to start a bot in its folder."""
    hides_a_module = any(f"{name}.py" in source.files or f"{name}/__init__.py" in source.files for name in SDK_MODULES)
    imports = source.scripts["bot.py"].first_imports if "bot.py" in source.scripts else ()
    if source.entry == "bot.py" and not hides_a_module and not any(module.startswith(".") for module in imports):
        return ("bot.py",)
    return "-P", "-m", "elevators.launch", source.entry, start_folder(source.files, source.entry)
