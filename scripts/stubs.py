"""Generate the Python stubs from proto/. With --check, fail if the committed ones differ."""

import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Each protocol file, with the source root and the package that its stubs go to.
TARGETS = {"arena.proto": ("sdk/python", "elevators/_proto"), "submissions.proto": (".", "referee/server/_proto")}


def generate(proto: str, package: str) -> dict[Path, bytes]:
    with tempfile.TemporaryDirectory() as scratch:
        options = [f"-I{package}=proto", *(f"--{kind}_out={scratch}" for kind in ("python", "pyi", "grpc_python"))]
        subprocess.run([sys.executable, "-m", "grpc_tools.protoc", *options, f"proto/{proto}"], cwd=ROOT, check=True)
        return {path.relative_to(scratch): path.read_bytes() for path in Path(scratch).rglob("*.py*")}


def main() -> None:
    for proto, (source_root, package) in TARGETS.items():
        for name, content in generate(proto, package).items():
            path = ROOT / source_root / name
            if "--check" not in sys.argv:
                path.write_bytes(content)
            elif not path.exists() or path.read_bytes() != content:
                sys.exit(f"{path.relative_to(ROOT)} does not match proto/{proto}. Run `make stubs`.")


if __name__ == "__main__":
    main()
