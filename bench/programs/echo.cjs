// An MCP server so cheap that a gateway in front of it is all that gets measured.
// node echo.cjs PORT TOOLS: offers `echo`, `echo1`, `echo2`... at /mcp. GET /calls counts the calls so far.
const { createServer } = require("node:http");

const [port, toolCount] = process.argv.slice(2).map(Number);
const revisions = ["2025-11-25", "2025-06-18", "2025-03-26"];
const tools = Array.from({ length: toolCount }, (_, index) => ({
  name: `echo${index || ""}`,
  description: "Returns the text that it is given.",
  inputSchema: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
  annotations: { readOnlyHint: true },
}));
let calls = 0;

function answer({ method, params }) {
  switch (method) {
    case "tools/call":
      calls += 1;
      return { result: { content: [{ type: "text", text: `echo:${params.arguments.text}` }], isError: false } };
    case "initialize":
      return {
        result: {
          protocolVersion: revisions.find((known) => known === params.protocolVersion) ?? revisions[0],
          capabilities: { tools: {} },
          serverInfo: { name: "echo", version: "1" },
        },
      };
    case "tools/list":
      return { result: { tools } };
    case "ping":
      return { result: {} };
    default:
      return { error: { code: -32601, message: "Method not found" } };
  }
}

function reply(response, status, value) {
  response.statusCode = status;
  response.setHeader("Content-Type", "application/json");
  response.end(JSON.stringify(value));
}

createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
  if (request.url === "/calls") return reply(response, 200, calls);
  if (request.method !== "POST") return reply(response, 405);
  let body = "";
  request.setEncoding("utf8");
  request.on("data", (chunk) => (body += chunk));
  request.on("end", () => {
    const message = JSON.parse(body);
    if (message.id === undefined) return reply(response, 202);
    reply(response, 200, { jsonrpc: "2.0", id: message.id, ...answer(message) });
  });
}).listen(port, "127.0.0.1");
