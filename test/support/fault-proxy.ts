// A proxy on loopback that breaks chosen requests to a forge's API, or those of git over HTTP.
// It runs in the test's process, so reach it only with asynchronous calls: `box.git` would block it.
import { once } from 'node:events';
import { createServer, request as forward, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { onTestFinished } from 'vitest';

export type Fault =
  /** Resets the connection, and forwards nothing. */
  | 'refuse'
  | 'hang'
  /** Forwards the request, and resets the connection once the server has answered. */
  | 'drop-reply'
  /** Forwards the request, and breaks off after the reply's headers. */
  | 'cut-reply'
  /** Answers in the server's place. */
  | { status: number; headers?: Record<string, string>; body?: object | string };

interface Rule {
  fault: Fault;
  match: RegExp;
  times: number;
}

export async function faultProxy(target: string) {
  let rules: Rule[] = [];
  const requests: string[] = [];

  const server = createServer((request, response) => {
    const line = `${request.method} ${request.url}`;
    requests.push(line);
    const rule = rules.find(({ match, times }) => times > 0 && match.test(line));
    if (rule) rule.times--;
    respond(request, response, target, rule?.fault);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const { port } = server.address() as AddressInfo;

  return {
    url: `http://127.0.0.1:${port}`,
    /** Returns an address of the server, such as a `pushUrl`, changed to go through the proxy. */
    via: (address: string) => address.replace(new URL(target).host, `127.0.0.1:${port}`),
    /** Every request so far, as `METHOD /path?query`. That is also what `match` is tried on. */
    requests,
    /** The newest rule that matches a request applies. */
    fail(fault: Fault, { match = /./, times = Number.POSITIVE_INFINITY } = {}) {
      rules.unshift({ fault, match, times });
    },
    /** Passes every request on again. */
    pass() {
      rules = [];
    },
  };
}

function respond(request: IncomingMessage, response: ServerResponse, target: string, fault: Fault | undefined): void {
  const reset = () => response.destroy();
  if (fault === 'hang') return;
  if (fault === 'refuse') return void reset();
  if (typeof fault === 'object') {
    const { status, headers, body = '' } = fault;
    const [type, text] = typeof body === 'string' ? ['text/html', body] : ['application/json', JSON.stringify(body)];
    return void response.writeHead(status, { 'content-type': type, ...headers }).end(text);
  }
  const { method, headers, url: path } = request;
  const upstream = forward(target, { method, headers, path, agent: false }, (reply) => {
    if (fault === 'drop-reply') return void reply.resume().on('end', reset);
    response.writeHead(reply.statusCode as number, reply.headers);
    if (fault === 'cut-reply') response.write('[', () => reply.resume().on('end', reset));
    else reply.on('error', reset).pipe(response);
  });
  request.pipe(upstream.on('error', reset));
}
