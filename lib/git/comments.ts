import { sha256 } from '../model/digest.ts';
import type { GitHost, Upserted } from './hosting/host.ts';
import { renderReport, type Report } from './markdown.ts';

/** Keeps the one comment about `subject`. Comments on open requests are found by this marker, so it must not change. */
export function keepComment(
  host: GitHost,
  pullRequest: number,
  subject: string,
  report: Report,
): Promise<Upserted> {
  const marker = `<!-- plumbline-plan ${sha256(subject).slice(0, 16)} -->`;
  const body = renderReport(report, host.maxBodyLength - marker.length - 1);
  return host.upsertComment({ pullRequest, marker, body });
}
