"""A preview, an approved apply and an approved undo through the Python SDK, on each transport and in each era."""

import asyncio
import json
import sys
from typing import Any

import httpx2
from mcp import Client, StdioServerParameters
from mcp.client import Transport
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ElicitRequestParams, ElicitResult


async def exercise(server: StdioServerParameters | Transport, mode: str) -> None:
    asked: list[str] = []

    async def approve(context: object, params: ElicitRequestParams) -> ElicitResult:
        asked.append(params.message)
        return ElicitResult(action="accept", content={"approve": True})

    async with Client(server, mode=mode, elicitation_callback=approve) as client:

        async def call(tool: str, **arguments: object) -> dict[str, Any]:
            answer: dict[str, Any] = json.loads((await client.call_tool(tool, arguments)).content[0].text)
            assert answer["success"], answer
            return answer

        async def current_name() -> str:
            devices = (await call("unifi_list_devices"))["data"]["items"]
            return next(item["name"] for item in devices if item["mac"] == mac)

        assert any(tool.name == "unifi_rename_device" for tool in (await client.list_tools()).tools)
        device = (await call("unifi_list_devices"))["data"]["items"][0]
        mac: str = device["mac"]
        rename = {"device_id": mac, "name": "Renamed"}
        preview = (await call("unifi_rename_device", **rename))["preview"]
        assert await current_name() == device["name"]
        applied = (await call("unifi_rename_device", **rename, confirm=True, plan=preview["plan"]))["data"]
        assert await current_name() == "Renamed"
        await call("unifi_undo", audit_id=applied["audit_id"], confirm=True)
        assert await current_name() == device["name"]
        assert ["Renamed" in message for message in asked] == [True, True]


async def main(binary: str, url: str, token: str) -> None:
    stdio = StdioServerParameters(command=binary, args=["--stub"], env={"MCP_UNIFI_WRITES": "approve"})
    async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, trust_env=False) as http:
        for mode in ("legacy", "2026-07-28"):
            for name, server in (("stdio", stdio), ("HTTP", streamable_http_client(url, http_client=http))):
                await exercise(server, mode)
                print(f"Python SDK, {name}, {mode}: previewed, applied and undone")


asyncio.run(main(*sys.argv[1:]))
