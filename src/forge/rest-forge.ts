import type * as z from 'zod';
import type { BranchName } from '../domain/ids.ts';
import type { Client } from './client.ts';
import type { ForgePullRequest, PullRequestText } from './forge.ts';
import { ChangedPaths, type Pull, toPullRequest } from './replies.ts';

/** The requests that GitHub and Gitea take alike. */
export abstract class RestForge {
  /** The repository's path in the API. */
  protected readonly repo: string;
  /** The query for the largest page. */
  protected abstract readonly page: Record<string, number>;
  protected abstract readonly pullReply: z.ZodType<Pull>;

  constructor(
    protected readonly api: Client,
    repo: string,
  ) {
    this.repo = `/repos/${repo}`;
  }

  async filesOf(number: number): Promise<string[]> {
    const route = `GET ${this.repo}/pulls/${number}/files`;
    return (await this.api.list(ChangedPaths, [`list the files of #${number}`, route, this.page])).flat();
  }

  async create(branch: BranchName, base: BranchName, { title, body }: PullRequestText): Promise<ForgePullRequest> {
    const pull = { head: branch, base, title, body };
    return toPullRequest(
      await this.api.request(this.pullReply, ['open a pull request', `POST ${this.repo}/pulls`, pull]),
    );
  }

  update(number: number, { title, body }: PullRequestText): Promise<void> {
    return this.api.send([`edit #${number}`, `PATCH ${this.repo}/pulls/${number}`, { title, body }]);
  }

  close(number: number): Promise<void> {
    return this.api.send([`close #${number}`, `PATCH ${this.repo}/pulls/${number}`, { state: 'closed' }]);
  }
}
