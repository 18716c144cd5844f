import { createHash } from 'node:crypto';
import { SERVICE } from '../../access/principal.ts';
import type { DriftReport, DriftSummary } from '../../contract/answers.ts';
import { timestamp } from '../../model/clock.ts';
import { PlumblineError } from '../../model/error.ts';
import { keyOf } from '../../model/key.ts';
import type { Ledger } from '../../model/step.ts';
import { Format } from '../../store/format.ts';
import type { ItemKey } from '../../store/table.ts';
import { documentsInForce } from '../gate/baseline.ts';
import { withCloudDrift } from '../cloud/drift.ts';
import type { Engine } from '../engine.ts';
import { nextSlot, type Pause } from '../jobs/jobs.ts';
import { withHosts } from '../records/ledger-store.ts';
import { announce } from '../notices/notices.ts';
import { observeAndPlan, requireAllRead } from '../planning/planning.ts';
import {
  findStack,
  findStackWithLedger,
  isLocked,
  noSuchStack,
  requireStack,
  type StackRecord,
} from '../records/stack-store.ts';
import { requireUnlocked } from '../gate/stops.ts';
import { wakeWriteBack } from '../sync/schedule.ts';
import type { DriftTask } from '../jobs/tasks.ts';

interface DriftRecord {
  readonly summary: DriftSummary;
  /** The documents and the ledger that were checked. The record says nothing about later ones. */
  readonly basis: string;
  /** Of the differences, so that the same drift is announced once. */
  readonly digest: string;
  /** The check had nothing to list, and so wrote no report. Most are like that, and a blob costs more than the rest. */
  readonly isEmpty?: boolean;
}

const DRIFT = new Format<DriftRecord>('drift', 1);
const REPORT = new Format<DriftReport['items']>('drift-report', 1);
const KEYS_IN_A_NOTICE = 5;

const recordKey = ({ id }: StackRecord): ItemKey => ({ pk: `drift#${id}`, sk: 'latest' });
const reportKey = ({ id }: StackRecord): string => `drift/${id}`;
const basisOf = ({ baseline, ledger }: StackRecord): string => `${baseline?.digest}/${ledger?.id}`;

export async function scheduleDrift(engine: Engine, { id, bounds }: StackRecord): Promise<void> {
  const interval = (await engine.settings()).get('stacks.drift_interval_seconds');
  const task = { type: 'drift', stack: bounds.name, stackId: id } as const;
  await engine.jobs.schedule(nextSlot(`drift.${id}`, interval * 1000, engine.clock.now()), task);
}

export async function workOnDrift(engine: Engine, task: DriftTask): Promise<Pause> {
  const { stored, ledger } = await findStackWithLedger(engine.table, task.stack);
  if (stored?.value.id !== task.stackId) return undefined;
  if (!isLocked(stored.value)) await check(engine, stored.value, ledger);
  await scheduleDrift(engine, stored.value);
  return undefined;
}

export async function checkDrift(engine: Engine, name: string): Promise<DriftReport> {
  const { stored, ledger } = await findStackWithLedger(engine.table, name);
  if (stored === undefined) throw noSuchStack(name);
  requireUnlocked(stored.value);
  const report = await check(engine, stored.value, ledger);
  if (report) return report;
  throw new PlumblineError('stack_locked', `The stack ${name} changed during the check; try again`);
}

/** Gives nothing if an apply began meanwhile, as its writes would pass for drift. */
async function check(engine: Engine, stack: StackRecord, ledger: Ledger): Promise<DriftReport | undefined> {
  const { table, archive, keyring, clock } = engine;
  const { name } = stack.bounds;
  const items = await differences(engine, stack, ledger);
  const after = (await findStack(table, name))?.value;
  if (after?.id !== stack.id || isLocked(after) || basisOf(after) !== basisOf(stack)) return undefined;

  const drifted = items.filter(({ action }) => action !== 'noop');
  const summary = { checked_at: timestamp(clock), drifted: drifted.length > 0, count: drifted.length };
  const digest = keyring.digest('drift', JSON.stringify(drifted));
  const before = (await table.get(DRIFT, recordKey(stack)))?.value;
  if (summary.drifted && digest !== before?.digest) {
    const keys = drifted.slice(0, KEYS_IN_A_NOTICE).map(keyOf).join(', ');
    const more = drifted.length > KEYS_IN_A_NOTICE ? ` and ${drifted.length - KEYS_IN_A_NOTICE} more` : '';
    const id = createHash('sha256')
      .update(`${stack.id}${digest}${before?.summary.checked_at}`)
      .digest('hex')
      .slice(0, 32);
    const text = `${name} has drifted: ${keys}${more}. To see how: plumbline stack drift ${name}`;
    await announce(engine, { id, type: 'drift_found', at: summary.checked_at, stack: name, text });
  }
  const isEmpty = items.length === 0;
  if (!isEmpty) await archive.put(REPORT, reportKey(stack), items);
  await table.put(DRIFT, recordKey(stack), { summary, basis: basisOf(stack), digest, isEmpty });
  await wakeWriteBack(engine, after);
  return { stack: name, ...summary, items };
}

/** Drift is the plan of the documents in force, for the keys that the stack still owns. */
async function differences(
  engine: Engine,
  stack: StackRecord,
  ledger: Ledger,
): Promise<DriftReport['items']> {
  if (stack.baseline === undefined) return [];
  const owned = withHosts(ledger);
  const desired = (await documentsInForce(engine, stack))
    .filter(({ key }) => owned.has(key))
    .map((resource) => ({ ...resource, movedFrom: undefined, dependsOn: undefined }));
  const principal = { identity: SERVICE, admin: true, grants: [] };
  const settings = await engine.settings();
  const { plan, observed } = await observeAndPlan(engine, {
    principal,
    settings,
    forDrift: true,
    cloudAccounts: stack.settings.cloud_accounts,
    modules: { stackId: stack.id, allowed: stack.settings.allow_modules },
    ledger,
    stack: stack.bounds,
    // A rotated secret that awaits a deploy is a change to apply, and no drift.
    proposal: {
      desired,
      options: { noDeploy: true, allowWeaken: true, partial: true },
      continueOnError: false,
      warnings: [],
    },
  });
  requireAllRead(plan);
  const items = plan.changes
    .filter(({ action, kept }) => action !== 'noop' || kept)
    .map((change) => {
      // Who last wrote a Module's record says nothing about who changed its resources.
      const { updated_by: by, updated_at: at } = change.resources ? {} : observed.record(keyOf(change));
      const reason = change.action === 'error' ? change.reason : undefined;
      return {
        ...change,
        reason,
        warnings: undefined,
        dependsOn: undefined,
        cloudPlanHash: undefined,
        changed_by: by,
        changed_at: at,
      };
    });
  return withCloudDrift(engine, engine.connect(principal), { stack, ledger, settings }, items);
}

/** For each stack, its last check, unless the stack has changed since. */
async function lastChecks(
  { table }: Engine,
  stacks: readonly StackRecord[],
): Promise<(DriftRecord | undefined)[]> {
  const records = await table.getMany(DRIFT, stacks.map(recordKey));
  return stacks.map((stack, index) => {
    const record = records[index]?.value;
    return record?.basis === basisOf(stack) ? record : undefined;
  });
}

export async function driftSummaries(
  engine: Engine,
  stacks: readonly StackRecord[],
): Promise<(DriftSummary | undefined)[]> {
  return (await lastChecks(engine, stacks)).map((record) => record?.summary);
}

export async function getDrift(engine: Engine, name: string): Promise<DriftReport> {
  const { value: stack } = await requireStack(engine.table, name);
  const [last] = await lastChecks(engine, [stack]);
  if (last === undefined)
    throw new PlumblineError('not_found', `${name} hasn't been checked for drift since it last changed`);
  const items = last.isEmpty ? [] : await engine.archive.get(REPORT, reportKey(stack));
  return { stack: name, ...last.summary, items };
}

export async function eraseDrift({ table, archive }: Engine, stack: StackRecord): Promise<void> {
  await table.delete(recordKey(stack));
  await archive.delete(reportKey(stack));
}
