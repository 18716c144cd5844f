import type { JSX } from 'preact';
import type { RevisionDetail, Stack } from '../../../contract/answers.ts';
import { links } from '../../../contract/links.ts';
import { counted } from '../../format.ts';
import { Notice } from '../../ui/states.tsx';

/** Why a revision didn't go through, and what to do now. */
export function Ending({ stack, revision }: { stack: Stack; revision: RevisionDetail }): JSX.Element | null {
  const { status, code, error, result, number } = revision;
  if (status !== 'failed' && status !== 'partial') return null;
  const applied = result?.applied ?? 0;
  const outcome = applied === 0 ? 'No item was applied' : `Only ${counted(applied, 'item')} went through`;
  return (
    <Notice
      tone={code === undefined || status === 'partial' ? 'danger' : 'warning'}
      title={code === 'plan_stale' ? 'This plan is out of date, so nothing was applied' : outcome}
    >
      {error !== undefined && <p>{error}</p>}
      <p>
        {stack.latest_revision > number ? (
          <a href={links.revision(stack.name, stack.latest_revision)}>Go to the latest revision</a>
        ) : (
          <>
            {code === undefined ? 'Mend the errors below and apply again' : 'A new apply makes a new plan'},
            or see the <a href={links.history(stack.name)}>history</a> to roll back.
          </>
        )}
      </p>
    </Notice>
  );
}
