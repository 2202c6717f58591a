// A preview, an approved apply and an approved undo through the TypeScript SDK, on each transport and in each era.
import assert from "node:assert/strict";
import { Client, StreamableHTTPClientTransport, type Transport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [binary, url, token]: string[] = process.argv.slice(2);

const transports: Record<string, () => Transport> = {
  stdio: () => new StdioClientTransport({ command: binary, args: ["--stub"], env: { MCP_UNIFI_WRITES: "approve" } }),
  HTTP: () =>
    new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { Authorization: `Bearer ${token}` } } }),
};

async function exercise(transport: Transport, mode: "legacy" | { pin: string }): Promise<void> {
  const options = { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode } };
  const client = new Client({ name: "typescript-sdk", version: "1" }, options);
  const asked: string[] = [];
  client.setRequestHandler("elicitation/create", async (request) => {
    asked.push(request.params.message);
    return { action: "accept", content: { approve: true } };
  });
  await client.connect(transport);

  async function call(name: string, args: Record<string, unknown>): Promise<any> {
    const [block] = (await client.callTool({ name, arguments: args })).content;
    assert(block.type === "text" && JSON.parse(block.text).success, JSON.stringify(block));
    return JSON.parse(block.text);
  }
  const device: { mac: string; name: string } = (await call("unifi_list_devices", {})).data.items[0];
  const currentName = async (): Promise<string> =>
    (await call("unifi_list_devices", {})).data.items.find((item: typeof device) => item.mac === device.mac).name;
  const rename = { device_id: device.mac, name: "Renamed" };

  assert((await client.listTools()).tools.some((tool) => tool.name === "unifi_rename_device"));
  const { preview } = await call("unifi_rename_device", rename);
  assert.equal(await currentName(), device.name);
  const { data } = await call("unifi_rename_device", { ...rename, confirm: true, plan: preview.plan });
  assert.equal(await currentName(), "Renamed");
  await call("unifi_undo", { audit_id: data.audit_id, confirm: true });
  assert.equal(await currentName(), device.name);
  assert.deepEqual(asked.map((message) => message.includes("Renamed")), [true, true]);
  await client.close();
}

for (const [name, transport] of Object.entries(transports)) {
  for (const mode of ["legacy", { pin: "2026-07-28" }] as const) {
    await exercise(transport(), mode);
    console.log(`TypeScript SDK, ${name}, ${mode === "legacy" ? mode : mode.pin}: previewed, applied and undone`);
  }
}
