"""The journal: one SQLite file that holds a run's design, its data, every reply and every trial."""

import sqlite3
import struct
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec

from mcq_robust.core.design import Cell, Design
from mcq_robust.core.errors import InputError, Stopped
from mcq_robust.core.types import Outcome, Reply, Trial, Variant
from mcq_robust.models.base import Job

FILE = "run.sqlite"
_APPLICATION = 0x4D435152  # "MCQR"

# Format N is the result of the first N scripts. A released script never changes: a new format appends one.
MIGRATIONS = (
    """
    CREATE TABLE designs (id INTEGER PRIMARY KEY, body TEXT NOT NULL);
    CREATE TABLE snapshots (key TEXT PRIMARY KEY, body TEXT NOT NULL);
    CREATE TABLE models (id INTEGER PRIMARY KEY, fingerprint TEXT NOT NULL UNIQUE);
    CREATE TABLE cells (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, model INTEGER NOT NULL);
    CREATE TABLE replies (
        key BLOB NOT NULL UNIQUE, model INTEGER NOT NULL, text TEXT NOT NULL, stop TEXT NOT NULL,
        detail TEXT NOT NULL, reasoning TEXT NOT NULL, input_tokens INTEGER, output_tokens INTEGER,
        served TEXT NOT NULL, batched INTEGER NOT NULL, prompt_words INTEGER NOT NULL, prompt_bytes INTEGER NOT NULL
    );
    CREATE TABLE trials (
        cell INTEGER NOT NULL, number INTEGER NOT NULL, item INTEGER NOT NULL, gold INTEGER NOT NULL,
        options BLOB NOT NULL, labels BLOB NOT NULL, variant TEXT, outcome TEXT, is_final INTEGER NOT NULL,
        UNIQUE (cell, number)
    );
    CREATE TABLE jobs (token TEXT PRIMARY KEY, model INTEGER NOT NULL, body TEXT NOT NULL, is_open INTEGER NOT NULL);
    """,
)
FORMAT = len(MIGRATIONS)


class Record(NamedTuple):
    """A trial and what came of it. It has no outcome when its variant was not fit to be asked."""

    trial: Trial
    outcome: Outcome | None
    variant: Variant | None = None


class PromptSize(NamedTuple):
    words: int
    bytes: int

    @staticmethod
    def of(prompt: str) -> "PromptSize":
        encoded = prompt.encode()
        return PromptSize(len(encoded.split()), len(encoded))


def _pack(numbers: Sequence[int]) -> bytes:
    """Little-endian, after one byte that gives their width."""
    width = 2 if max(numbers, default=0) < 2**16 else 4
    return struct.pack(f"<B{len(numbers)}{'H' if width == 2 else 'I'}", width, *numbers) if numbers else b""


def _unpack(blob: bytes) -> tuple[int, ...]:
    return struct.unpack_from(f"<{len(blob) // blob[0]}{'H' if blob[0] == 2 else 'I'}", blob, 1) if blob else ()


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


class Journal:
    """A writer holds the file's lock until it closes, so a second process is refused."""

    def __init__(self, folder: Path | None, *, write: bool = False) -> None:
        """With no folder, the journal is empty and lives in memory."""
        self.folder, self._writes = folder, write or folder is None
        self._ids: dict[str, int] = {}
        with self._faults():
            if folder and write:
                folder.mkdir(parents=True, exist_ok=True)
            elif folder and not (folder / FILE).is_file():
                raise InputError(f"{folder} is not a run folder: it has no {FILE}.")
            self._db = sqlite3.connect(folder / FILE if folder else ":memory:", timeout=0.5, check_same_thread=False)
            try:
                self._prepare()
            except BaseException:
                self._db.close()
                raise

    def _prepare(self) -> None:
        if self._writes:
            self._db.execute("PRAGMA locking_mode = EXCLUSIVE")
        version, application = (self._one(f"PRAGMA {name}") for name in ("user_version", "application_id"))
        if version > FORMAT:
            raise InputError(
                f"{self._name} has journal format {version}, newer than this version's {FORMAT}. Upgrade mcq-robust."
            )
        if application != _APPLICATION and self._one("SELECT count(*) FROM sqlite_master"):
            raise InputError(f"{self._name} is a database of some other program. Use another --out.")
        if self._writes:
            # A commit in WAL mode outlives a killed process without waiting for the disk.
            self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; BEGIN EXCLUSIVE; COMMIT;")
        for number, script in enumerate(MIGRATIONS[version:], version + 1):
            self._db.executescript(
                f"BEGIN; {script} PRAGMA user_version = {number}; PRAGMA application_id = {_APPLICATION}; COMMIT;"
            )

    @property
    def _name(self) -> str:
        return str(self.folder / FILE) if self.folder else FILE

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, OSError) as error:
            raise self._explained(error) from None

    def _explained(self, error: Exception) -> Exception:
        code = getattr(error, "sqlite_errorname", "")
        if code.startswith(("SQLITE_BUSY", "SQLITE_LOCKED")):
            return InputError(f"{self._name} is in use by another process. Wait for it to end, or use another --out.")
        if code.startswith(("SQLITE_FULL", "SQLITE_IOERR")) or "No space" in str(error):
            return Stopped(f"{self._name} cannot be written ({error}). Free some disk space.")
        if code.startswith(("SQLITE_NOTADB", "SQLITE_CORRUPT")):
            return InputError(f"{self._name} is damaged, or is not a journal ({error}). Use another --out.")
        return InputError(f"{self._name} cannot be opened ({error}). Check the path and its permissions.")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._writes:
            # Back to one plain file, which opens from a read-only folder too. After a fault the log is replayed later.
            with suppress(sqlite3.Error):
                self._db.commit()
                self._db.execute("PRAGMA journal_mode = DELETE")
        self._db.close()

    def _read(self, query: str, *values: object) -> sqlite3.Cursor:
        try:
            return self._db.execute(query, values)
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from None

    def _one(self, query: str, *values: object) -> Any:
        row = self._read(query, *values).fetchone()
        return row and row[0]

    def _write(self, statement: str, *values: object, commit: bool = True) -> None:
        try:
            self._db.execute(statement, values)
            if commit:
                self._db.commit()
        except sqlite3.DatabaseError as error:
            raise self._explained(error) from None

    def _model(self, fingerprint: str) -> int:
        if fingerprint not in self._ids:
            self._write("INSERT OR IGNORE INTO models (fingerprint) VALUES (?)", fingerprint)
            self._ids[fingerprint] = self._one("SELECT id FROM models WHERE fingerprint = ?", fingerprint)
        return self._ids[fingerprint]

    def _cell(self, cell: Cell) -> int | None:
        if cell.id not in self._ids and (found := self._one("SELECT id FROM cells WHERE key = ?", cell.id)):
            self._ids[cell.id] = found
        return self._ids.get(cell.id)

    def design(self) -> Design | None:
        """The design last given."""
        body = self._one("SELECT body FROM designs ORDER BY id DESC")
        try:
            return msgspec.json.decode(body, type=Design) if body else None
        except msgspec.DecodeError as error:
            raise InputError(f"{self._name} was written by a later version ({error}). Upgrade mcq-robust.") from None

    def save_design(self, design: Design, snapshots: dict[str, str]) -> None:
        for key, body in snapshots.items():
            self.save_snapshot(key, body)
        for cell in design.cells:
            model = self._model(design.responder(cell.model).fingerprint)
            self._write("INSERT OR IGNORE INTO cells (key, model) VALUES (?, ?)", cell.id, model)
        if design != self.design():
            self._write("INSERT INTO designs (body) VALUES (?)", _json(design))

    def snapshot(self, key: str) -> str | None:
        body: str | None = self._one("SELECT body FROM snapshots WHERE key = ?", key)
        return body

    def save_snapshot(self, key: str, body: str) -> None:
        self._write("INSERT OR IGNORE INTO snapshots VALUES (?, ?)", key, body)

    def reply(self, call: str) -> Reply | None:
        found = self.reply_and_size(call)
        return found and found[0]

    def reply_and_size(self, call: str) -> tuple[Reply, PromptSize] | None:
        row = self._read("SELECT * FROM replies WHERE key = ?", bytes.fromhex(call)).fetchone()
        if row is None:
            return None
        _, _, text, stop, detail, reasoning, inputs, outputs, served, batched, *size = row
        return Reply(text, stop, detail, reasoning, inputs, outputs, served, bool(batched), call), PromptSize(*size)

    def save_reply(self, fingerprint: str, reply: Reply, size: PromptSize) -> None:
        self._write(
            "INSERT OR IGNORE INTO replies VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(
                bytes.fromhex(reply.call),
                self._model(fingerprint),
                reply.text,
                reply.stop,
                reply.detail,
                reply.reasoning,
            ),
            *(reply.input_tokens, reply.output_tokens, reply.served, reply.batched, *size),
        )

    def mean_output(self, fingerprint: str) -> float | None:
        query = "SELECT avg(output_tokens) FROM replies JOIN models ON model = id WHERE fingerprint = ?"
        mean: float | None = self._one(query, fingerprint)
        return mean

    def set_aside(self, fingerprint: str, calls: Iterable[str]) -> None:
        """Makes the model's final errors, and these calls, be sent again. Their replies stay, under another key."""
        model, rename = self._model(fingerprint), "UPDATE replies SET key = CAST(key || rowid AS BLOB) WHERE"
        self._write(f"{rename} model = ? AND length(key) = 16 AND stop IN ('error', 'too_long')", model, commit=False)
        for call in calls:
            self._write(f"{rename} key = ?", bytes.fromhex(call), commit=False)
        # The trials are worked out again from the replies that remain, at no cost.
        self._write("DELETE FROM trials WHERE cell IN (SELECT id FROM cells WHERE model = ?)", model)

    def save_record(self, cell: Cell, record: Record) -> None:
        """Committed with the next reply: a trial that is lost costs nothing, as its replies are all here."""
        trial, outcome, variant = record
        self._write(
            "INSERT OR REPLACE INTO trials VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            *(self._cell(cell), trial.number, trial.item, trial.gold, _pack(trial.options), _pack(trial.labels)),
            *(variant and _json(variant), outcome and _json(outcome), not outcome or outcome.status != "failed"),
            commit=False,
        )

    def commit(self) -> None:
        with self._faults():
            self._db.commit()

    def finality(self, cell: Cell) -> dict[int, bool]:
        """For each stored trial, whether it is done; one that met a passing fault is not."""
        return dict(
            self._read(
                "SELECT number, is_final FROM trials WHERE cell = ? AND number < ?", self._cell(cell), cell.trials
            )
        )

    def records(self, cell: Cell, first: int = 0, end: int | None = None) -> Iterator[Record]:
        query = "SELECT * FROM trials WHERE cell = ? AND number >= ? AND number < ? ORDER BY number"
        for row in self._read(query, self._cell(cell), first, cell.trials if end is None else end):
            _, number, item, gold, options, labels, variant, outcome, _ = row
            yield Record(
                Trial(number, item, _unpack(options), _unpack(labels), gold),
                msgspec.json.decode(outcome, type=Outcome) if outcome else None,
                msgspec.json.decode(variant, type=Variant) if variant else None,
            )

    def record(self, cell: Cell, number: int) -> Record:
        return next(self.records(cell, number, number + 1))

    def jobs(self, fingerprint: str, *, is_open: bool) -> list[Job]:
        query = "SELECT body FROM jobs JOIN models ON model = id WHERE fingerprint = ? AND is_open = ?"
        return [msgspec.json.decode(body, type=Job) for (body,) in self._read(query, fingerprint, is_open)]

    def save_job(self, fingerprint: str, job: Job, *, is_open: bool = True) -> None:
        self._write(
            "INSERT OR REPLACE INTO jobs VALUES (?, ?, ?, ?)", job.token, self._model(fingerprint), _json(job), is_open
        )
