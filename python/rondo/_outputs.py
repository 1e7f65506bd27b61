"""Writes files that nobody may read who cannot read the traces they are made from."""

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
    """What some traces allow now. One that is gone allows nothing."""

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
        """With an access control list, or with two groups, the same bits do not stand for the same people."""
        status, has_list = path.stat(), _has_access_list(path)
        for group, bits in self._rights:
            allowed = bits if group == status.st_gid and not has_list else (bits & bits >> 3) * 0o11
            # Whoever may read may also enter a directory.
            wanted &= 0o700 | allowed | (allowed & 0o044) >> 2
        path.chmod(wanted | status.st_mode & stat.S_ISGID)

    def make_directory(self, directory: Path) -> None:
        """One that is there already keeps its mode."""
        if directory.is_dir():
            return
        directory.mkdir(0o700, parents=True)
        # Reading the umask means changing it for all threads, so a new directory shows what it is.
        with tempfile.TemporaryDirectory(prefix=".rondo.", dir=directory) as work:
            (probe := Path(work, "probe")).mkdir()
            wanted = probe.stat().st_mode & 0o777
        self.limit(directory, wanted)

    def _publish(self, file: Path, target: Path) -> None:
        self.limit(file, (target if target.exists() else file).stat().st_mode & 0o777)
        file.replace(target)

    @contextmanager
    def staging(self, directory: Path) -> Iterator[Path]:
        """A private directory to write files in. They move to this one once all are whole."""
        with tempfile.TemporaryDirectory(prefix=".rondo.", dir=directory) as work:
            yield Path(work)
            for file in list(Path(work).iterdir()):
                self._publish(file, directory / file.name)

    @contextmanager
    def replacing(self, path: Path) -> Iterator[Path]:
        """Where to write one file. A device is written as it is, and a link stays one."""
        if path.exists() and not path.is_file():
            yield path
            return
        target = path.resolve()
        with self.staging(target.parent) as work:
            # A writer may take its format from the name, or add a suffix to it.
            yield (file := work / path.name)
            if file.exists():
                file.rename(work / target.name)
