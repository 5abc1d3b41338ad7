// Follows two task handles with the official TypeScript SDK, which checks each result: node tasks.cjs URL
const { Client, StreamableHTTPClientTransport } = require("@modelcontextprotocol/client");
const { TasksClientExtension } = require("@modelcontextprotocol/client/ext/tasks");

async function main(url) {
  const tasks = new TasksClientExtension();
  const client = new Client(
    { name: "test", version: "1" },
    { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: "auto" }, extensions: [tasks] },
  );
  const headers = { authorization: `Bearer ${process.env.HUB_AGENT_TOKEN}` };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
  const start = async (name) => (await tasks.callTool({ name })).task.taskId;

  const answered = await start("up.ask");
  let asking;
  do asking = await tasks.get(answered);
  while (asking.status === "working");
  const [key] = Object.keys(asking.inputRequests);
  await tasks.update(answered, { [key]: { action: "accept", content: { name: "Ann" } } });
  const done = await tasks.waitFor(answered, { pollIntervalMs: 10 });

  const abandoned = await start("up.slow_write");
  await tasks.cancel(abandoned);
  const ended = await tasks.waitFor(abandoned, { pollIntervalMs: 10 });
  const code = ended.result._meta["hub/error"].code;
  console.log(JSON.stringify([asking.status, done.status, done.result.content[0].text, code]));
  await client.close();
}

main(...process.argv.slice(2));
