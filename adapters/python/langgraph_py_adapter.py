"""LangGraph for Python: a graph of three nodes, the second of which calls `interrupt`."""

from contextlib import ExitStack
from typing import Any, cast

from rmc_adapter import Adapter, Result, described, done, inspected, parked, refused, requires, serve

with requires("Install LangGraph with `pip install langgraph langgraph-checkpoint-sqlite`."):
    from langchain_core.runnables import RunnableConfig
    from langgraph.checkpoint.base import BaseCheckpointSaver
    from langgraph.errors import EmptyInputError
    from langgraph.graph import START, StateGraph
    from langgraph.types import Command, Durability, interrupt
    from pydantic import BaseModel, ValidationError

DOCS = "https://docs.langchain.com/oss/python/langgraph"
SETTINGS = {
    "durability": ["sync", "async", "exit"],
    "fork": ["resume", "replay", "update-state"],
    "saver": ["langgraph", "journal"],
}
FORK_NOTE = (
    "A fork is Command(resume=...) sent to the pause's checkpoint. LangGraph's guide to time travel uses two calls "
    "instead: try --set fork=replay or --set fork=update-state."
)
UNVALIDATED_OUTPUT = {
    "probes": ["invalid-state"],
    "findings": ["invalid-stored"],
    "says": "A Pydantic state is validated on input to the first node, and not on a node's output.",
    "url": f"{DOCS}/use-graph-api#use-pydantic-models-for-graph-state",
}
NEW_INPUT = {
    "probes": ["crash-resend-input"],
    "findings": ["repeated:quote", "reentered:quote"],
    "says": "Plain input on an existing thread starts again from __start__. The call that recovers is invoke(None).",
    "url": f"{DOCS}/graph-api#input-to-invoke-or-stream",
}
REPLAY = {
    "probes": ["stray-resume"],
    "case": "addressed",
    "findings": ["repeated:pay", "repeated:notify"],
    "says": "A call that names an earlier checkpoint runs the nodes after it again.",
    "url": f"{DOCS}/checkpointers#replay",
}


def lost_writes(durability: str) -> list[dict[str, Any]]:
    """What the documentation says that a crash can lose in each mode."""
    says = {
        "async": "Checkpoints are written while the next step runs, so a crash can lose one.",
        "exit": "Nothing is stored until the graph exits, so a crash loses the steps since it was invoked.",
    }.get(durability)
    repeats = [f"{kind}:{step}" for kind in ("repeated", "reentered") for step in ("quote", "pay")]
    citation = {
        "probes": ["crash-after-record", "crash-sweep"],
        "findings": [*repeats, "asked-again"],
        "says": says,
        "url": f"{DOCS}/durable-execution#durability-modes",
    }
    return [citation] if says else []


class Order(BaseModel):
    item: str
    amount: int = 0
    answer: str | None = None


class LangGraph(Adapter):
    def setting(self, name: str) -> str:
        return self.harness.settings.get(name, SETTINGS[name][0])

    @property
    def store(self) -> str:
        if self.setting("saver") == "journal":
            return "journal"
        return "postgres" if self.harness.postgres else "sqlite"

    def describe(self) -> Result:
        own_store = self.store == "journal"
        saver_class(self.store)  # Says how to install it, if it is missing.
        savers = [] if own_store else [f"langgraph-checkpoint-{self.store}"]
        return described(
            "LangGraph (Python)",
            ["langgraph", "langgraph-checkpoint", *savers, "langchain-core"],
            store=self.store,
            storage="adapter" if own_store else "framework",
            settings=SETTINGS,
            durability=self.setting("durability"),
            documented=[UNVALIDATED_OUTPUT, NEW_INPUT, REPLAY, *lost_writes(self.setting("durability"))],
            notes=[FORK_NOTE] if self.setting("fork") == "resume" else [],
        )

    def open(self, cleanup: ExitStack) -> None:
        harness = self.harness
        location = harness.postgres if self.store == "postgres" else str(harness.dir / f"checkpoints.{self.store}")
        self.saver: BaseCheckpointSaver[Any] = cleanup.enter_context(saver_class(self.store).from_conn_string(location))
        if hasattr(self.saver, "setup"):
            self.saver.setup()

        def quote(state: Order) -> dict[str, Any]:
            harness.point("quote:enter")
            harness.effect("quote")
            return {"amount": harness.amount}

        def pay(state: Order) -> dict[str, Any]:
            harness.point("pay:enter")
            answer = interrupt("Pay?")
            harness.point("pay:answered")
            harness.effect("pay", answer)
            return {"answer": answer}

        def notify(state: Order) -> None:
            harness.point("notify:enter")
            harness.effect("notify", state.answer)

        builder = StateGraph(Order).add_sequence([quote, pay, notify]).add_edge(START, "quote")
        self.graph = builder.compile(checkpointer=self.saver)

    def start(self) -> Result:
        return self.invoke(Order(item="book"), self.config())

    def resume(self, answer: str, address: str | None) -> Result:
        return self.invoke(Command(resume=answer), self.config(address))

    def recover(self, branch: str | None) -> Result:
        return self.invoke(None, self.config())

    def fork(self, answer: str, address: str, branch: str) -> Result:
        if self.setting("fork") == "resume":
            return self.resume(answer, address)
        pause = self.config(address)
        if self.setting("fork") == "update-state":
            pause = self.graph.update_state(pause, {})
        # Both ways run the waiting node again, so that it asks for a new answer.
        asked = self.invoke(None, pause)
        return self.resume(answer, None) if asked["status"] == "parked" else asked

    def inspect(self) -> Result:
        amounts = []
        for saved in self.saver.list(self.config()):
            writes = [(channel, value) for _task, channel, value in saved.pending_writes or []]
            stored = [*saved.checkpoint["channel_values"].items(), *writes]
            amounts += [value for channel, value in stored if channel == "amount"]
        return inspected(amounts)

    def config(self, checkpoint_id: str | None = None) -> RunnableConfig:
        address = {"checkpoint_ns": "", "checkpoint_id": checkpoint_id} if checkpoint_id else {}
        return {"configurable": {"thread_id": self.harness.run, **address}}

    def invoke(self, given: Order | Command[Any] | None, config: RunnableConfig) -> Result:
        try:
            output = self.graph.invoke(given, config, durability=cast(Durability, self.setting("durability")))
        except EmptyInputError as error:
            return refused(error, "missing")
        except ValidationError as error:
            return refused(error)
        if "__interrupt__" not in output:
            return done()
        return parked(self.graph.get_state(self.config()).config["configurable"]["checkpoint_id"])


def saver_class(store: str) -> Any:
    """Each saver is a package of its own, so only the one in use is imported."""
    if store == "journal":
        from langgraph_journal import JournalSaver

        return JournalSaver
    with requires(f"Install it with `pip install langgraph-checkpoint-{store}`, or pass `--set saver=journal`."):
        if store == "postgres":
            from langgraph.checkpoint.postgres import PostgresSaver

            return PostgresSaver
        from langgraph.checkpoint.sqlite import SqliteSaver

        return SqliteSaver


if __name__ == "__main__":
    serve(LangGraph)
