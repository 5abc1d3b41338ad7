"""Performs a run on this host: the pinned harness in its cell, between a gateway to the model and one to the hub."""

import math
import os
import ssl
from functools import cached_property
from pathlib import Path

import httpx2
import trio
from attrs import define, field

from actors import sandbox
from actors.runs import cell
from actors.runs.cell import Cell, Room
from actors.runs.desk import RunDesk
from actors.runs.gateway import Gateway
from actors.tasks.worker import Attempt
from hub.harness.adapters import headless_for
from hub.harness.headless import Answer
from hub.harness.items import Revision
from hub.harness.running import pinning, staging
from hub.harness.running.staging import Staged
from hub.settings import Settings
from store import jsontext, shapes
from store.errors import Code, HubError
from store.folder import DataFolder
from store.outcomes import Answered, Outcome, Refused
from store.runs.delivery import Output, Report
from store.runs.orders import RunOrder
from store.runs.runners import Runner, Runners
from store.runs.steps import Step

_GRACE_SECONDS = 1
_HUB_RESTART_SECONDS = 10
_MAX_LINE_BYTES = 4 * 2**20
_MAX_ANSWER_CHARACTERS = 64_000


@define
class _Sitting:
    """What has been seen of one harness process."""

    runner: Runner
    staged: Staged
    steps: trio.MemorySendChannel[Step]
    attempt: Attempt
    loaded: bool = False
    model_status: int = 200  # of the last request
    answer: str | None = field(default=None, repr=False)
    complaint: str = ""

    def model_answers(self, request: bytes, status: int) -> None:
        self.model_status = status
        if status == 200 and not self.loaded and self.staged.shows_skill(request):
            self.loaded = True
            self.steps.send_nowait(Step("loaded", self.runner.harness, self.runner.version))

    def model_answered(self, status: int | None, sent: int, received: int) -> None:
        self.steps.send_nowait(Step("model-request", status=status, sent_bytes=sent, received_bytes=received))

    def hub_answers(self, _request: bytes, status: int) -> None:
        """Harnesses carry on without their tools, and would deliver whatever the model then makes up."""
        if status in (502, 503):
            self.attempt.stop(HubError(Code.HUB_UNREACHABLE, "Its worker could not reach the hub's tools."))

    async def hear(self, stdout: trio.abc.ReceiveStream, answer: Answer) -> None:
        rest = b""
        async for chunk in stdout:
            *lines, rest = (rest + chunk).split(b"\n")
            rest = rest[-_MAX_LINE_BYTES:]
            for line in lines:
                if text := staging.answer_in(line, answer):
                    self.answer = text[:_MAX_ANSWER_CHARACTERS]

    async def hear_complaints(self, stderr: trio.abc.ReceiveStream) -> None:
        self.complaint = await sandbox.last_words(stderr)


class Performer:
    def __init__(self, desk: RunDesk, folder: DataFolder, settings: Settings, hub_url: str) -> None:
        self._desk = desk
        self._folder = folder
        self._settings = settings
        self._hub_url = hub_url
        self._pins = pinning.Pins()

    async def perform(self, order: RunOrder, attempt: Attempt) -> Outcome:
        runner = Runners(self._folder).choose(order.runner, order.scope_names)
        room = pinning.room_for(runner.executable, runner.runtime, self._folder, self._settings)
        key = _key_of(runner)
        await self._pins.require(runner, room)
        attempt.scope.relative_deadline = runner.timeout
        brief = await self._desk.brief(order)
        staged = await trio.to_thread.run_sync(
            lambda: staging.stage(runner, Revision.from_json(brief["skill"]), brief["input"])
        )
        token = await self._desk.start(order)
        steps, noted = trio.open_memory_channel[Step](math.inf)
        async with trio.open_nursery() as nursery:
            nursery.start_soon(self._note, order, noted, attempt)
            with steps:
                try:
                    outcome = await self._sit(_Sitting(runner, staged, steps, attempt), room, token, key)
                except HubError as error:
                    outcome = Refused(error)
        return outcome

    async def _sit(self, sitting: _Sitting, room: Room, token: str, key: str | None) -> Outcome:
        async with cell.open_cell(sitting.staged.program(token), room) as running:
            sitting.attempt.sent = True
            try:
                status = await self._serve_until_exit(sitting, running, token, key)
            finally:
                await running.interrupt(_GRACE_SECONDS)
            if status != 0:
                said = sitting.complaint or (sitting.answer or "it gave no reason")[:500]
                raise HubError(
                    Code.RUNTIME_FAILED, f"The harness exited with {status}: {said}", exitStatus=status
                )
            if sitting.model_status != 200:
                message = f"The model's endpoint answered the last request with HTTP {sitting.model_status}."
                raise HubError(Code.RUNTIME_FAILED, message)
            return await trio.to_thread.run_sync(self._report, running.workspace, sitting.answer)

    async def _serve_until_exit(self, sitting: _Sitting, running: Cell, token: str, key: str | None) -> int:
        url, headless = sitting.runner.model_url, headless_for(sitting.runner.harness)
        signed = {headless.api.key_header: headless.api.key_prefix + key} if key else {}
        async with (
            self._client(url) as to_model,
            self._client(self._hub_url) as to_hub,
            trio.open_nursery() as serving,
        ):
            gateways = (
                Gateway(
                    to_model,
                    url,
                    headless.api.paths,
                    signed,
                    key,
                    sitting.model_answers,
                    sitting.model_answered,
                ),
                Gateway(
                    to_hub,
                    self._hub_url,
                    ("/mcp",),
                    {"authorization": f"Bearer {token}"},
                    on_status=sitting.hub_answers,
                    patience=_HUB_RESTART_SECONDS,
                ),
            )
            for gateway, listener in zip(gateways, running.listeners, strict=True):
                serving.start_soon(gateway.serve, listener)
            async with trio.open_nursery() as hearing:
                hearing.start_soon(sitting.hear, running.child.stdout, headless.answer)
                hearing.start_soon(sitting.hear_complaints, running.child.stderr)
                status = await running.child.wait()
            serving.cancel_scope.cancel()
        return status

    async def _note(self, order: RunOrder, steps: trio.MemoryReceiveChannel[Step], attempt: Attempt) -> None:
        async for step in steps:
            try:
                await self._desk.note(order, step)
            except HubError as refusal:
                attempt.stop(refusal)

    def _report(self, workspace: int, answer: str | None) -> Answered:
        try:
            files = cell.read_outputs(workspace, self._settings.max_result_bytes // 2)  # they go as base64
        except OSError as error:
            raise HubError(Code.RUNTIME_FAILED, f"An output cannot be read ({error.strerror}).") from None
        outputs = tuple(Output(path, data, jsontext.sha256(data)) for path, data in sorted(files.items()))
        return Answered(jsontext.encode(shapes.dump(Report(answer, outputs))))

    def _client(self, url: str) -> httpx2.AsyncClient:
        secure = url.startswith("https:")  # a proxy must not be shown a key in the clear
        return httpx2.AsyncClient(verify=secure and self._tls, trust_env=secure, timeout=None)

    @cached_property
    def _tls(self) -> ssl.SSLContext:
        context = ssl.create_default_context()
        if self._settings.tls_certificate:
            context.load_verify_locations(self._settings.tls_certificate)
        return context


def _key_of(runner: Runner) -> str | None:
    if not (runner.key_env or runner.key_file):
        return None
    try:
        key = (
            Path(runner.key_file).read_text("utf-8-sig")
            if runner.key_file
            else os.environ[runner.key_env or ""]
        )
    except (OSError, KeyError, ValueError):
        key = ""
    if not (key := key.strip()) or not (key.isascii() and key.isprintable()):
        message = f"The worker finds no model key in {runner.key_env or 'its key_file'}. Nothing was run."
        raise HubError(Code.INVALID_PROFILE, message)
    return key
