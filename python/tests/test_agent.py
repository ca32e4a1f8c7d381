import enum
import re
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, assert_type

import pytest
from conftest import ROOT, Script, call

from sworn import Agent, Approval, Done, Event, Question, Started, SwornError, Text, tool


class Unit(enum.Enum):
    C = "c"
    F = "f"


@dataclass
class Place:
    city: Annotated[str, "In English"]
    unit: Unit | None = None
    tags: list[str] = field(default_factory=list)


@dataclass
class Node:
    children: list["Node"]


@tool
def pay(amount: int) -> str:
    """Pay an amount."""
    if amount < 0:
        raise ValueError("too little")
    return f"paid {amount}"


def test_a_tool_gets_typed_arguments_and_the_session_verifies(script: Script) -> None:
    seen: list[Place] = []

    @tool(read_only=True)
    def weather(places: list[Place], days: Literal[1, 7] = 1) -> Any:
        """The forecast."""
        seen.extend(places)
        return {"days": days, "at": places[0]}

    script(call("weather", places="Évora"), call("weather", places=[{"city": "Évora", "unit": "c"}]), "$result")
    agent = Agent(tools=[weather], settings={"price": "1,2"})
    result = agent.run("go")
    assert seen == [Place("Évora", Unit.C)]
    assert result.text == '{"days": 1, "at": {"city": "Évora", "unit": "c", "tags": []}}'
    assert 0 < result.cost < 1
    assert agent.verify(result.session, require=["integrity"]).ok
    assert not agent.verify(require=["witnessed"]).ok

    record = next(Path.home().rglob(f"{result.session}.jsonl"))
    record.write_bytes(record.read_bytes().replace(b"The forecast", b"The Forecast"))
    assert agent.verify(record).claims["integrity"].status == "failed"


def test_what_a_tool_raises_reaches_the_model(script: Script) -> None:
    script(call("pay", amount=-1), "$result")
    assert "ValueError: too little" in Agent(tools=[pay]).run("go").text


def test_output_is_typed_and_a_turn_without_one_raises(script: Script) -> None:
    script("Lisbon", '{"city": "Lisbon", "unit": "f"}', {"status": 401})
    assert assert_type(Agent().run("go", output=Place).output, Place) == Place("Lisbon", Unit.F)
    with pytest.raises(SwornError, match="ended as failed"):
        Agent().run("go", output=Place)


@pytest.mark.parametrize(
    ("answer", "text"),
    [(True, "^paid 5"), (False, "^Denied"), ("yes", "^Denied"), (Approval(False, text="Too much."), "Too much")],
)
def test_approval(script: Script, answer: Any, text: str) -> None:
    script(call("pay", amount=5), "$result")
    agent = Agent(tools=[pay], settings={"permissions": {"ask": ["pay"]}}, approve=lambda _: answer)
    assert re.search(text, agent.run("go").text)


def test_a_callback_that_raises_stops_the_turn_and_the_session_goes_on(script: Script) -> None:
    def approve(_: Question) -> bool:
        raise KeyboardInterrupt

    script(call("pay", amount=5), call("ask", question="Which?"), "$result")
    agent = Agent(tools=[pay], settings={"permissions": {"ask": ["pay"]}}, approve=approve, ask=lambda _: "blue")
    with agent.session() as session:
        with pytest.raises(KeyboardInterrupt):
            session.send("go")
        assert "blue" in session.send("again").text


def test_a_stream_has_calls_text_and_the_result(script: Script) -> None:
    script(call("bash", command="echo hi"), "All done.")
    updates = list(Agent().stream("go"))
    assert [update.tool for update in updates if isinstance(update, Started)] == ["bash"]
    assert "".join(update.text for update in updates if isinstance(update, Text)) == "All done."
    assert isinstance(updates[-1], Done) and updates[-1].result.reason == "done"


def test_a_turn_is_cancelled_from_a_thread_or_by_leaving_and_then_resumed(script: Script) -> None:
    script(call("bash", command="sleep 600"), call("bash", command="sleep 601"), "Finished.")
    with Agent().session() as session:
        for update in session.stream("go"):
            if isinstance(update, Started):
                threading.Thread(target=session.cancel).start()
        assert isinstance(update, Done) and update.result.reason == "cancelled"
        for update in session.stream("again"):
            if isinstance(update, Started):
                break
    with Agent().session(session.id) as again:
        result = again.resume()
        assert result and result.text == "Finished."
        assert again.resume() is None


def test_large_results_of_parallel_calls_do_not_block_the_pipes(script: Script) -> None:
    @tool(read_only=True)
    def big(n: int) -> str:
        """A lot of text."""
        return f"{n} é\u2028\n" * 100_000

    script({"calls": [{"name": "big", "args": {"n": n}} for n in range(8)]}, "Read.")
    events = [update for update in Agent(tools=[big]).stream("go") if isinstance(update, Event)]
    assert [event.body["status"] for event in events if event.kind == "result"] == ["ok"] * 8


def test_errors_name_their_cause(script: Script) -> None:
    with pytest.raises(SwornError, match="modle") as raised:
        Agent(settings={"modle": "x"}).run("go")
    assert raised.value.code == "settings"
    with pytest.raises(SwornError, match="no program sworn-missing"):
        Agent(command="sworn-missing").run("go")
    with pytest.raises(SwornError, match="status 3"):
        Agent(command=["sh", "-c", "exit 3"]).run("go")
    for hint, cause in [(Node, "holds itself"), (bytes, "no JSON Schema"), (Place | Node, "which of")]:
        with pytest.raises(TypeError, match=cause):
            Agent().session(output=hint)


def test_each_code_block_of_the_manual_runs(script: Script) -> None:
    blocks = re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/python.md").read_text(), re.M | re.S)
    cases: list[tuple[list[Any], str]] = [
        ([call("weather", city="Lisbon"), "$result"], "It is 21 °C in Lisbon.\nverified\n"),
        (['{"risk": "low", "reasons": []}'], "low\n"),
        ([call("bash", command="rm -r ."), "Hello", "Bye"], "[bash: rm -r .]Hello\nBye\n"),
    ]
    for code, (replies, printed) in zip(blocks, cases, strict=True):
        script(*replies)
        assert subprocess.check_output([sys.executable, "-c", code], text=True) == printed
