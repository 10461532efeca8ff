import { createHash } from 'node:crypto';
import { createServer } from 'node:net';
import { codeOf, LanesError } from '../support/errors.ts';

const PORTS_PER_LANE = 10;
// Systems use ports from 32768 up for outgoing connections, and development servers usually use those below 20000.
const FIRST_PORT = 20_000;
const RANGES = 1200;
/** macOS lets a loopback address be bound beside a listener on all addresses, so each must be probed. */
const HOSTS = ['127.0.0.1', '::1', '0.0.0.0', '::'];

/**
 * Returns the first of ten free ports. The seed spreads out different repositories, whose runs cannot see each other.
 */
export async function findPorts(isTaken: (first: number) => boolean, seed: string): Promise<number> {
  const offset = createHash('sha256').update(seed).digest().readUInt32BE();
  for (let step = 0; step < RANGES; step++) {
    const first = FIRST_PORT + ((offset + step) % RANGES) * PORTS_PER_LANE;
    // `isTaken` is called twice, because another lane may take the range while it is being probed.
    if (!isTaken(first) && (await isRangeFree(first)) && !isTaken(first)) return first;
  }
  const last = FIRST_PORT + RANGES * PORTS_PER_LANE - 1;
  throw new LanesError('no-free-ports', { count: PORTS_PER_LANE, first: FIRST_PORT, last });
}

async function isRangeFree(first: number): Promise<boolean> {
  // Ports are probed one at a time, since each probe uses a file handle and many lanes start together.
  for (let port = first; port < first + PORTS_PER_LANE; port++) {
    for (const host of HOSTS) if (!(await isFree(port, host))) return false;
  }
  return true;
}

function isFree(port: number, host: string): Promise<boolean> {
  return new Promise((resolve) => {
    const server = createServer((socket) => socket.destroy());
    // Any other error means that nobody can listen there, as on a machine without IPv6.
    server.once('error', (error) => resolve(codeOf(error) !== 'EADDRINUSE'));
    server.listen(port, host, () => server.close(() => resolve(true)));
  });
}
