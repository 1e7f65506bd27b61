from pathlib import Path

from spack.package import depends_on, requires, variant, version
from spack_repo.builtin.build_systems.autotools import AutotoolsPackage


class Rondo(AutotoolsPackage):  # type: ignore[misc]  # Spack is not there when the linters run
    """Records the I/O and MPI calls of a parallel job in one small file, explains where its time went, and replays it
    without the program."""

    # `make dist` leaves the tarball at the top of the source tree.
    url = (Path(__file__).resolve().parent / "../../../../../rondo-0.1.0.tar.gz").resolve().as_uri()

    version("0.1.0")

    variant("libdw", default=True, description="Show source lines")
    variant("otf2", default=False, description="Export to OTF2")
    variant("zlib", default=True, description="Export Darshan logs")
    variant("graphviz", default=False, description="Draw graphs")

    requires("platform=linux", msg="Rondo needs Linux and glibc")

    depends_on("c", type="build")
    # The compiler's C++ runtime demangles names.
    depends_on("cxx", type="build")
    depends_on("mpi")
    depends_on("zstd@1.4:")
    depends_on("jansson@2.13:")
    depends_on("xxhash")
    depends_on("elfutils", when="+libdw")
    depends_on("otf2", when="+otf2")
    depends_on("zlib-api", when="+zlib")
    depends_on("graphviz", when="+graphviz", type="run")
    depends_on("cunit", type="test")

    def configure_args(self) -> list[str]:
        mpi = self.spec["mpi"]
        compilers = [f"MPICC={mpi.mpicc}", f"MPICXX={mpi.mpicxx}", f"MPIFORT={mpi.mpifc}"]
        return compilers + [flag for name in ("libdw", "otf2", "zlib") for flag in self.with_or_without(name)]
