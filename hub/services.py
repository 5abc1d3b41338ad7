"""What a running hub offers to its operations."""

import trio
from attrs import frozen

from actors.allowances import Allowances
from actors.credentials import Credentials
from actors.desk import HubDesk
from actors.device_logins import DeviceLogins
from actors.drift import DriftWatch
from actors.executor import Executor
from actors.feeds import Feeds
from actors.guard import Guard
from actors.logins import Logins
from actors.parsers import Parsers
from actors.passwords import Passwords
from actors.progress import Progress
from actors.remote_queue import RemoteQueue
from actors.scope_queue import ScopeQueues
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
