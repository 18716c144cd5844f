import type { JSX } from 'preact';
import type { StateDiff } from '../../../contract/states.ts';
import { ResourceRow } from '../../plan/change-row.tsx';
import { Fields } from '../../plan/fields.tsx';
import { List } from '../../ui/lists.tsx';

export function StateChanges({ resources, outputs }: StateDiff): JSX.Element {
  if (resources.length + outputs.length === 0) return <p class="muted">No resource or output differs.</p>;
  return (
    <>
      <List items={resources} first={20} class="rows nested">
        {(resource) => <ResourceRow key={resource.name} resource={resource} />}
      </List>
      <Fields rows={outputs} />
    </>
  );
}
