"""Files as students hand them in."""

import io
import json
import tarfile
import zipfile


def bot(mark=0, top="", end="run(Mine)\n"):
    play = f"return view.legal_moves[{mark} % len(view.legal_moves)]"
    return (
        f"from elevators import Bot, run\n{top}\nclass Mine(Bot):\n    def play(self, view):\n        {play}\n\n{end}"
    )


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(files, compression="gz"):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode=f"w:{compression}") as archive:
        for name, content in files.items():
            raw = content if isinstance(content, bytes) else content.encode()
            (entry := tarfile.TarInfo(name)).size = len(raw)
            archive.addfile(entry, io.BytesIO(raw))
    return data.getvalue()


def notebook(*sources):
    cells = [{"cell_type": "code", "source": source.splitlines(keepends=True)} for source in sources]
    return json.dumps({"nbformat": 4, "cells": [{"cell_type": "markdown", "source": "# Notes"}, *cells]})


def write_files(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder
