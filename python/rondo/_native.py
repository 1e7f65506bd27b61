"""Calls the C library, whose functions are declared in python/binding/binding.h. They run without the GIL."""

import ctypes
import itertools
import json
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

Options = Sequence[tuple[str, str]]


class Error(ValueError):
    """Rondo cannot do what was asked, as with a rank that the trace lacks."""


class TraceError(Error):
    """The file is no trace, or is damaged."""


class Slice(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("size", ctypes.c_size_t))


class Column(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char_p),
        ("type", ctypes.c_char_p),
        ("values", Slice),
        ("present", Slice),
        ("text", Slice),
        ("words", Slice),
    )


_Message = ctypes.c_char * 1024


def _load() -> ctypes.CDLL:
    try:
        library = ctypes.CDLL(str(Path(__file__).with_name("_binding.abi3.so")))
    except OSError as error:
        raise ImportError(f"rondo must be installed with pip, and needs zstd, Jansson and libdw: {error}") from None
    pointer, text, size = ctypes.c_void_p, ctypes.c_char_p, ctypes.c_size_t
    for name, result, *parameters in [
        ("rondo_open", pointer, text, pointer),
        ("rondo_open_memory", pointer, text, size, pointer),
        ("rondo_warning", ctypes.c_bool, pointer, text, pointer),
        ("rondo_close", None, pointer),
        ("binding_ask", pointer, pointer, text, pointer, pointer),
        ("binding_ask_of_several", pointer, pointer, text, pointer, pointer),
        ("binding_limit_mode", ctypes.c_int, text, ctypes.c_uint, pointer),
        ("binding_free", None, pointer),
        ("binding_open_events", pointer, pointer, pointer, pointer),
        ("binding_next_events", ctypes.c_int64, pointer, size, pointer),
        ("binding_close_events", None, pointer),
    ]:
        function = getattr(library, str(name))
        function.restype, function.argtypes = result, parameters
    return library


_library = _load()


def _text_of(message: "ctypes.Array[ctypes.c_char]") -> str:
    return message.value.decode(errors="backslashreplace")


def _failure(message: "ctypes.Array[ctypes.c_char]") -> Error:
    """Returns the exception for a message. Damage in a stream shows only when it is read, so any query can meet it."""
    text = _text_of(message).removeprefix("--")
    return TraceError(text) if "damaged" in text else Error(text)


def _as_list(options: Sequence[Sequence[str | Path]]) -> "ctypes.Array[ctypes.c_char_p]":
    words = [os.fsencode(word) for option in options for word in option]
    if any(b"\0" in word for word in words):
        raise Error("an argument holds a zero byte")
    return (ctypes.c_char_p * (len(words) + 1))(*words)


def limit_mode(path: Path, wanted: int, traces: Sequence[Path]) -> None:
    """Sets a mode to `wanted`, less the bits that the traces do not allow."""
    if error := _library.binding_limit_mode(os.fsencode(path), wanted, _as_list([traces])):
        raise OSError(error, os.strerror(error), str(path))


def _take_answer(answer: int | None, message: "ctypes.Array[ctypes.c_char]") -> Any:
    if not answer:
        raise _failure(message)
    try:
        return json.loads(ctypes.string_at(answer))
    finally:
        _library.binding_free(answer)


def ask_of_several(paths: Sequence[Path], question: str, options: Options = ()) -> Any:
    """The paths are traces, or directories of them."""
    message = _Message()
    answer = _library.binding_ask_of_several(_as_list([paths]), question.encode(), _as_list(options), message)
    if not answer and question == "traces":
        raise TraceError(_text_of(message))
    return _take_answer(answer, message)


class Handle:
    """An open trace. It holds no file open, and threads may share it."""

    def __init__(self, source: Path | bytes) -> None:
        message = _Message()
        if isinstance(source, bytes):
            self._pointer = _library.rondo_open_memory(source, len(source), message)
        else:
            self._pointer = _library.rondo_open(os.fsencode(source), message)
        if not self._pointer:
            raise TraceError(_text_of(message))

    def __del__(self, close: Any = _library.rondo_close) -> None:
        if getattr(self, "_pointer", None):
            close(self._pointer)

    def warning(self, path: Path) -> str | None:
        message = _Message()
        return _text_of(message) if _library.rondo_warning(self._pointer, os.fsencode(path), message) else None

    def ask(self, question: str, options: Options = ()) -> Any:
        message = _Message()
        answer = _library.binding_ask(self._pointer, question.encode(), _as_list(options), message)
        return _take_answer(answer, message)

    def read_events(self, options: Options, most: int) -> Iterator[tuple[int, list[Column]]]:
        """Yields each batch's row count and columns, which are valid until the next batch. The last may be empty."""
        message, words = _Message(), _as_list(options)
        reader = _library.binding_open_events(self._pointer, words, message)
        if not reader:
            raise _failure(message)

        def fill() -> tuple[int, list[Column]]:
            first = ctypes.POINTER(Column)()
            rows = _library.binding_next_events(reader, most, ctypes.byref(first))
            if rows < 0:
                raise _failure(message)
            return rows, list(itertools.takewhile(lambda column: column.name, (first[i] for i in itertools.count())))

        try:
            batch = fill()
            with ThreadPoolExecutor(1) as helper:
                while batch[0] == most:
                    following = helper.submit(fill)
                    yield batch
                    batch = following.result()
            yield batch
        finally:
            _library.binding_close_events(reader)
