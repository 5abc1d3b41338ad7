// An MCP server so cheap that a gateway in front of it is all that gets measured.
// node echo.cjs PORT TOOLS: offers `echo`, `echo1`, `echo2`... at /mcp. GET /calls counts the calls so far.
// A text that starts with `effect-NAME` takes a moment and is counted in GET /effects. POST /hold/on delays all
// answers until POST /hold/off. With the argument `fill`, a result has about so many bytes more.
// At /device and /token it is an authorization server at which every sign-in succeeds at once.
const { createServer } = require("node:http");

const [port, toolCount] = process.argv.slice(2).map(Number);
const revisions = ["2025-11-25", "2025-06-18", "2025-03-26"];
const tools = Array.from({ length: toolCount }, (_, index) => ({
  name: `echo${index || ""}`,
  description: "Returns the text that it is given.",
  inputSchema: { type: "object", properties: { text: { type: "string" } }, required: ["text"] },
  annotations: { readOnlyHint: true },
}));
const effects = {};
let calls = 0;
let held = null;

const LINE = 'The "gateway" answered in 12 ms, and wrote src/größe.py: nothing more to report.\n';
const SIGN_IN = {
  "/device": { device_code: "d", user_code: "U", verification_uri: "http://127.0.0.1/", expires_in: 60, interval: 0 },
  "/token": { access_token: "an-access-token", token_type: "Bearer" },
};
const FILLER = "<filler>";
const fillers = new Map(); // by size, and encoded once

function filler(bytes) {
  const line = Buffer.from(JSON.stringify(LINE).slice(1, -1));
  if (!fillers.has(bytes)) fillers.set(bytes, Buffer.alloc(Math.ceil(bytes / line.length) * line.length, line));
  return fillers.get(bytes);
}

function answer({ method, params }) {
  switch (method) {
    case "tools/call": {
      calls += 1;
      const { text, fill } = params.arguments;
      const texts = [`echo:${text}`, ...(fill ? [FILLER] : [])];
      return { result: { content: texts.map((each) => ({ type: "text", text: each })), isError: false } };
    }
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

function reply(response, status, value, fill) {
  response.statusCode = status;
  response.setHeader("Content-Type", "application/json");
  if (!fill) return response.end(JSON.stringify(value));
  const [before, after] = JSON.stringify(value).split(FILLER);
  response.setHeader("Content-Length", Buffer.byteLength(before + after) + filler(fill).length);
  response.write(before);
  response.write(filler(fill));
  response.end(after);
}

createServer({ keepAliveTimeout: 600_000 }, (request, response) => {
  if (request.url === "/calls") return reply(response, 200, calls);
  if (request.url === "/effects") return reply(response, 200, effects);
  if (request.method !== "POST") return reply(response, 405);
  if (request.url in SIGN_IN) return reply(response, 200, SIGN_IN[request.url]);
  if (request.url.startsWith("/hold/")) {
    held?.forEach((send) => send());
    held = request.url === "/hold/on" ? [] : null;
    return reply(response, 200, {});
  }
  let body = "";
  request.setEncoding("utf8");
  request.on("data", (chunk) => (body += chunk));
  request.on("end", () => {
    const message = JSON.parse(body);
    if (message.id === undefined) return reply(response, 202);
    const answered = { jsonrpc: "2.0", id: message.id, ...answer(message) };
    const send = () => reply(response, 200, answered, message.params?.arguments?.fill);
    const text = message.params?.arguments?.text;
    const effect = text?.match(/^effect-(\S+)/)?.[1];
    if (effect) {
      effects[effect] = (effects[effect] ?? 0) + 1;
      return setTimeout(send, Math.random() * 20);
    }
    held && text ? held.push(send) : send();
  });
}).listen(port, "127.0.0.1");
