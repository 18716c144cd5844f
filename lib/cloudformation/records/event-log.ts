import type { ResourceStatus, StackStatus } from '@aws-sdk/client-cloudformation';
import { Format } from '../../store/format.ts';
import { sortable, type Range, type Stored, type Table } from '../../store/table.ts';

export interface StackEvent {
  readonly at: string;
  /** The logical path of a resource or a nested stack. It is empty for the stack itself. */
  readonly path: string;
  /** Absent for the stack itself. */
  readonly type?: string;
  readonly physicalId?: string;
  readonly status: ResourceStatus | StackStatus;
  readonly reason?: string;
  readonly token?: string;
  /** It tells of a replaced resource, and not of the one that has that path now. */
  readonly ofReplaced?: boolean;
}

/** How far a run's journal has been told, and what it has come to. */
export interface Tally {
  readonly slots: number;
  /** The calls that make or change a resource, and aren't done. */
  readonly writesLeft: number;
  /** The first few that failed to be made or changed. */
  readonly failed: readonly string[];
  /** Likewise, to be deleted. */
  readonly undeleted: readonly string[];
  /** A step has begun that may change something. */
  readonly touched: boolean;
  /** Removals have begun after the last write, so there is no way back. */
  readonly cleaning: boolean;
}

/** Events in the order that they happened. A page is written once, at a place that whoever derives it agrees on. */
export interface EventPage {
  readonly events: readonly StackEvent[];
  readonly tally?: Tally;
}

/** The parts of what is told under one status of a stack, in order. */
const PARTS = ['news', 'approval', 'journal', 'closing'] as const;
type Part = (typeof PARTS)[number];

interface Place {
  readonly id: string;
  readonly serial: number;
}

const PAGE = new Format<EventPage>('template-stack-events', 1);
const partitionOf = (id: string): string => `cfn-events#${id}`;
const placeOf = (serial: number, part: Part, index = 0): string =>
  `${sortable(serial)}-${PARTS.indexOf(part)}-${sortable(index)}`;

/** With reasons at their longest, a page of twice as many still fits an item. */
export const EVENTS_PER_PAGE = 100;

export function appendPage(
  table: Table,
  { id, serial }: Place,
  part: Part,
  index: number,
  page: EventPage,
): Promise<void> {
  return table.append(PAGE, { pk: partitionOf(id), sk: placeOf(serial, part, index) }, page);
}

export async function appendNews(
  table: Table,
  stack: Place & { readonly news: readonly StackEvent[] },
): Promise<void> {
  if (stack.news.length > 0) await appendPage(table, stack, 'news', 0, { events: stack.news });
}

export async function lastTally(table: Table, { id, serial }: Place): Promise<Tally | undefined> {
  const between = [placeOf(serial, 'journal'), placeOf(serial, 'journal', 1e13)] as const;
  const { items } = await table.query(PAGE, partitionOf(id), { between, descending: true, limit: 1 });
  return items[0]?.value.tally;
}

export function eventPages(table: Table, id: string, range: Range): AsyncGenerator<Stored<EventPage>> {
  return table.each(PAGE, partitionOf(id), range);
}

/** Oldest first, from the statuses after that one. */
export async function eventsSince(table: Table, id: string, serial: number): Promise<StackEvent[]> {
  const pages = await table.all(PAGE, partitionOf(id), { after: sortable(serial + 1) });
  return pages.flatMap(({ value }) => value.events);
}
