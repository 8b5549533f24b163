"""LlamaIndex Workflows: `Context.to_dict` hands over a snapshot, and `Context.from_dict` restores it."""

from rmc_adapter import Harness, Result, described, requires, serve
from snapshots import STORAGE_NOTE, Snapshot, SnapshotAdapter, UnreadableError

with requires("Install LlamaIndex Workflows with `pip install llama-index-workflows`."):
    from pydantic import BaseModel, ValidationError
    from workflows import Context, Workflow, step
    from workflows.context.serializers import JsonSerializer
    from workflows.context.state_store import InMemoryStateStore
    from workflows.events import (
        Event,
        HumanResponseEvent,
        InputRequiredEvent,
        StartEvent,
        StepStateChanged,
        StopEvent,
        WorkflowIdleEvent,
    )

SETTINGS = {"wait": ["between-steps", "inside-step"]}
REPLAY_NOTE = "The code before wait_for_event runs again when the answer comes, as documented. Here it has no effect."


class Order(BaseModel):
    amount: int = 0
    answer: str | None = None


class Quoted(Event):
    pass


class Answer(HumanResponseEvent):
    response: str


class Paid(Event):
    pass


class Purchase(Workflow):
    """The steps that both ways of waiting share."""

    def __init__(self, harness: Harness) -> None:
        super().__init__(timeout=None)
        self.harness = harness

    @step
    async def quote(self, ctx: Context[Order], ev: StartEvent) -> Quoted:
        self.harness.point("quote:enter")
        self.harness.effect("quote")
        async with ctx.store.edit_state() as order:
            order.amount = self.harness.amount
        return Quoted()

    async def charge(self, ctx: Context[Order], answer: str) -> Paid:
        self.harness.point("pay:answered")
        self.harness.effect("pay", answer)
        async with ctx.store.edit_state() as order:
            order.answer = answer
        return Paid()

    @step
    async def notify(self, ctx: Context[Order], ev: Paid) -> StopEvent:
        self.harness.point("notify:enter")
        self.harness.effect("notify", (await ctx.store.get_state()).answer)
        return StopEvent()


class WaitsBetweenSteps(Purchase):
    @step
    async def ask(self, ev: Quoted) -> InputRequiredEvent:
        self.harness.point("pay:enter")
        return InputRequiredEvent()

    @step
    async def pay(self, ctx: Context[Order], ev: Answer) -> Paid:
        return await self.charge(ctx, ev.response)


class WaitsInsideStep(Purchase):
    @step
    async def pay(self, ctx: Context[Order], ev: Quoted) -> Paid:
        self.harness.point("pay:enter")
        reply = await ctx.wait_for_event(Answer, waiter_event=InputRequiredEvent(), waiter_id="pay")
        return await self.charge(ctx, reply.response)


def has_finished(change: StepStateChanged) -> bool:
    """Whether `quote` or `pay` has returned. A step that only stopped to wait has no output."""
    return change.name in ("quote", "pay") and change.output_event_name is not None


class LlamaIndex(SnapshotAdapter):
    @property
    def waits_inside(self) -> bool:
        return self.harness.settings.get("wait") == "inside-step"

    def describe(self) -> Result:
        return described(
            "LlamaIndex Workflows",
            ["llama-index-workflows", "pydantic"],
            store="sqlite",
            storage="adapter",
            settings=SETTINGS,
            notes=[STORAGE_NOTE, *([REPLAY_NOTE] if self.waits_inside else [])],
        )

    async def advance(
        self, snapshot: Snapshot | None, *, send_input: bool = False, answer: str | None = None
    ) -> Result:
        kind = WaitsInsideStep if self.waits_inside else WaitsBetweenSteps
        workflow = kind(self.harness)
        # The start event is the input. `run` sends it by itself unless the context is in the middle of a run.
        handler = workflow.run(ctx=Context.from_dict(workflow, dict(snapshot)) if snapshot else None)
        if answer is not None:
            handler.ctx.send_event(Answer(response=answer))
        has_asked = False
        async for event in handler.stream_events(expose_internal=True):
            has_asked |= isinstance(event, InputRequiredEvent)
            if has_asked and isinstance(event, WorkflowIdleEvent):
                result = self.save("parked", handler.ctx.to_dict())
                await handler.cancel_run()
                return result
            if isinstance(event, StepStateChanged) and has_finished(event):
                self.save("running", handler.ctx.to_dict())
                self.harness.point(f"{event.name}:recorded")
        await handler
        result = self.save("done", handler.ctx.to_dict())
        self.harness.point("notify:recorded")
        return result

    async def amounts(self, snapshot: Snapshot) -> list[object]:
        try:
            store = InMemoryStateStore[Order].from_dict(snapshot["state"], JsonSerializer())
        except ValidationError as error:
            raise UnreadableError(error) from error
        return [(await store.get_state()).amount]


if __name__ == "__main__":
    serve(LlamaIndex)
