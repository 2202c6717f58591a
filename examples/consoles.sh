# Shared by the guides' scripts: simulated consoles, and a temporary folder that holds every setting and the log.
set -euo pipefail

unset $(compgen -e | grep UNIFI_)
folder=$(mktemp -d)
cd "$folder"
trap 'kill $(jobs -p) 2>/dev/null; rm -rf "$folder"' EXIT
export MCP_UNIFI_CONFIG=$folder/config.toml MCP_UNIFI_AUDIT_PATH=$folder/audit.jsonl
touch config.toml

# console NAME [OPTION…] starts a simulated console and adds it to the config file.
console() {
  local name=$1 settings
  mkfifo "$name.pipe"
  unifi-mcp simulate --json "${@:2}" >"$name.pipe" 2>/dev/null &
  read -r settings <"$name.pipe"
  setting() { sed -E "s/.*\"$1\":\"([^\"]*)\".*/\1/" <<<"$settings"; }
  setting api_key >"$name.key"
  printf '[controllers.%s]\nurl = "%s"\ncert_sha256 = "%s"\napi_key_file = "%s"\n' \
    "$name" "$(setting url)" "$(setting cert_sha256)" "$folder/$name.key" >>config.toml
}

# apply TOOL ARGUMENTS makes one call, as an assistant would.
apply() {
  unifi-mcp call "$1" "{\"confirm\": true, $2}" >/dev/null
  echo "Applied: $1"
}

show() {
  printf '\n$ %s\n' "$*"
  "$@"
}
