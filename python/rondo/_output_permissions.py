"""Writes output files so that they are no more readable than the traces that they are made from."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from ._native import limit_mode


class Permissions:
    """Gives files no more access than some traces allow. A trace that no longer exists allows only the owner."""

    def __init__(self, traces: Iterable[Path]) -> None:
        self._traces = list(traces)

    def make_directory(self, directory: Path) -> None:
        """Makes a directory with a limited mode. An existing directory keeps its mode."""
        if directory.is_dir():
            return
        directory.mkdir(0o700, parents=True)
        # Reading the umask would change it for all threads, so the mode of a new directory stands in for it.
        with tempfile.TemporaryDirectory(prefix=".rondo.", dir=directory) as work:
            (probe := Path(work, "probe")).mkdir()
            wanted = probe.stat().st_mode & 0o777
        limit_mode(directory, wanted, self._traces)

    def _publish(self, file: Path, target: Path) -> None:
        limit_mode(file, (target if target.exists() else file).stat().st_mode & 0o777, self._traces)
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
