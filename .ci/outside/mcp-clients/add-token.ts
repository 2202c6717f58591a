// A loopback proxy that adds a bearer token, which the conformance suite cannot send. Host and Origin pass unchanged.
import { createServer, request, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";

const [url, token]: string[] = process.argv.slice(2);

function forward(incoming: IncomingMessage, outgoing: ServerResponse): void {
  const headers: string[] = [...incoming.rawHeaders, "Authorization", `Bearer ${token}`];
  const upstream = request(url, { method: incoming.method, headers }, (response: IncomingMessage): void => {
    outgoing.writeHead(response.statusCode ?? 502, response.rawHeaders).flushHeaders();
    response.pipe(outgoing);
  });
  upstream.on("error", () => outgoing.destroy());
  outgoing.on("close", () => upstream.destroy());
  incoming.pipe(upstream);
}

const proxy = createServer(forward).listen(0, "127.0.0.1", (): void => {
  console.log(`http://127.0.0.1:${(proxy.address() as AddressInfo).port}/mcp`);
});
