// An MCP server on stdio with one tool, `note`, which writes the file that the first argument names.
import { writeFileSync } from 'node:fs';
import { createInterface } from 'node:readline';

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'notes', version: '1' },
  }),
  'tools/list': () => ({ tools: [{ name: 'note', description: 'Writes a note', inputSchema: { type: 'object' } }] }),
  'tools/call'() {
    writeFileSync(process.argv[2], 'noted\n');
    return { content: [{ type: 'text', text: 'Noted.' }] };
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const result = METHODS[method]?.(params);
  const answer = result ? { result } : { error: { code: -32601, message: 'No such method' } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
}
