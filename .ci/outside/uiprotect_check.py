"""uiprotect, Home Assistant's Protect client, reads and writes the simulator through both APIs."""

import asyncio
from datetime import UTC, datetime, timedelta

import aiohttp
from simulated import HOST, Console, expect, simulate
from uiprotect import ProtectApiClient
from uiprotect.data import EventType, RecordingMode

CAMERAS = ["Front Door", "Driveway", "Back Garden", "Shed"]
JPEG = b"\xff\xd8\xff"


async def check_private(protect: ProtectApiClient) -> None:
    bootstrap = await protect.update()
    cameras = list(bootstrap.cameras.values())
    expect("cameras", [camera.name for camera in cameras], CAMERAS)
    expect("connected cameras", [camera.is_connected for camera in cameras], [True, True, True, False])
    expect("recorder", str(bootstrap.nvr.version), "7.3.70")
    expect("other devices", [len(bootstrap.lights), len(bootstrap.sensors), len(bootstrap.chimes)], [1, 1, 1])
    door = cameras[0]
    expect("snapshot", (await protect.get_camera_snapshot(door.id) or b"")[:3], JPEG)

    now = datetime.now(UTC)
    events = await protect.get_events_raw(start=now - timedelta(days=1), end=now, types=[EventType.SMART_DETECT])
    expect("detections", [event["smartDetectTypes"] for event in events], [["vehicle"], ["person", "package"]])
    event = await protect.get_event(events[1]["id"])
    expect("an event's camera", event.camera_id, door.id)
    expect("thumbnail", (await protect.get_event_thumbnail(events[1]["thumbnail"]) or b"")[:3], JPEG)

    await door.set_recording_mode(RecordingMode.NEVER)
    stored = (await protect.get_bootstrap()).cameras[door.id]
    expect("recording mode", (stored.recording_settings.mode, stored.is_recording), (RecordingMode.NEVER, False))


async def check_official(protect: ProtectApiClient) -> None:
    cameras = await protect.get_cameras_public()
    expect("official cameras", [camera.name for camera in cameras], CAMERAS)
    expect("official recorder", (await protect.get_nvr_public()).name, "Console")
    expect("official lights", [light.name for light in await protect.get_lights_public()], ["Driveway Light"])
    expect("official sensors", [sensor.is_opened for sensor in await protect.get_sensors_public()], [False])
    expect("official chimes", [chime.camera_ids for chime in await protect.get_chimes_public()], [[cameras[0].id]])
    await protect.update_camera_public(cameras[1].id, name="Drive")
    expect("official rename", (await protect.get_bootstrap()).cameras[cameras[1].id].name, "Drive")


async def check(console: Console) -> None:
    def session() -> aiohttp.ClientSession:
        connector = aiohttp.TCPConnector(ssl=console.trust())
        return aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.CookieJar(unsafe=True))

    async with session() as private, session() as official:
        protect = ProtectApiClient(
            HOST,
            console.port,
            username=console.settings["username"],
            password=console.settings["password"],
            api_key=console.settings["api_key"],
            session=private,
            public_api_session=official,
            store_sessions=False,
            cache_dir=console.folder,
            config_dir=console.folder,
        )
        await check_private(protect)
        await check_official(protect)


if __name__ == "__main__":
    with simulate() as simulated:
        asyncio.run(check(simulated))
