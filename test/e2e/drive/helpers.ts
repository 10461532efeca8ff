import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { expect, onTestFinished } from 'vitest';
import { LANES_BIN, type Sandbox } from '../../support/sandbox.ts';

/** Starts `lanes mcp` as the leader of a process group, and connects the SDK's client to it. */
export async function connect(box: Sandbox, { cwd = box.root, flags = [] as string[] } = {}) {
  const args = [process.execPath, LANES_BIN, 'mcp', ...flags];
  const transport = new StdioClientTransport({ command: 'setsid', args, cwd, env: box.env });
  const client = new Client({ name: 'test', version: '1' });
  const errors: Error[] = [];
  client.onerror = (error) => errors.push(error);
  await client.connect(transport);
  onTestFinished(async () => {
    await client.close();
    expect(errors).toEqual([]);
  });
  // The client checks replies against the schemas that it has listed.
  const { tools } = await client.listTools();

  /** Returns the first reply, which is `{ error }` for a tool error. */
  const callOnce = async (name: string, input = {}, signal?: AbortSignal) => {
    const { content, structuredContent, isError } = await client.callTool({ name, arguments: input }, { signal });
    const [{ text }] = content;
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(16_000);
    const reply = text.startsWith('{') ? JSON.parse(text) : { error: text };
    if (isError) expect(reply).toHaveProperty('error');
    else expect(structuredContent).toEqual(reply);
    return reply;
  };
  const call = async (name: string, input = {}) => {
    let reply = await callOnce(name, input);
    while (reply.stillGoing) reply = await callOnce('result', { call: reply.stillGoing.call });
    return reply;
  };
  return { client, tools, call, callOnce, pid: transport.pid as number };
}
