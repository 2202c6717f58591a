"""aiounifi, Home Assistant's client, reads and writes the simulator, then reads back what our tools wrote."""

import asyncio

import aiohttp
from aiounifi.controller import Controller
from aiounifi.models.configuration import Configuration
from aiounifi.models.device import DeviceSetPoePortModeRequest
from aiounifi.models.firewall_policy import FirewallPolicyUpdateRequest
from aiounifi.models.port_forward import PortForwardEnableRequest
from simulated import HOST, Console, expect, simulate

SWITCH = "02:00:00:00:00:02"
LAPTOP = "02:00:00:01:00:02"


async def refresh(unifi: Controller) -> None:
    handlers = (
        unifi.clients, unifi.clients_all, unifi.devices, unifi.dpi_apps, unifi.dpi_groups, unifi.firewall_policies,
        unifi.firewall_zones, unifi.networks, unifi.port_forwarding, unifi.sites, unifi.system_information,
        unifi.traffic_routes, unifi.traffic_rules, unifi.vouchers, unifi.wlans,
    )  # fmt: skip
    await asyncio.gather(*(handler.update() for handler in handlers))


def check_reads(unifi: Controller) -> None:
    expect("sites", [site.name for site in unifi.sites.values()], ["default"])
    expect("device states", sorted(int(device.state) for device in unifi.devices.values()), [0, *[1] * 8, 2])
    expect("upgradable devices", [one.name for one in unifi.devices.values() if one.upgradable], ["Office AP"])
    expect("a port", (unifi.ports[f"{SWITCH}_3"].name, unifi.ports[f"{SWITCH}_3"].poe_mode), ("NAS", "off"))
    expect("outlets that are off", [one.name for one in unifi.outlets.values() if not one.relay_state], ["Spare"])
    expect("connected and known clients", (len(unifi.clients.items()), len(unifi.clients_all.items())), (50, 53))
    laptop = unifi.clients[LAPTOP]
    expect("a client", (laptop.name, laptop.essid, laptop.is_wired), ("Work Laptop", "Home", False))
    expect("guest WLANs", [wlan.name for wlan in unifi.wlans.values() if wlan.is_guest], ["Home Visitors"])
    expect("forwards", [one.forward_ip for one in unifi.port_forwarding.values() if one.enabled], ["10.0.10.51"])
    expect(
        "own policies",
        [one.action for one in unifi.firewall_policies.values() if not one.predefined],
        ["ALLOW", "BLOCK"],
    )
    expect("built-in zones", sum(zone.default_zone for zone in unifi.firewall_zones.values()), 6)
    expect("traffic rules, on a site with zones", list(unifi.traffic_rules.values()), [])
    expect("traffic routes", [route.enabled for route in unifi.traffic_routes.values()], [False])
    expect("vouchers", [voucher.quota for voucher in unifi.vouchers.values()], [1, 0])
    expect("version", [info.version for info in unifi.system_information.values()], ["10.5.67"])


async def check_its_writes(unifi: Controller) -> None:
    forward = next(one for one in unifi.port_forwarding.values() if one.enabled)
    policy = next(one for one in unifi.firewall_policies.values() if not one.predefined)
    route = next(iter(unifi.traffic_routes.values()))
    wlan = next(iter(unifi.wlans.values()))
    await unifi.request(PortForwardEnableRequest.create(forward, False))
    await unifi.request(FirewallPolicyUpdateRequest.create({**policy.raw, "enabled": False}))
    await unifi.request(DeviceSetPoePortModeRequest.create(unifi.devices[SWITCH], targets=[(5, "off")]))
    await unifi.traffic_routes.enable(route)
    await unifi.wlans.disable(wlan)
    await unifi.clients.block(LAPTOP)
    await refresh(unifi)
    switched = (
        unifi.port_forwarding[forward.id],
        unifi.firewall_policies[policy.id],
        unifi.wlans[wlan.id],
    )
    expect("its switches", [one.enabled for one in switched], [False] * 3)
    expect("its route", unifi.traffic_routes[route.id].enabled, True)
    expect("its PoE change", [unifi.ports[f"{SWITCH}_{port}"].poe_mode for port in (3, 4, 5)], ["off", "auto", "off"])
    expect("its block", unifi.clients_all[LAPTOP].blocked, True)


async def check_our_writes(unifi: Controller, console: Console) -> None:
    console.apply("unifi_rename_device", device_id=SWITCH, name="Rack Switch")
    console.apply("unifi_set_ports", device_id=SWITCH, ports=[{"port_idx": 11, "name": "Camera", "poe_mode": "off"}])
    console.apply("unifi_create_iot_network", name="lab", vlan_id=40, passphrase="a long passphrase")
    console.apply("unifi_create_port_forward", name="web", fwd="10.0.10.51", fwd_port="443", dst_port="8443")
    console.apply("unifi_unblock_client", mac=LAPTOP)
    policies_before = set(unifi.firewall_policies)
    await refresh(unifi)
    expect("our rename", unifi.devices[SWITCH].name, "Rack Switch")
    expect("our port, and its neighbour", [unifi.ports[f"{SWITCH}_{port}"].name for port in (3, 11)], ["NAS", "Camera"])
    network = next(one.raw for one in unifi.networks.values() if one.name == "lab")
    expect("our network", (network.get("vlan"), network.get("ip_subnet")), (40, "10.0.40.1/24"))
    wlan = next(one for one in unifi.wlans.values() if one.name == "lab-wifi")
    expect("our WLAN", (wlan.x_passphrase, wlan.raw.get("networkconf_id")), ("a long passphrase", network["_id"]))
    added = {
        one.action for id, one in unifi.firewall_policies.items() if id not in policies_before and not one.predefined
    }
    expect("our isolation", added, {"BLOCK"})
    forward = next(one for one in unifi.port_forwarding.values() if one.name == "web")
    expect("our forward", (forward.destination_port, forward.forward_port, forward.protocol), ("8443", "443", "tcp"))
    expect("our unblock", unifi.clients_all[LAPTOP].blocked, False)


async def check(console: Console) -> None:
    async with aiohttp.ClientSession(cookie_jar=aiohttp.CookieJar(unsafe=True)) as session:
        username, password = console.settings["username"], console.settings["password"]
        unifi = Controller(
            Configuration(
                session, HOST, port=console.port, username=username, password=password, ssl_context=console.trust()
            )
        )
        await unifi.login()
        await refresh(unifi)
        check_reads(unifi)
        await check_its_writes(unifi)
        await check_our_writes(unifi, console)


if __name__ == "__main__":
    for flags in ([], ["--standalone"]):
        with simulate(*flags) as simulated:
            asyncio.run(check(simulated))
