#!/usr/bin/env bash
# Back up a console, restore it on a new one, and watch for drift. See docs/restore.md.
source "$(dirname "$0")/consoles.sh"
console home
console spare --contents factory

# With a key, the snapshot carries its secrets encrypted.
od -An -N32 -tx1 /dev/urandom | tr -d ' \n' >audit.key
export MCP_UNIFI_AUDIT_KEY_FILE=$folder/audit.key MCP_UNIFI_AUDIT_SEAL_SECRETS=true

unifi-replay snapshot --controller home >home.jsonl
show unifi-replay home.jsonl --controller spare --carry-secrets --yes
# The VPNs and the content filter would have to be added by hand.
show unifi-replay drift home.jsonl --controller spare --carry-secrets --skip-missing

apply update_wlan '"controller": "spare", "wlan_id": "Home", "updates": {"hide_ssid": true}'
show unifi-replay drift home.jsonl --controller spare --carry-secrets --skip-missing || echo "Exit status $?"
