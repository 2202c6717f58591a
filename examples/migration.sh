#!/usr/bin/env bash
# Carry the work done on one console to another. See docs/migration.md.
source "$(dirname "$0")/consoles.sh"
console old --legacy-firewall
console new --uuid-ids

on='"controller": "old"'
apply rename_device "$on"', "device_id": "Office AP", "name": "Study AP"'
apply create_iot_network "$on"', "name": "iot", "vlan_id": 40, "passphrase": "correct horse battery"'
apply set_ports "$on"', "device_id": "Core Switch", "ports": [{"port_idx": 5, "native_network": "iot"}]'
apply delete_port_forward "$on"', "forward_id": "Old Game Server"'

# This stops before any write, and lists the secret that it lacks.
show unifi-replay --from old --controller new --dry-run || true

# On the new console, another switch takes the place of the core switch.
echo '"wlan/iot-wifi" = "correct horse battery"' >secrets.toml
map='02:00:00:00:00:02=02:00:00:00:00:03'
show unifi-replay --from old --controller new --secrets secrets.toml --map "$map" --yes
show unifi-replay --from old --controller new --map "$map"
