"""pydantic-graph 1.x with its `FileStatePersistence`. Version 2 has no persistence."""

from __future__ import annotations

from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass

from rmc_adapter import Adapter, Harness, Result, described, done, inspected, parked, refused, requires, serve

with requires("Install pydantic-graph 1.x with `pip install 'pydantic-graph<2'`; version 2 has no persistence."):
    from pydantic import BaseModel, ValidationError
    from pydantic_graph import BaseNode, End, GraphRunContext
    from pydantic_graph.exceptions import GraphRuntimeError
    from pydantic_graph.graph import Graph, GraphRun
    from pydantic_graph.persistence import EndSnapshot, NodeSnapshot
    from pydantic_graph.persistence.file import FileStatePersistence


class Order(BaseModel):
    amount: int = 0
    answer: str | None = None


@dataclass
class Deps:
    """The answer comes as a dependency, so that the node which the store hands out is the one that runs."""

    harness: Harness
    answer: str | None = None


@dataclass
class Quote(BaseNode[Order, Deps, None]):
    async def run(self, ctx: GraphRunContext[Order, Deps]) -> Ask:
        await ctx.deps.harness.apoint("quote:enter")
        await ctx.deps.harness.aeffect("quote")
        ctx.state.amount = ctx.deps.harness.amount
        return Ask()


@dataclass
class Ask(BaseNode[Order, Deps, None]):
    async def run(self, ctx: GraphRunContext[Order, Deps]) -> Pay:
        await ctx.deps.harness.apoint("pay:enter")
        return Pay()


@dataclass
class Pay(BaseNode[Order, Deps, None]):
    async def run(self, ctx: GraphRunContext[Order, Deps]) -> Notify:
        await ctx.deps.harness.apoint("pay:answered")
        await ctx.deps.harness.aeffect("pay", ctx.deps.answer)
        ctx.state.answer = ctx.deps.answer
        return Notify()


@dataclass
class Notify(BaseNode[Order, Deps, None]):
    async def run(self, ctx: GraphRunContext[Order, Deps]) -> End[None]:
        await ctx.deps.harness.apoint("notify:enter")
        await ctx.deps.harness.aeffect("notify", ctx.state.answer)
        return End(None)


GRAPH = Graph[Order, Deps, None](nodes=[Quote, Ask, Pay, Notify], state_type=Order, run_end_type=type(None))
STEPS: dict[type, str] = {Quote: "quote", Pay: "pay", Notify: "notify"}


class PydanticGraph(Adapter):
    def describe(self) -> Result:
        return described(
            "pydantic-graph",
            ["pydantic-graph", "pydantic"],
            store="file",
            storage="framework",
            notes=[
                "A node is marked as running before it starts, and iter_from_persistence hands out only nodes that "
                "never started. So a run survives a kill between two nodes, and no kill inside one.",
            ],
        )

    async def start(self) -> Result:
        return await self.drive(GRAPH.iter(Quote(), state=Order(), deps=Deps(self.harness), persistence=self.file()))

    async def resume(self, answer: str, address: str | None) -> Result:
        # No call takes the id of a snapshot, so an answer cannot be aimed.
        return await self.drive(GRAPH.iter_from_persistence(self.file(), deps=Deps(self.harness, answer)))

    async def recover(self, branch: str | None) -> Result:
        # To load a node is to claim it, so a run that only waits must be left alone.
        match await self.file(branch).load_all():
            case []:
                return refused("The run has no snapshot.", "missing")
            case [*_, EndSnapshot()]:
                return done()
            case [*_, NodeSnapshot(node=Pay(), status="created") as pause]:
                return parked(pause.id)
        return await self.drive(GRAPH.iter_from_persistence(self.file(branch), deps=Deps(self.harness)))

    async def fork(self, answer: str, address: str, branch: str) -> Result:
        pause = next(snapshot for snapshot in await self.file().load_all() if snapshot.id == address)
        deps = Deps(self.harness, answer)
        return await self.drive(GRAPH.iter(Pay(), state=pause.state, deps=deps, persistence=self.file(branch)))

    async def inspect(self) -> Result:
        try:
            return inspected(snapshot.state.amount for snapshot in await self.file().load_all())
        except ValidationError as error:
            return refused(error)

    def file(self, branch: str | None = None) -> FileStatePersistence[Order, None]:
        persistence = FileStatePersistence[Order, None](self.harness.dir / f"{branch or self.harness.run}.json")
        persistence.set_graph_types(GRAPH)
        return persistence

    async def drive(self, opening: AbstractAsyncContextManager[GraphRun[Order, Deps, None]]) -> Result:
        """Runs node after node, until the end or until `Pay` is next and there is no answer."""
        try:
            async with opening as run:
                while not isinstance(node := run.next_node, End):
                    if isinstance(node, Pay) and run.deps.answer is None:
                        return parked(node.get_snapshot_id())
                    await run.next()
                    if step := STEPS.get(type(node)):
                        await self.harness.apoint(f"{step}:recorded")
        except (GraphRuntimeError, ValidationError) as error:
            return refused(error)
        except (TimeoutError, FileNotFoundError) as error:
            # The two ways to lose the store's lock file: it stays for a second, or it goes while being read.
            return refused(error, "busy")
        return done()


if __name__ == "__main__":
    serve(PydanticGraph)
