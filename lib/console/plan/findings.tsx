import type { JSX } from 'preact';
import type { Effect, PolicyFinding } from '../../model/policy.ts';
import type { Label } from '../labels.ts';
import { Badge } from '../ui/badge.tsx';
import { List } from '../ui/lists.tsx';
import { Section } from '../ui/text.tsx';

/** The gravest first. */
const EFFECTS: Readonly<Record<Effect, Label>> = {
  deny: ['danger', 'Denied'],
  require_approval: ['warning', 'Needs approval'],
  warn: ['neutral', 'Warning'],
};

type Finding = Omit<PolicyFinding, 'rule'> & { rule?: string };

export function Findings(props: {
  findings: readonly Finding[];
  warnings: readonly string[];
}): JSX.Element | null {
  const all: Finding[] = [
    ...Object.keys(EFFECTS).flatMap((wanted) => props.findings.filter(({ effect }) => effect === wanted)),
    ...[...new Set(props.warnings)].map((message) => ({ effect: 'warn', message }) as const),
  ];
  if (all.length === 0) return null;
  return (
    <Section title="Policy and warnings">
      <List items={all} first={5}>
        {({ effect, message, resource, rule }) => (
          <li class="row">
            <span class="grow lines">
              {message}
              <span class="facts">
                {resource && <span>{resource}</span>}
                {rule && <span>rule {rule}</span>}
              </span>
            </span>
            <Badge label={EFFECTS[effect]} />
          </li>
        )}
      </List>
    </Section>
  );
}
