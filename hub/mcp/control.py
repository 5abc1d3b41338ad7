"""The hub's own tools, as data over its operations. Adding one is one entry in `CONTROLS`."""

from collections.abc import Mapping
from functools import cached_property

from attrs import frozen

from hub.operations import approvals, calls, originals, pushes, queues, runs, steering, tasks
from hub.operations.calls import WaitMs
from hub.operations.context import ById, Context, Operation, signature_of
from hub.schemas import schema_of
from store.errors import Code, HubError
from store.identity.callers import Caller
from store.identity.roles import Action
from store.jsontext import JsonObject
from store.shapes import Key, Name
from store.tasks.records import ENDED, Phase

_SCOPE = "Needed only if you belong to several scopes."
_TASK = "The task's id, which starts with tsk_."
_KEY = "A new unique string. If this call gets no answer, repeat it with the same one: it will not be done twice."


@frozen
class Control:
    name: str
    operation: Operation
    action: Action  # whoever may do this somewhere sees the tool
    description: str
    # The only fields of the operation's request that a model can set, each with its description.
    arguments: Mapping[str, str]
    id_as: str = "taskId"  # the argument that stands for the request's `id`
    destructive: bool = False

    @property
    def writes(self) -> bool:
        return self.action is not Action.READ

    def is_open_to(self, caller: Caller) -> bool:
        return caller.run is None and any(self.action in grant.actions for grant in caller.grants.values())

    @cached_property
    def request_schema(self) -> JsonObject:
        return schema_of(signature_of(self.operation).request)

    @cached_property
    def definition(self) -> JsonObject:
        whole = self.request_schema
        properties = {
            name: whole["properties"][self._field(name)] | {"description": description}
            for name, description in self.arguments.items()
        }
        if self.writes:
            properties["idempotencyKey"] = schema_of(Key) | {"description": _KEY}
        required = [name for name in self.arguments if self._field(name) in whole["required"]]
        return {
            "name": self.name,
            "description": self.description,
            "inputSchema": whole | {"properties": properties, "required": required},
            "annotations": {"readOnlyHint": not self.writes, "destructiveHint": self.destructive},
        }

    def fields(self, arguments: JsonObject) -> JsonObject:
        """The operation's request, from a call's arguments."""
        unknown = sorted(arguments.keys() - {*self.arguments, "scope", "idempotencyKey"})
        missing = [name for name in self.definition["inputSchema"]["required"] if name not in arguments]
        if unknown or missing:
            cause = f"has no argument {unknown[0][:60]!r}" if unknown else f"needs {', '.join(missing)}"
            raise HubError(
                Code.INVALID_PAYLOAD, f"{self.name} {cause}. It takes {', '.join(self.arguments)}."
            )
        return {self._field(name): value for name, value in arguments.items() if name != "idempotencyKey"}

    def _field(self, argument: str) -> str:
        return "id" if argument == self.id_as else argument


STOPS = ENDED | {Phase.WAITING_INPUT}  # the phases in which a caller has something to hear


@frozen
class _ResultWait:
    id: str
    wait_ms: WaitMs | None = None
    scope: Name | None = None


async def _result_or_question(context: Context, request: _ResultWait) -> JsonObject:
    await calls.wait(context, tasks.resume(context, request.id).task_id, request.wait_ms, STOPS)
    delivered = await tasks.task_result(context, tasks.ResultQuery(request.id))
    return {**await tasks.show_task(context, ById(request.id)), **delivered}


_CONTROLS = [
    Control(
        "hub.submit",
        calls.hand_over,
        Action.RUN,
        "Hand a tool call over to the hub as a task that runs without you, and get its taskId at once. "
        "Use it for long work, or work that the team should see. Get the outcome with hub.task_result.",
        {
            "title": "What the work is, in a line for people.",
            "tool": "The tool's name at the hub, as provider.tool.",
            "input": "That tool's arguments.",
            "private": "Hide the task from the rest of the scope.",
            "scope": _SCOPE,
        },
    ),
    Control(
        "hub.run_skill",
        runs.run_skill,
        Action.RUN,
        "Have the hub run an approved skill by itself, with your user's rights, and get its taskId at once. "
        "hub.task_result then gives the files that it delivered and its last answer.",
        {
            "skill": "The skill's name at the hub.",
            "input": "What the skill is to work on. It gets this as the file input.json.",
            "title": "What the work is, in a line for people.",
            "runner": "Which harness and model, by the name that the hub's operator gave them. Usually left out.",
            "worker": "Which remote worker runs it. Usually left out.",
            "private": "Hide the run from the rest of the scope.",
            "scope": _SCOPE,
        },
    ),
    Control(
        "hub.task_status",
        tasks.show_task,
        Action.READ,
        "Look at a task without waiting: its phase, its error and any question that it waits on. "
        "The phase unknown means that a write may or may not have happened: tell your user, and do not repeat it.",
        {"taskId": _TASK},
    ),
    Control(
        "hub.task_result",
        _result_or_question,
        Action.READ,
        "Wait for a task's result. Use it after hub.submit, and after a call that timed out, rather than calling "
        "that tool again. If the phase is still queued, running or waiting-review, call this again. "
        "If it is waiting-input, answer with hub.respond.",
        {"taskId": _TASK, "waitMs": "How long to wait at most. Leave it out for the usual time."},
    ),
    Control(
        "hub.respond",
        steering.give_input,
        Action.CALL,
        "Pass your user's answer to the question that a task in waiting-input asks, or replace an input that was "
        "refused. This cannot confirm a call or decide an approval.",
        {
            "taskId": _TASK,
            "pendingInputId": "Which question, if the task asks several.",
            "action": "accept (the default) gives the response; decline and cancel give none.",
            "response": "The answer, fitting the question's requestedSchema.",
            "input": "In place of a response: new arguments for a handed-over task whose input was refused.",
            "inputRevisionId": "The task's input revision as you saw it, so that a newer one is not answered.",
        },
    ),
    Control(
        "hub.cancel_task",
        steering.cancel,
        Action.CALL,
        "Ask for a task to be cancelled. One that has not started ends as cancelled. "
        "A write that was already sent may still happen, and ends as unknown.",
        {"taskId": _TASK},
    ),
    Control(
        "hub.needs_me",
        queues.work_queues,
        Action.READ,
        "List what waits for your user: approvals to decide, questions to answer, calls to confirm, their open "
        "tasks and what has gone wrong. Tell them what you find; only they can confirm a call.",
        {"scope": "Look only at this scope."},
    ),
    Control(
        "hub.upload_original",
        originals.upload_original,
        Action.RUN,
        "Store a document in the hub, unchanged, as a source that work can cite. "
        "It can then be read as the resource hub://source/ID.",
        {
            "name": "The file's name. The same name again makes a new revision.",
            "text": "The content, if it is text.",
            "base64": "The content in base64, if it is not.",
            "mediaType": "By default it follows from the name.",
            "sha256": "If given, content with another SHA-256 is refused.",
            "private": "Hide it from the rest of the scope.",
            "scope": _SCOPE,
        },
    ),
    Control(
        "hub.push_skill",
        pushes.push_skill,
        Action.PROPOSE,
        "Propose a skill to the team. Nobody can use it until an administrator has approved these exact files.",
        {
            "files": "All of the skill's files, with paths such as NAME/SKILL.md, each with either text or base64.",
            "harness": "The harness whose format the files are in: claude-code unless you say otherwise.",
            "scope": _SCOPE,
        },
    ),
    Control(
        "hub.decide_approval",
        approvals.decide,
        Action.DECIDE,
        "Approve or decline a request in your user's name. Use it only when they have seen the request "
        "and told you their decision. hub.needs_me lists the requests.",
        {
            "approvalId": "The request's id.",
            "approve": "true approves, false declines.",
            "binding": "These three values, exactly as the request shows them.",
            "reason": "Your user's reason.",
        },
        id_as="approvalId",
        destructive=True,
    ),
]
CONTROLS: Mapping[str, Control] = {control.name: control for control in _CONTROLS}
