#!/usr/bin/env bash
# An assistant previews, and you apply. See docs/planning.md.
source "$(dirname "$0")/consoles.sh"
console home

# A minimal MCP client stands in for the assistant. Its calls form one session.
mkfifo requests answers
MCP_UNIFI_WRITES=preview unifi-mcp <requests >answers &
exec 3>requests 4<answers
request() {
  echo "{\"jsonrpc\": \"2.0\", \"id\": $((++id)), \"method\": \"$1\", \"params\": $2}" >&3
  read -r _ <&4
}
call() { request tools/call "{\"name\": \"$1\", \"arguments\": {$2}}"; }
id=0
request initialize '{"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "assistant", "version": "1"}}'
echo '{"jsonrpc": "2.0", "method": "notifications/initialized"}' >&3
call unifi_create_vlan '"name": "iot", "vlan_id": 50, "subnet": "10.0.50.0/24"'
call unifi_create_vlan '"name": "iot", "vlan_id": 50, "subnet": "10.50.0.0/24"'
call unifi_create_wlan '"name": "iot", "network_id": "iot", "passphrase": "correct horse battery"'
call unifi_rename_device '"device_id": "Office AP", "name": "Study AP"'
call unifi_rename_device '"device_id": "Office AP", "name": "Study AP", "confirm": true'

echo '"wlan/iot" = "correct horse battery"' >secrets.toml
show unifi-replay --session last --apply --dry-run --secrets secrets.toml
show unifi-replay --session last --apply --atomic --secrets secrets.toml --yes
show unifi-replay --session last --apply
