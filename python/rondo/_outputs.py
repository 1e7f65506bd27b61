"""Writes output files so that they are no more readable than the traces that they are made from."""

import os
import stat
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path


def _has_access_list(path: Path) -> bool:
    try:
        return bool(os.getxattr(path, "system.posix_acl_access"))
    except OSError:
        return False


class Permissions:
    """The access that some traces allow their group and others. A trace that no longer exists allows none."""

    def __init__(self, traces: Iterable[Path]) -> None:
        self._rights = set(map(self._rights_of, traces))

    @staticmethod
    def _rights_of(trace: Path) -> tuple[int, int]:
        try:
            status = trace.stat()
        except OSError:
            return -1, 0
        return status.st_gid, 0 if _has_access_list(trace) else status.st_mode & 0o066

    def limit(self, path: Path, wanted: int) -> None:
        """Sets the mode to `wanted`, less what the traces do not allow, as output_permissions.c does in C."""
        status, has_list = path.stat(), _has_access_list(path)
        for group, bits in self._rights:
            allowed = bits if group == status.st_gid and not has_list else (bits & bits >> 3) * 0o11
            # Whoever may read may also enter a directory.
            wanted &= 0o700 | allowed | (allowed & 0o044) >> 2
        path.chmod(wanted | status.st_mode & stat.S_ISGID)

    def make_directory(self, directory: Path) -> None:
        """Makes a directory with a limited mode. An existing directory keeps its mode."""
        if directory.is_dir():
            return
        directory.mkdir(0o700, parents=True)
        # Reading the umask would change it for all threads, so the mode of a new directory stands in for it.
        with tempfile.TemporaryDirectory(prefix=".rondo.", dir=directory) as work:
            (probe := Path(work, "probe")).mkdir()
            wanted = probe.stat().st_mode & 0o777
        self.limit(directory, wanted)

    def _publish(self, file: Path, target: Path) -> None:
        self.limit(file, (target if target.exists() else file).stat().st_mode & 0o777)
        file.replace(target)

    @contextmanager
    def staging(self, directory: Path) -> Iterator[Path]:
        """Yields a private directory to write files in. They move to `directory` once all are complete."""
        with tempfile.TemporaryDirectory(prefix=".rondo.", dir=directory) as work:
            yield Path(work)
            for file in list(Path(work).iterdir()):
                self._publish(file, directory / file.name)

    @contextmanager
    def replacing(self, path: Path) -> Iterator[Path]:
        """Yields the path at which to write a file. A device is written directly, and a symbolic link is followed."""
        if path.exists() and not path.is_file():
            yield path
            return
        target = path.resolve()
        with self.staging(target.parent) as work:
            # A writer may take its format from the name, or add a suffix to it.
            yield (file := work / path.name)
            if file.exists():
                file.rename(work / target.name)
