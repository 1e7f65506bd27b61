"""Builds the wheel for pip: the package, with Rondo's reader compiled into one library.

It needs a C compiler and the headers of zstd, xxHash and Jansson, and uses libdw and libstdc++ if they are there. It
needs neither MPI nor any Python package, so it works on a cluster without a network. CC, CFLAGS, CPPFLAGS and LDFLAGS
are honoured.
"""

import base64
import hashlib
import io
import os
import re
import shlex
import subprocess
import sysconfig
import tarfile
import tempfile
import tomllib
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
# A source archive has the C beside this file.
ROOT = HERE if (HERE / "src").is_dir() else HERE.parent
C_FOLDERS = ["compress", "format", "analyze", "counters", "diagnose", "binding"]
PAGE_FILES = ["src/report/page.css", "src/report/page.js"]
NEEDED = {"zstd.h": "libzstd-dev", "xxhash.h": "libxxhash-dev", "jansson.h": "libjansson-dev"}


def version() -> str:
    return str(re.findall(r"AC_INIT\(\[Rondo\], \[(.+?)\]", (ROOT / "configure.ac").read_text())[0])


def metadata() -> bytes:
    project = tomllib.loads((HERE / "pyproject.toml").read_text())["project"]
    lines = ["Metadata-Version: 2.1", f"Name: {project['name']}", f"Version: {version()}"]
    lines += [f"Summary: {project['description']}", f"Requires-Python: {project['requires-python']}"]
    lines += [f"Requires-Dist: {need}" for need in project["dependencies"]]
    for extra, needs in project["optional-dependencies"].items():
        lines += [f"Provides-Extra: {extra}", *(f'Requires-Dist: {need}; extra == "{extra}"' for need in needs)]
    return "".join(f"{line}\n" for line in lines).encode()


def words_of(variable: str, default: str = "") -> list[str]:
    return shlex.split(os.environ.get(variable, default))


def compile_library(work: Path) -> bytes:
    compiler = [*words_of("CC", "cc"), *words_of("CPPFLAGS"), *words_of("CFLAGS", "-O2")]

    def has_header(name: str) -> bool:
        test = subprocess.run([*compiler, "-E", "-"], input=f"#include <{name}>\n".encode(), capture_output=True)
        return test.returncode == 0

    def has_library(flag: str) -> bool:
        link = [*compiler, *words_of("LDFLAGS"), "-x", "c", "-", "-o", str(work / "probe"), flag]
        return subprocess.run(link, input=b"int main(void) { return 0; }", capture_output=True).returncode == 0

    def compile_one(source: Path) -> str:
        output = str(work / f"{source.parent.name}_{source.stem}.o")
        flags = ["-std=gnu11", "-D_GNU_SOURCE", "-Iinclude", "-Isrc", f"-I{work}", "-fPIC", "-fvisibility=hidden"]
        subprocess.run([*compiler, *flags, "-c", str(source), "-o", output], cwd=ROOT, check=True)
        return output

    missing = [package for header, package in NEEDED.items() if not has_header(header)]
    if missing:
        raise SystemExit(f"Building rondo needs a C compiler and these packages (Debian's names): {' '.join(missing)}")
    optional = {"HAVE_LIBDW": "-ldw"} if has_header("elfutils/libdwfl.h") else {}
    optional |= {"HAVE_DEMANGLER": "-lstdc++"} if has_library("-lstdc++") else {}
    (work / "config.h").write_text("".join(f"#define {name} 1\n" for name in optional))
    sources = [source for folder in C_FOLDERS for source in sorted((ROOT / "src" / folder).glob("*.c"))]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        objects = list(pool.map(compile_one, [*sources, ROOT / "src/crew/crew.c"]))
    libraries = ["-lzstd", "-ljansson", "-lm", *optional.values()]
    library = work / "library"
    link = ["-shared", "-Wl,-z,defs,-Bsymbolic", *words_of("LDFLAGS"), "-o", str(library), *objects, *libraries]
    subprocess.run([*compiler, *link], check=True)
    return library.read_bytes()


def package_files() -> list[Path]:
    return [*sorted((HERE / "rondo").rglob("*.py")), HERE / "rondo/py.typed"]


def record_of(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    tag = "py3-none-" + re.sub(r"[-.]", "_", sysconfig.get_platform())
    info = f"rondo-{version()}.dist-info"
    files = {str(path.relative_to(HERE)): path.read_bytes() for path in package_files()}
    files |= {f"rondo/fleet/{Path(name).name}": (ROOT / name).read_bytes() for name in PAGE_FILES}
    with tempfile.TemporaryDirectory() as work:
        files["rondo/librondo-binding.so"] = compile_library(Path(work))
    files[f"{info}/METADATA"] = metadata()
    files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nGenerator: rondo\nRoot-Is-Purelib: false\nTag: {tag}\n".encode()
    files[f"{info}/RECORD"] = ("".join(map(record_of, files, files.values())) + f"{info}/RECORD,,\n").encode()
    name = f"rondo-{version()}-{tag}.whl"
    with zipfile.ZipFile(Path(wheel_directory) / name, "w") as wheel:
        for path, content in files.items():
            entry = zipfile.ZipInfo(path)
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    stem = f"rondo-{version()}"
    with tarfile.open(Path(sdist_directory) / f"{stem}.tar.gz", "w:gz") as archive:
        for path in [*package_files(), HERE / "pyproject.toml", HERE / "backend.py"]:
            archive.add(path, f"{stem}/{path.relative_to(HERE)}")
        for name in ["src", "include", "configure.ac"]:
            archive.add(ROOT / name, f"{stem}/{name}")
        entry = tarfile.TarInfo(f"{stem}/PKG-INFO")
        entry.size = len(metadata())
        archive.addfile(entry, io.BytesIO(metadata()))
    return f"{stem}.tar.gz"
