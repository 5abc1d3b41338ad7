"""What a running hub offers to its operations."""

import trio
from attrs import frozen

from actors.allowances import Allowances
from actors.credentials.logins import Logins
from actors.credentials.supply import Credentials
from actors.events.feeds import Feeds
from actors.executor import Executor
from actors.identity.device_logins import DeviceLogins
from actors.identity.passwords import Passwords
from actors.parsers import Parsers
from actors.tasks.desk import HubDesk
from actors.tasks.guard import Guard
from actors.tasks.progress import Progress
from actors.tasks.remote_queue import RemoteQueue
from actors.tasks.scope_queue import ScopeQueues
from actors.upstream.drift import DriftWatch
from actors.waits import Waits
from actors.writer import Clock, Writer
from hub.metrics import Metrics
from hub.settings import Settings
from store.database import Reader
from store.profiles import Profiles
from store.vault import Vault


@frozen
class Hub:
    settings: Settings
    url: str  # where clients reach this hub
    clock: Clock
    db: Reader
    writer: Writer
    vault: Vault
    parsers: Parsers
    passwords: Passwords
    device_logins: DeviceLogins
    visitor_rates: Allowances
    call_rates: Allowances
    profiles: Profiles
    credentials: Credentials
    logins: Logins
    drift: DriftWatch
    executor: Executor
    desk: HubDesk
    guard: Guard
    queues: ScopeQueues
    remote_queue: RemoteQueue
    progress: Progress
    stops: Waits  # by task id: it has ended, or waits for a person
    feeds: Feeds
    metrics: Metrics
    stopping: trio.Event
