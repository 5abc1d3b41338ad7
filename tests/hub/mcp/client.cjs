// Uses the hub through the official TypeScript SDK, and prints what it got: node client.cjs URL MODE
const { Client, StreamableHTTPClientTransport } = require("@modelcontextprotocol/client");

async function main(url, mode) {
  const client = new Client(
    { name: "test", version: "1" },
    { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode } },
  );
  client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { confirm: true } }));
  const headers = { authorization: `Bearer ${process.env.HUB_AGENT_TOKEN}` };
  await client.connect(new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers } }));
  const progress = [];
  const onprogress = (step) => progress.push(step.progress);
  const tools = (await client.listTools()).tools.map((tool) => tool.name);
  const done = await client.callTool({ name: "fixture.test_tool_with_progress" }, { onprogress });
  const confirmed = await client.callTool({ name: "up.destroy", arguments: { value: "a" } });
  const status = await client.callTool({ name: "hub.task_status", arguments: { taskId: done._meta["hub/taskId"] } });
  const evidence = await client.readResource({ uri: `hub://evidence/${done._meta["hub/evidenceId"]}` });
  const prompt = await client.getPrompt({ name: "fixture.test_simple_prompt" });
  console.log(
    JSON.stringify({
      revision: client.getNegotiatedProtocolVersion(),
      tools,
      progress,
      confirmed: confirmed.content[0].text,
      phase: status.structuredContent.phase,
      evidence: evidence.contents[0].text,
      prompt: prompt.messages[0].content.text,
      resources: (await client.listResources()).resources.map((resource) => resource.uri),
    }),
  );
  await client.close();
}

main(...process.argv.slice(2));
