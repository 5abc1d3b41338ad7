"""The console without a browser: a cookie jar that sends forms as a page would."""

import re
from contextlib import asynccontextmanager

import httpx2

from tests.hubs import PASSWORD


class Tab(httpx2.AsyncClient):
    async def csrf(self):
        return re.search(r'name="csrf" content="(\w+)"', (await self.get("/")).text)[1]

    async def send_form(self, action, **fields):
        return await self.post(f"/console/do/{action}", data={"_csrf": await self.csrf()} | fields)


@asynccontextmanager
async def tab(hub, username=None):
    async with Tab(base_url=hub.url, trust_env=False, verify=False) as opened:
        if username:
            assert (
                await opened.send_form("sign-in", username=username, password=PASSWORD)
            ).status_code == 303
        yield opened
