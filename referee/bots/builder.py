"""Make each pinned bot into a program that a sandbox can start."""

import hashlib
import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from referee.bots.base_image import BOT_FOLDER, REQUIREMENTS_FOLDER, BaseImage, ensure_base_image
from referee.bots.builds import add_layer, build_dockerfile
from referee.bots.pinning import PinnedBot, naming_bot, runnable_image
from referee.bots.requirements import read_requirements, unpacked_wheels
from referee.bots.source import Source
from referee.model.programs import Program, SandboxSpec
from referee.model.settings import Limits, SandboxKind
from referee.sandbox.engine import Engine
from referee.sandbox.orphans import remove_orphans
from referee.sandbox.probe import check_engine
from referee.sandbox.run_directory import RunDirectory
from referee.util.errors import BadInput


class BotBuilder:
    """Makes programs for one kind of sandbox. Those for processes last until it is closed."""

    def __init__(self, kind: SandboxKind, limits: Limits, say: Callable[[str], None]) -> None:
        self._say = say
        self._engine = Engine() if kind == "docker" else None
        remove_orphans(self._engine)
        self._run_dir = RunDirectory()
        self.sandbox_spec = SandboxSpec(kind)
        if self._engine:
            try:
                self._base: BaseImage = ensure_base_image(self._engine, say)
                self.sandbox_spec = check_engine(self._engine, self._run_dir, self._base.id, limits)
            except BaseException:
                self.close()
                raise

    def program(self, bot: PinnedBot) -> Program:
        with naming_bot(bot.spec):
            if self._engine:
                return Program(bot.spec.name, bot.content_hash, image=self._image(self._engine, bot))
            if bot.source is None or bot.needs_docker:
                raise BadInput("an image or a Dockerfile cannot run as a plain process. Use --sandbox docker.")
            folder = self._copy(bot.source)
            requirements = read_requirements(bot.source)
            wheels = self._wheels(bot, requirements, ()) if requirements else None
            return Program(bot.spec.name, bot.content_hash, folder=folder, wheels=wheels)

    def _image(self, engine: Engine, bot: PinnedBot) -> str:
        source = bot.source
        if source is None:
            if bot.spec.submitted and engine.image_id(bot.content_hash) is None:
                self._say(f"Restoring the image of {bot.spec.name}.")
                with open(bot.spec.where, "rb") as archive:
                    engine.load_images(archive)
            return engine.require_image(bot.content_hash)
        tag = "elevators-bot:" + hashlib.sha256((self._base.id + source.content_hash).encode()).hexdigest()[:24]
        if image := engine.image_id(tag):
            return image
        self._say(f"Building an image for {bot.spec.name}.")
        folder = self._copy(source)
        try:
            if source.has_dockerfile:
                return runnable_image(engine, build_dockerfile(engine, tag, folder))
            folders = {BOT_FOLDER: folder}
            if requirements := read_requirements(source):
                folders[REQUIREMENTS_FOLDER] = self._wheels(bot, requirements, self._base.wheel_target)
            return add_layer(engine, tag, self._base.id, folders)
        finally:
            shutil.rmtree(folder)

    def _wheels(self, bot: PinnedBot, requirements: Sequence[str], target: Sequence[str]) -> Path:
        self._say(f"Preparing {', '.join(requirements)} for {bot.spec.name}.")
        return unpacked_wheels(requirements, target)

    def _copy(self, source: Source) -> Path:
        folder = self._run_dir.new_folder()
        source.copy_to(folder)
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
