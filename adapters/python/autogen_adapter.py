"""AutoGen AgentChat: a round-robin team of agents with no model, which hands off to the user for the answer."""

from collections.abc import Callable, Sequence

from rmc_adapter import Result, described, requires, serve
from snapshots import STORAGE_NOTE, Snapshot, SnapshotAdapter, UnreadableError

with requires("Install AutoGen AgentChat with `pip install autogen-agentchat`."):
    from autogen_agentchat.agents import BaseChatAgent
    from autogen_agentchat.base import Response
    from autogen_agentchat.messages import BaseChatMessage, HandoffMessage, StructuredMessage, TextMessage
    from autogen_agentchat.teams import RoundRobinGroupChat
    from autogen_core import CancellationToken
    from pydantic import BaseModel


class Order(BaseModel):
    amount: int = 0
    answer: str | None = None


OrderMessage = StructuredMessage[Order]
Messages = Sequence[BaseChatMessage]


class Step(BaseChatAgent):
    """An agent with no state of its own: the order travels in the team's messages, which the team saves."""

    def __init__(self, reply: Callable[[Messages], BaseChatMessage]) -> None:
        super().__init__(reply.__name__, f"Runs the step {reply.__name__}.")
        self._reply = reply

    @property
    def produced_message_types(self) -> Sequence[type[BaseChatMessage]]:
        return [OrderMessage, HandoffMessage]

    async def on_messages(self, messages: Messages, cancellation_token: CancellationToken) -> Response:
        return Response(chat_message=self._reply(messages))

    async def on_reset(self, cancellation_token: CancellationToken) -> None:
        pass


def newest_order(messages: Messages) -> Order:
    orders: list[Order] = [message.content for message in messages if isinstance(message, StructuredMessage)]
    return orders[-1]


class AutoGen(SnapshotAdapter):
    def describe(self) -> Result:
        return described(
            "AutoGen AgentChat",
            ["autogen-agentchat", "autogen-core", "pydantic"],
            store="sqlite",
            storage="adapter",
            notes=[STORAGE_NOTE],
        )

    def quote(self, messages: Messages) -> BaseChatMessage:
        self.harness.point("quote:enter")
        self.harness.effect("quote")
        order = Order()
        order.amount = self.harness.amount
        return OrderMessage(source="quote", content=order)

    def ask(self, messages: Messages) -> BaseChatMessage:
        self.harness.point("pay:enter")
        return HandoffMessage(source="ask", target="user", content="Pay?")

    def pay(self, messages: Messages) -> BaseChatMessage:
        answer = [message.to_text() for message in messages if message.source == "user"][-1]
        self.harness.point("pay:answered")
        self.harness.effect("pay", answer)
        return OrderMessage(source="pay", content=newest_order(messages).model_copy(update={"answer": answer}))

    def notify(self, messages: Messages) -> BaseChatMessage:
        order = newest_order(messages)
        self.harness.point("notify:enter")
        self.harness.effect("notify", order.answer)
        return OrderMessage(source="notify", content=order)

    def team(self) -> RoundRobinGroupChat:
        # A team's state may be saved only while it is stopped, so it stops after every turn.
        return RoundRobinGroupChat(
            [Step(reply) for reply in (self.quote, self.ask, self.pay, self.notify)], max_turns=1
        )

    async def advance(
        self, snapshot: Snapshot | None, *, send_input: bool = False, answer: str | None = None
    ) -> Result:
        team = self.team()
        if snapshot:
            await team.load_state(snapshot)
        text = "book" if send_input else answer
        task = None if text is None else TextMessage(source="user", content=text)
        while True:
            speaker = (await team.run(task=task)).messages[-1].source
            task = None
            if speaker == "ask":
                return self.save("parked", await team.save_state())
            result = self.save("done" if speaker == "notify" else "running", await team.save_state())
            self.harness.point(f"{speaker}:recorded")
            if speaker == "notify":
                return result

    async def amounts(self, snapshot: Snapshot) -> list[object]:
        try:
            await self.team().load_state(snapshot)
        except ValueError as error:
            raise UnreadableError(error.__cause__ or error) from error
        thread = snapshot["agent_states"]["RoundRobinGroupChatManager"]["message_thread"]
        return [message["content"]["amount"] for message in thread if isinstance(message["content"], dict)]


if __name__ == "__main__":
    serve(AutoGen)
