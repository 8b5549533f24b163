"""A LangGraph saver for installations that have neither the SQLite nor the Postgres one, such as conda-forge's."""

import pickle
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import CheckpointTuple
from langgraph.checkpoint.memory import InMemorySaver


class JournalSaver(InMemorySaver):
    """LangGraph's in-memory saver, shared between processes by a journal of its writes.

    A write only appends its arguments to the journal, and a read first applies the entries that it has not seen. So
    what a write means, and which of two writes wins, is still for LangGraph's code to decide.
    """

    def __init__(self, journal: sqlite3.Connection) -> None:
        super().__init__()
        journal.execute("create table if not exists journal (entry blob)")
        self._journal = journal
        self._applied = 0
        self._lock = threading.Lock()

    @classmethod
    @contextmanager
    def from_conn_string(cls, path: str) -> Iterator["JournalSaver"]:
        with closing(sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)) as journal:
            yield cls(journal)

    def put(self, config: RunnableConfig, *arguments: Any, **options: Any) -> RunnableConfig:
        self._append("put", config, arguments, options)
        return {"configurable": _place(config) | {"checkpoint_id": arguments[0]["id"]}}

    def put_writes(self, config: RunnableConfig, *arguments: Any, **options: Any) -> None:
        self._append("put_writes", config, arguments, options)

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        self._catch_up()
        return super().get_tuple(config)

    def list(self, config: RunnableConfig | None, **options: Any) -> Iterator[CheckpointTuple]:
        self._catch_up()
        return super().list(config, **options)

    def _append(self, method: str, config: RunnableConfig, arguments: tuple[Any, ...], options: dict[str, Any]) -> None:
        entry = pickle.dumps((method, {"configurable": _place(config)}, arguments, options))
        with self._lock:
            self._journal.execute("insert into journal values (?)", [entry])

    def _catch_up(self) -> None:
        with self._lock:
            unseen = "select rowid, entry from journal where rowid > ? order by rowid"
            for number, entry in self._journal.execute(unseen, [self._applied]).fetchall():
                method, config, arguments, options = pickle.loads(entry)
                getattr(super(), method)(config, *arguments, **options)
                self._applied = number


def _place(config: RunnableConfig) -> dict[str, Any]:
    """The part of a config that says where to write. The rest holds live objects, which cannot be stored."""
    return {key: config["configurable"].get(key) for key in ("thread_id", "checkpoint_ns", "checkpoint_id")}
