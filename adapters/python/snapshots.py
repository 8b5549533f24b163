"""Storage for frameworks that hand their caller a snapshot and keep nothing themselves."""

import json
import sqlite3
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import ExitStack, closing
from typing import Any, Literal

from rmc_adapter import Adapter, Result, done, inspected, parked, refused

Snapshot = Mapping[str, Any]
Status = Literal["running", "parked", "done"]

STORAGE_NOTE = (
    "The framework stores nothing. The adapter saves a snapshot after each step and restores the newest, with no "
    "lock and no check that the run still waits: an application must add both."
)


class UnreadableError(Exception):
    """The framework rejects a snapshot that it made."""


class SnapshotAdapter(Adapter, ABC):
    """Appends snapshots to a SQLite table. A pause's address is its row."""

    @abstractmethod
    async def advance(
        self, snapshot: Snapshot | None, *, send_input: bool = False, answer: str | None = None
    ) -> Result:
        """Restores `snapshot` if there is one, and runs to the next pause or the end, calling `save` on the way."""

    @abstractmethod
    async def amounts(self, snapshot: Snapshot) -> list[object]:
        """Has the framework read `snapshot`, and returns each `amount` in it, or raises `UnreadableError`."""

    def open(self, cleanup: ExitStack) -> None:
        path = self.harness.dir / "snapshots.sqlite"
        self._db = cleanup.enter_context(closing(sqlite3.connect(path, timeout=60, isolation_level=None)))
        self._db.execute("create table if not exists snapshots (branch text, status text, snapshot text)")
        self._branch = self.harness.request.get("branch")

    def save(self, status: Status, snapshot: Snapshot) -> Result:
        """Stores a snapshot, and returns the result to give if the run stops there."""
        row = self._db.execute("insert into snapshots values (?, ?, ?)", [self._branch, status, json.dumps(snapshot)])
        return parked(row.lastrowid) if status == "parked" else done()

    async def start(self) -> Result:
        newest = self._newest()
        return await self.advance(self._load(newest[0]) if newest else None, send_input=True)

    async def resume(self, answer: str, address: int | None) -> Result:
        newest = self._newest()
        if address is None and newest:
            address = newest[0]
        if address is None:
            return refused("The run has no snapshot.", "missing")
        return await self.advance(self._load(address), answer=answer)

    async def recover(self, branch: str | None) -> Result:
        match self._newest():
            case (row, "running"):
                return await self.advance(self._load(row))
            case (row, "parked"):
                return parked(row)
            case (_, "done"):
                return done()
        return refused("The run has no snapshot.", "missing")

    async def fork(self, answer: str, address: int, branch: str) -> Result:
        return await self.resume(answer, address)

    async def inspect(self) -> Result:
        amounts = []
        try:
            for (snapshot,) in self._db.execute("select snapshot from snapshots").fetchall():
                amounts += await self.amounts(json.loads(snapshot))
        except UnreadableError as error:
            return refused(str(error))
        return inspected(amounts)

    def _newest(self) -> tuple[int, Status] | None:
        query = "select rowid, status from snapshots where branch is ? order by rowid desc limit 1"
        newest: tuple[int, Status] | None = self._db.execute(query, [self._branch]).fetchone()
        return newest

    def _load(self, row: int) -> Snapshot:
        (text,) = self._db.execute("select snapshot from snapshots where rowid = ?", [row]).fetchone()
        snapshot: Snapshot = json.loads(text)
        return snapshot
