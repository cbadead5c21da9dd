"""Wheels of our own making, and the settings that lead pip to them."""

import zipfile


def package_files(name, version="1.0", needs=(), files=()):
    """A package's files by their paths. Each of `files` fails when it is imported."""
    about = f"{name.replace('-', '_')}-{version}.dist-info"
    metadata = [f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}", *(f"Requires-Dist: {n}" for n in needs)]
    contents = dict.fromkeys(files, f"raise SystemExit('a file of {name} was imported')")
    contents[f"{about}/METADATA"] = "\n".join(metadata) + "\n"
    contents[f"{about}/WHEEL"] = "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
    return {**contents, f"{about}/RECORD": "".join(f"{path},,\n" for path in contents)}


def write_wheel(folder, name, version="1.0", needs=(), files=()):
    with zipfile.ZipFile(folder / f"{name.replace('-', '_')}-{version}-py3-none-any.whl", "w") as wheel:
        for path, text in package_files(name, version, needs, files).items():
            wheel.writestr(path, text)


def pip_settings(folder):
    return {"PIP_FIND_LINKS": str(folder), "XDG_CACHE_HOME": str(folder / "cache")}
