"""The lock, rate limit and robots.txt of each host that receives a page's script requests."""

import asyncio
import time
from collections import OrderedDict
from dataclasses import dataclass, field

from issuespider.protocol.messages import MAX_IDLE_SECONDS, RateLimitState
from issuespider.protocol.robots import RobotsPolicy

_MAX_HOSTS = 2000


@dataclass
class HostState:
    request_lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    robots_policies: dict[str, RobotsPolicy] = field(default_factory=dict)  # by origin
    _last_request_time: float = -MAX_IDLE_SECONDS
    _next_request_time: float = 0

    @property
    def crawl_delay(self) -> float:
        return max((policy.delay for policy in self.robots_policies.values()), default=0)

    @property
    def rate_limit_state(self) -> RateLimitState:
        now = time.monotonic()
        return RateLimitState(
            idle_seconds=now - self._last_request_time,
            wait_seconds=max(self._next_request_time - now, 0),
        )

    @rate_limit_state.setter
    def rate_limit_state(self, state: RateLimitState) -> None:
        now = time.monotonic()
        self._last_request_time = now - state.idle_seconds
        self._next_request_time = now + state.wait_seconds


class HostRegistry:
    def __init__(self) -> None:
        self._hosts: OrderedDict[str, HostState] = OrderedDict()

    def __getitem__(self, name: str) -> HostState:
        if name not in self._hosts:
            self._hosts[name] = HostState()
            if len(self._hosts) > _MAX_HOSTS:
                self._hosts.popitem(last=False)
        self._hosts.move_to_end(name)
        return self._hosts[name]
