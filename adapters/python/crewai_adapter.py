"""CrewAI: a Flow that pauses with `@human_feedback`, and recovers from a checkpoint or with `@persist`."""

import json
import os
import sqlite3
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Any, cast

from rmc_adapter import Adapter, Harness, Result, described, done, inspected, parked, refused, requires, serve

# CrewAI reads these on import. Switching telemetry off stops neither its check for updates nor its tracing of a
# "first run", which only CREWAI_TESTING does. It also reads and writes its account files in the user's home, so it
# gets a home in the case's temporary folder.
HOME = os.path.join(tempfile.gettempdir(), "home")
os.environ.update(
    ANONYMIZED_TELEMETRY="false",
    CREWAI_DISABLE_TELEMETRY="true",
    CREWAI_DISABLE_VERSION_CHECK="true",
    CREWAI_TESTING="true",
    CREWAI_TRACING_ENABLED="false",
    HOME=HOME,
    OTEL_SDK_DISABLED="true",
    REDIS_URL="",  # Or it would take its locks on the user's own Redis.
    XDG_DATA_HOME=HOME,
)

with requires("Install CrewAI with `pip install crewai`."):
    from crewai.events.event_bus import crewai_event_bus
    from crewai.flow import (
        Flow,
        HumanFeedbackPending,
        HumanFeedbackResult,
        PendingFeedbackContext,
        human_feedback,
        listen,
        start,
    )
    from crewai.flow.persistence import SQLiteFlowPersistence, persist
    from crewai.flow.persistence.factory import set_flow_persistence_factory
    from crewai.memory.storage.factory import set_memory_storage_factory
    from crewai.state import CheckpointConfig, SqliteProvider
    from pydantic import BaseModel

SETTINGS = {"recovery": ["checkpoint", "persist"]}
CHECKPOINT_NOTES = [
    "Recovery is kickoff(from_checkpoint=...) with the newest checkpoint. It skips the methods that the checkpoint "
    "lists as finished, but a flow resumed by from_pending no longer lists those from before its pause.",
    "CrewAI writes checkpoints in the background. The adapter makes the flow wait for each one.",
]
PERSIST_NOTES = [
    "Recovery is kickoff(inputs={'id': ...}). It restores the state and runs the flow from its first method."
]

# A checkpoint holds these paths, so they are relative to the store's folder, which the harness may copy.
FLOWS = "flows.db"
CHECKPOINTS = "checkpoints.db"


class Order(BaseModel):
    id: str = ""
    amount: int = 0
    answer: str | None = None


class AnswerLostError(Exception):
    """CrewAI ran the listener of a feedback step without its feedback."""


class AnswerLater:
    """A feedback provider that pauses the flow."""

    def request_feedback(self, context: PendingFeedbackContext, flow: Flow[Any]) -> str:
        raise HumanFeedbackPending(context=context)


def wait_for_checkpoints() -> None:
    """Makes a flow stand still while its checkpoint is written.

    CrewAI serialises the live flow on another thread. Left alone, a point is no fixed state of the store, and now and
    then the flow's next event breaks the serialiser ("dictionary changed size during iteration") and ends the run.
    """
    emit = crewai_event_bus.emit

    def emit_and_wait(source: Any, event: Any) -> Any:
        future = emit(source, event)
        if event.type == "method_execution_finished":
            crewai_event_bus.flush()
        return future

    vars(crewai_event_bus)["emit"] = emit_and_wait


def flow_class(harness: Harness) -> type[Flow[Order]]:
    class Purchase(Flow[Order]):
        @start()
        def quote(self) -> None:
            harness.point("quote:enter")
            harness.effect("quote")
            self.state.amount = harness.amount

        @listen(quote)
        @human_feedback(message="Pay?", provider=AnswerLater())
        def confirm(self) -> None:
            harness.point("pay:enter")

        @listen(confirm)
        def pay(self, reply: HumanFeedbackResult | None) -> None:
            if reply is None:
                raise AnswerLostError("The restored flow ran pay with None in place of the feedback.")
            harness.point("pay:answered")
            harness.effect("pay", reply.feedback)
            self.state.answer = reply.feedback

        @listen(pay)
        def notify(self) -> None:
            harness.point("notify:enter")
            harness.effect("notify", self.state.answer)

    return Purchase


class CrewAI(Adapter):
    @property
    def uses_checkpoints(self) -> bool:
        return self.harness.settings.get("recovery") != "persist"

    def describe(self) -> Result:
        if self.uses_checkpoints and sqlite3.sqlite_version_info < (3, 45):
            # CrewAI would log each failed write and go on, which would look like a lost checkpoint.
            raise RuntimeError(f"CrewAI's checkpoints need SQLite 3.45, and this Python has {sqlite3.sqlite_version}.")
        return described(
            "CrewAI",
            ["crewai", "crewai-core", "pydantic"],
            store="sqlite",
            storage="framework",
            settings=SETTINGS,
            unsupported={} if self.uses_checkpoints else {"fork": "@persist forks only from a flow's newest state."},
            notes=CHECKPOINT_NOTES if self.uses_checkpoints else PERSIST_NOTES,
        )

    def open(self, cleanup: ExitStack) -> None:
        os.chdir(self.harness.dir)
        self.persistence = SQLiteFlowPersistence(FLOWS)
        set_flow_persistence_factory(lambda: self.persistence)
        # Every flow would open a vector database for its agents' memory. This one has no agents.
        set_memory_storage_factory(lambda _spec: cast(Any, object()))
        self.flow = flow_class(self.harness)
        if self.uses_checkpoints:
            wait_for_checkpoints()
        else:
            self.flow = cast(type[Flow[Order]], persist()(self.flow))
        if self.harness.request["op"] == "resume":
            # Racers collide only if all call from_pending before one calls resume. Reading ahead of the point `ready`
            # picks that order, which chance could miss. The read claims nothing.
            self.pending = self.load_pending(self.harness.run)

    def start(self) -> Result:
        flow = self.flow(checkpoint=self.checkpointing())
        return outcome(flow.kickoff(inputs={"id": self.harness.run}))

    def resume(self, answer: str, address: str | None) -> Result:
        # Feedback goes to a flow, and cannot be aimed at one of its pauses.
        return deliver(self.pending, answer)

    def recover(self, branch: str | None) -> Result:
        if self.persistence.load_pending_feedback(self.harness.run):
            return parked(newest_checkpoint())
        if not self.uses_checkpoints:
            return self.start()
        newest = newest_checkpoint()
        if newest is None:
            return refused("The run has no checkpoint.", "missing")
        try:
            return outcome(self.flow().kickoff(from_checkpoint=checkpoint_config(newest)))
        except AnswerLostError as error:
            return refused(str(error))

    def fork(self, answer: str, address: str, branch: str) -> Result:
        flow = self.flow.fork(checkpoint_config(address), branch)
        asked = outcome(flow.kickoff())
        return deliver(self.load_pending(flow.flow_id), answer) if asked["status"] == "parked" else asked

    def inspect(self) -> Result:
        states = [json.loads(text) for text in column(FLOWS, "select state_json from flow_states")]
        for text in column(CHECKPOINTS, "select json(data) from checkpoints"):
            states += [flow["checkpoint_state"] for flow in json.loads(text)["entities"]]
        return inspected(state["amount"] for state in states if "amount" in state)

    def load_pending(self, flow_id: str) -> Flow[Order] | ValueError:
        try:
            return self.flow.from_pending(flow_id, checkpoint=self.checkpointing())
        except ValueError as error:  # Nothing is pending, or the stored state is invalid.
            return error

    def checkpointing(self) -> CheckpointConfig | None:
        return checkpoint_config() if self.uses_checkpoints else None


def deliver(pending: Flow[Order] | ValueError, answer: str) -> Result:
    return refused(pending) if isinstance(pending, ValueError) else outcome(pending.resume(answer))


def outcome(returned: object) -> Result:
    return parked(newest_checkpoint()) if isinstance(returned, HumanFeedbackPending) else done()


def checkpoint_config(restore: str | None = None) -> CheckpointConfig:
    return CheckpointConfig(
        location=CHECKPOINTS,
        provider=SqliteProvider(),
        on_events=["method_execution_finished"],
        restore_from=restore and f"{CHECKPOINTS}#{restore}",
    )


def newest_checkpoint() -> str | None:
    return next(iter(column(CHECKPOINTS, "select id from checkpoints order by rowid desc limit 1")), None)


def column(database: str, query: str) -> list[str]:
    """CrewAI has no call that lists what it has stored."""
    if not Path(database).exists():
        return []
    with closing(sqlite3.connect(database, timeout=60)) as connection:
        return [value for (value,) in connection.execute(query)]


if __name__ == "__main__":
    serve(CrewAI)
