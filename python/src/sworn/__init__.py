"""Drive the Sworn agent harness from Python."""

from .agent import Agent
from .connection import SwornError
from .session import Session
from .tools import Tool, tool
from .values import Approval, Done, Event, Notice, Question, Report, Result, Started, Text, Update, Verdict

__all__ = [
    "Agent",
    "Approval",
    "Done",
    "Event",
    "Notice",
    "Question",
    "Report",
    "Result",
    "Session",
    "Started",
    "SwornError",
    "Text",
    "Tool",
    "Update",
    "Verdict",
    "tool",
]
