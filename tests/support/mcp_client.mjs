// Uses a server through the official TypeScript client, and prints what it got.
import { createRequire } from "node:module";

const [modules, command, ...args] = process.argv.slice(2);
const require = createRequire(`${modules}/`);
const { Client } = require("@modelcontextprotocol/sdk/client/index.js");
const { StdioClientTransport } = require("@modelcontextprotocol/sdk/client/stdio.js");

const client = new Client({ name: "test", version: "1" });
await client.connect(new StdioClientTransport({ command, args, env: process.env }));
const { resources } = await client.listResources();
console.log(JSON.stringify({
  tools: (await client.listTools()).tools.map((tool) => tool.name),
  call: await client.callTool({ name: "calculate", arguments: { expression: "2^10" } }),
  file: await client.readResource({ uri: resources[0].uri }),
  prompt: await client.getPrompt({ name: "literature_review", arguments: { topic: "tides" } }),
}));
await client.close();
