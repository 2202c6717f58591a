"""py-unifi-access, Home Assistant's Access client, reads and writes the simulator."""

import asyncio

import aiohttp
from simulated import Console, expect, simulate
from unifi_access_api import DoorLockRule, DoorLockRuleType, EmergencyStatus, UnifiAccessApiClient


async def check(console: Console) -> None:
    async with aiohttp.ClientSession() as session:
        url, token = console.settings["access_url"], console.settings["access_token"]
        access = UnifiAccessApiClient(url, token, session, verify_ssl=True, ssl_context=console.trust())
        await access.authenticate()

        doors = await access.get_doors()
        expect("doors", [door.name for door in doors], ["Front Door", "Side Gate", "Cellar"])
        expect("door positions", [door.door_position_status for door in doors], ["close", "none", "none"])
        front = doors[0].id
        expect(
            "devices at the front door",
            [device.location_id == front for device in await access.get_devices()],
            [True, True, False],
        )

        await access.unlock_door(front)
        expect("no lock rule", (await access.get_door_lock_rule(front)).type, DoorLockRuleType.NONE)
        await access.set_door_lock_rule(front, DoorLockRule(type=DoorLockRuleType.KEEP_UNLOCK))
        expect("lock rule", (await access.get_door_lock_rule(front)).type, DoorLockRuleType.KEEP_UNLOCK)
        expect("relay", (await access.get_doors())[0].door_lock_relay_status, "unlock")

        await access.set_emergency_status(EmergencyStatus(lockdown=True))
        expect("lockdown", await access.get_emergency_status(), EmergencyStatus(lockdown=True))

        users = await access.get_users()
        await access.update_user_status(users[0].id, enabled=False)
        expect("users", [user.status for user in await access.get_users()], ["DEACTIVATED", "ACTIVE", "DEACTIVATED"])


if __name__ == "__main__":
    with simulate() as simulated:
        asyncio.run(check(simulated))
