import { serve } from '../../mcp/server.ts';
import { defineCommand } from '../command.ts';
import { durationFrom, text } from '../flags.ts';

export default defineCommand({
  builder: (yargs) =>
    yargs.options({ timeout: text('Answer each call within this time, while its work goes on; by default 45s') }),
  examples: [
    ['mcp', "The command to give to your agent's MCP settings"],
    ['mcp -C /home/me/shop --timeout 20s', 'For a client that starts elsewhere, and allows a call 30 seconds'],
  ],
  async handler({ timeout = '45s' }, { cwd }) {
    await serve(cwd, durationFrom(timeout.trim(), 'timeout', ['20s']));
    // Calls that are under way go on without this process, but their pipes would keep it alive.
    process.exit();
  },
});
