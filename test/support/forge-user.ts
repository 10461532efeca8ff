// What the real Gitea and the stand-in for GitHub have in common.

export type ForgeUser = ReturnType<typeof forgeUser>;
export type StatusState = 'pending' | 'success' | 'failure' | 'error';
export type ReviewEvent = 'approve' | 'request-changes' | 'comment';
export interface ReviewComment {
  path: string;
  line: number;
  body: string;
}

/** A protected branch takes no pushes. */
export interface Protection {
  /** The statuses that must have passed. */
  checks?: string[];
  approvals?: number;
  /** Refuses to merge a pull request that is behind the branch. */
  upToDate?: boolean;
}

export function forgeUser(name: string, token: string, urls: { api: string; repo: string; push: string }) {
  return {
    name,
    token,
    pushUrl: urls.push,
    /** Returns the reply's JSON, and throws on an error. A path with no leading slash starts at the repository. */
    async api(method: string, path: string, body?: object) {
      const url = path.startsWith('/') ? path : `/repos/${urls.repo}${path && '/'}${path}`;
      const reply = await fetch(`${urls.api}${url}`, {
        method,
        headers: { authorization: `token ${token}`, 'content-type': 'application/json' },
        body: JSON.stringify(body),
      });
      const text = await reply.text();
      if (!reply.ok) throw new Error(`${method} ${url} as ${name}: ${reply.status} ${text}`);
      return text ? JSON.parse(text) : undefined;
    },
  };
}
