// promptfoo takes its mock tools from an MCP server. This is the lightest that can be: no SDK.
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";

const { tools } = JSON.parse(readFileSync("work.json", "utf8"));
const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "mocks", version: "1" },
  }),
  "tools/list": () => ({
    tools: tools.map(({ input_schema, ...tool }) => ({ ...tool, inputSchema: input_schema })),
  }),
  "tools/call": ({ name, arguments: params }) => {
    const id = name === "create_task" ? "task-1" : "reminder-1";
    return { content: [{ type: "text", text: JSON.stringify({ ...params, id }) }] };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) {
    console.log(JSON.stringify({ jsonrpc: "2.0", id, result: methods[method]?.(params) ?? {} }));
  }
}
