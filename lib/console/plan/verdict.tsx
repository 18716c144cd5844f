import type { JSX } from 'preact';
import type { PlanCost } from '../../model/cost.ts';
import { counted, figure, money, moneyMoved } from '../format.ts';
import { List } from '../ui/lists.tsx';
import { KeyName, TypeName } from '../ui/text.tsx';
import { Counts, Fated, tallyText } from './fate.tsx';
import { holdsData, lossesOf, resourceFate, tally, type Entry, type Loss } from './outline.ts';

/** Like `2 deletes and 1 replacement`. */
export function lossText(losses: readonly Loss[]): string {
  return tally(losses.map(({ fate }) => fate))
    .map(([fate, count]) => counted(count, fate === 'delete' ? 'delete' : 'replacement'))
    .join(' and ');
}

/** The first screen of a review: what is dangerous, what changes, and what it costs. */
export function Verdict({ entries, cost }: { entries: readonly Entry[]; cost?: PlanCost }): JSX.Element {
  const errors = entries.filter(({ fate }) => fate === 'error');
  const losses = lossesOf(entries);
  return (
    <div class="verdict">
      {losses.length > 0 && <Losses losses={losses} />}
      {errors.length > 0 && <Errors errors={errors} />}
      {losses.length + errors.length === 0 && <p class="card losses none success">Nothing is destroyed</p>}
      <Totals entries={entries} />
      <Price cost={cost} />
    </div>
  );
}

function Losses({ losses }: { losses: readonly Loss[] }): JSX.Element {
  return (
    <section class="card losses danger" aria-label="Deletes and replacements">
      <h2>{lossText(losses)}</h2>
      <List items={losses} first={4} class="lost">
        {(loss) => <Lost loss={loss} />}
      </List>
    </section>
  );
}

function Errors({ errors }: { errors: readonly Entry[] }): JSX.Element {
  return (
    <section class="card losses danger" aria-label="Errors">
      <h2>{counted(errors.length, 'item')} can’t be applied</h2>
      <List items={errors} first={2} class="lost">
        {({ key, change }) => (
          <li>
            <Fated fate="error">
              <KeyName name={key} />
              <span class="cause">{change.reason}</span>
            </Fated>
          </li>
        )}
      </List>
    </section>
  );
}

function Lost({ loss }: { loss: Loss }): JSX.Element {
  const { key, fate, resource, along } = loss;
  const isPart = resource !== undefined && !key.startsWith('TemplateResource/');
  return (
    <li>
      <Fated fate={fate}>
        <KeyName name={key} /> {isPart && <span class="key">› {resource.name}</span>}{' '}
        {resource && <TypeName {...resource} />}
        {along.length > 0 && (
          <small>{along.length === 1 ? along[0]?.type : `with ${counted(along.length, 'resource')}`}</small>
        )}
        <span class="cause">
          {holdsData(loss) && <b class="danger">Holds data. </b>}
          {resource?.reason}
        </span>
      </Fated>
    </li>
  );
}

function Totals({ entries }: { entries: readonly Entry[] }): JSX.Element {
  const changing = entries.map(({ fate }) => fate).filter((fate) => fate !== 'noop');
  const inside = entries
    .flatMap(({ change, sole }) => (sole ? [] : (change.resources ?? [])))
    .map(resourceFate)
    .filter((fate) => fate !== 'noop');
  return (
    <section class="card tile" aria-label="Totals">
      <h2>Changes</h2>
      <p class="figure">
        {figure(changing.length)} <small>of {counted(entries.length, 'item')}</small>
      </p>
      <Counts counts={tally(changing)} />
      {inside.length > 0 && <small>Resources: {tallyText(inside)}</small>}
    </section>
  );
}

function Price({ cost }: { cost?: PlanCost }): JSX.Element {
  return (
    <section class="card tile" aria-label="Monthly cost">
      <h2>Monthly cost</h2>
      <p class="figure">{cost ? moneyMoved(cost.diffTotalMonthlyCost) : '—'}</p>
      {cost ? (
        <span>
          {money(cost.pastTotalMonthlyCost)} → {money(cost.totalMonthlyCost)}
        </span>
      ) : (
        <small>This plan has no estimate</small>
      )}
      {cost && cost.unpriced.length > 0 && (
        <small class="word warning">Plus {cost.unpriced.length} unpriced</small>
      )}
    </section>
  );
}
