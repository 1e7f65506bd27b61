"""Compiles Rondo's reader and analyses into the library that the package loads with ctypes.

The build needs neither configure nor MPI. src, include, configure.ac and wrappers.def in this directory are symbolic
links to the checkout's, because setuptools takes files only from below here. A source archive has copies of them.
"""

import re
import subprocess
import tempfile
from glob import glob
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError

FLAGS = ["-std=gnu11", "-D_GNU_SOURCE", "-Iinclude", "-Isrc", "-fvisibility=hidden"]
FOLDERS = ["binding", "src/base", "src/compress", "src/format", "src/model"]
FOLDERS += [f"src/analyze/{name}" for name in ("counters", "diagnose", "flow", "graph", "source", "stats", "times")]
# The macro in config.h for each optional library, and a header that comes with the library.
OPTIONAL = {"HAVE_LIBDW": ("dw", "elfutils/libdwfl.h"), "HAVE_DEMANGLER": ("stdc++", "stddef.h")}


def sources(*folders: str) -> list[str]:
    found = [path for folder in folders for path in sorted(glob(f"{folder}/**/*.c", recursive=True))]
    return [path for path in found if not path.endswith("_with_mpi.c")]


class BuildLibrary(build_ext):
    def has_library(self, work: Path, library: str, header: str) -> bool:
        (work / "probe.c").write_text(f"#include <{header}>\n")
        try:
            objects = self.compiler.compile([str(work / "probe.c")], str(work))
            self.compiler.link_shared_object(objects, str(work / f"{library}.so"), libraries=[library])
        except CCompilerError:
            return False
        return True

    def generate_tables(self, work: Path) -> None:
        """The reader includes a table that src/gen makes from wrappers.def."""
        files = [*sources("src/gen"), "src/format/descriptor.c"]
        objects = self.compiler.compile(files, str(work), include_dirs=[str(work)], extra_postargs=FLAGS)
        self.compiler.link_executable(objects, "generate", str(work))
        subprocess.run([work / "generate", "src/gen/kinds.def", "wrappers.def", work], check=True)

    def build_extension(self, ext: Extension) -> None:
        self.force = True  # setuptools does not notice a changed header
        with tempfile.TemporaryDirectory() as name:
            work = Path(name)
            found = {macro: needs[0] for macro, needs in OPTIONAL.items() if self.has_library(work, *needs)}
            (work / "config.h").write_text("".join(f"#define {macro} 1\n" for macro in found))
            self.generate_tables(work)
            ext.include_dirs.append(name)
            ext.libraries += found.values()
            super().build_extension(ext)


setup(
    version=re.findall(r"AC_INIT\(\[Rondo\], \[(.+?)\]", Path("configure.ac").read_text())[0],
    ext_modules=[
        Extension(
            "rondo._binding",
            sources(*FOLDERS),
            libraries=["zstd", "jansson", "m"],
            extra_compile_args=FLAGS,
            extra_link_args=["-Wl,-z,defs,-Bsymbolic"],
            py_limited_api=True,
        )
    ],
    cmdclass={"build_ext": BuildLibrary},
    # The library does not use Python's C interface, so one wheel serves every version of Python.
    options={"bdist_wheel": {"py_limited_api": "cp311"}},
)
