"""The entrant's side of proto/submissions.proto."""

import gzip
import hashlib
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TypeVar

import grpc

from referee.bots.archives import write_zip
from referee.bots.builder import BotBuilder
from referee.bots.commands import require_a_container_start
from referee.bots.pinning import PinnedBot
from referee.bots.requirements import read_requirements
from referee.bots.snapshot_file import refuse_kept_options
from referee.bots.source import Source
from referee.config.yaml_file import decode
from referee.model.settings import BotSpec, Limits
from referee.sandbox.engine import Engine
from referee.server._proto import submissions_pb2 as pb
from referee.server._proto import submissions_pb2_grpc as rpc
from referee.submissions.uploads import Tarball, Upload
from referee.util.addresses import parse_address
from referee.util.errors import BadInput, HostError

TOKEN_VARIABLE = "ELEVATORS_TOKEN"
_Reply = TypeVar("_Reply")
_CHUNK_BYTES = 256 << 10
_REFUSALS = {
    grpc.StatusCode.UNAUTHENTICATED,
    grpc.StatusCode.PERMISSION_DENIED,
    grpc.StatusCode.FAILED_PRECONDITION,
    grpc.StatusCode.INVALID_ARGUMENT,
}


def read_token(file: Path | None) -> str:
    try:
        token = (decode(file.read_bytes()) if file else os.environ.get(TOKEN_VARIABLE, "")).strip().strip("\"'")
    except (OSError, UnicodeError) as error:
        raise BadInput(f"Cannot read the token from {file}: {getattr(error, 'strerror', 'it is not text')}.") from None
    if not token:
        raise BadInput(f"A token is needed. Put the one from the organiser in {TOKEN_VARIABLE}, or give --token-file.")
    if not re.fullmatch(r"[!-~]{1,200}", token):
        raise BadInput("The token is wrong: it should be one word, alone, that starts with elv_.")
    return token


def pack(upload: Upload, name: str, scratch: Path, say: Callable[[str], None]) -> tuple[Path, "pb.Header.Kind"]:
    """Make the file to send. A Python bot travels as source. A Dockerfile is built here, and travels as an image."""
    if isinstance(upload, Tarball):
        return upload.path, pb.Header.IMAGE_TAR
    if isinstance(upload, Source):
        refuse_kept_options(upload)
        require_a_container_start(upload)
        say(f"The entry point is {upload.own_entry_point}.")
        for note in upload.notes:
            say(f"Warning: {note}")
    if not isinstance(upload, Source):
        image = upload.name
    elif upload.has_dockerfile:
        with BotBuilder("docker", Limits(), say) as builder:
            image = builder.program(PinnedBot(BotSpec(name, "path", ""), upload.content_hash, upload)).image
    else:
        read_requirements(upload)
        write_zip(upload, scratch / "bot.zip")
        return scratch / "bot.zip", pb.Header.SOURCE_ZIP
    with Engine(timeout=600) as engine, gzip.open(scratch / "image.tar.gz", "wb", compresslevel=1) as file:
        if (image_id := engine.image_id(image)) is None:
            raise BadInput(f"{image!r} is no file, folder or image that Docker has.")
        say("Packing the image.")
        file.writelines(engine.saved_images([image_id]))
    return scratch / "image.tar.gz", pb.Header.IMAGE_TAR


class Client:
    def __init__(self, to: str, token: str, authority: Path | None) -> None:
        self._address = address = parse_address(to)
        self._metadata = [("authorization", f"Bearer {token}")]
        options = [
            ("grpc.max_receive_message_length", 64 << 20),
            ("grpc.enable_http_proxy", int(not address.is_loopback)),
        ]
        if address.is_loopback and not address.tls and authority is None:
            self._channel = grpc.insecure_channel(str(address), options)
        else:
            credentials = grpc.ssl_channel_credentials(authority.read_bytes() if authority else None)
            self._channel = grpc.secure_channel(str(address), credentials, options)
        self._stub = rpc.SubmissionsStub(self._channel)

    def submit(self, name: str, path: Path, kind: "pb.Header.Kind", progress: Callable[[int], None]) -> pb.Verdict:
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").digest()

        def parts() -> Iterator[pb.Upload]:
            yield pb.Upload(header=pb.Header(name=name, kind=kind, size=path.stat().st_size, sha256=digest))
            with path.open("rb") as file:
                while chunk := file.read(_CHUNK_BYTES):
                    yield pb.Upload(chunk=chunk)
                    progress(file.tell())

        reply: pb.Verdict = self._call(self._stub.Submit, parts(), None)
        return reply

    def status(self) -> pb.StatusReply:
        reply: pb.StatusReply = self._call(self._stub.Status, pb.StatusRequest(), 60)
        return reply

    def fetch_game(self, game: str) -> str:
        reply: pb.GameReply = self._call(self._stub.FetchGame, pb.GameRequest(game=game), 60)
        return reply.seat_json

    def _call(self, method: Callable[..., _Reply], request: object, timeout: float | None) -> _Reply:
        try:
            return method(request, timeout=timeout, metadata=self._metadata)
        except grpc.RpcError as error:
            said = error.details() or ""
            if error.code() in _REFUSALS:
                raise BadInput(f"Refused. {said[:1].upper()}{said[1:]}") from None
            if "Try again" in said:
                raise HostError(said) from None
            if error.code() == grpc.StatusCode.RESOURCE_EXHAUSTED:
                raise HostError("The server is busy. Try again in a minute.") from None
            raise HostError(
                f"The call to {self._address} failed: {said}\nCheck the address, and --tls-ca if the server has a "
                "certificate of its own making. Then try again; `elevators status` shows what the server has."
            ) from None

    def close(self) -> None:
        self._channel.close()
