import { cloudAddress } from '../../model/cloud.ts';
import type { PolicyFinding } from '../../model/policy.ts';
import type { DocumentPlan } from '../../plan/cloud/cloud-plan.ts';
import { doomed, type ResourcePlan } from '../../plan/cloud/resource-plan.ts';
import type { PlanInput } from '../../plan/input.ts';

type Input = Pick<PlanInput, 'ledger' | 'settings' | 'options'>;

const destroyedIn = ({ resources }: DocumentPlan): ResourcePlan[] =>
  resources.filter((plan) => doomed(plan) !== undefined && !doomed(plan)?.disposable);

/**
 * The planner refuses to delete a protected item or its data. This covers an item whose record stays while its
 * resources are replaced, or all go. It may still drop a part, like one job of an app.
 */
export function judgeProtection(document: DocumentPlan, { ledger }: Input): PolicyFinding[] {
  const { item, recordKey, wanted } = document.subject;
  if (!ledger.get(recordKey)?.protect) return [];
  return destroyedIn(document)
    .filter(
      ({ action, existing }) =>
        !existing?.tracked.condition && (action === 'replace' || !wanted?.resources.length),
    )
    .map(({ name, action }) => ({
      rule: 'metadata.protect',
      effect: 'deny',
      resource: cloudAddress(item.key, name),
      message: `It would be ${action}d, and ${item.key} is protected; first apply that without metadata.protect`,
    }));
}

/** A whole stack is destroyed by its name, and a template's rollback deletes what was just made, so there the cap only warns. */
export function judgeDestroys(
  documents: readonly DocumentPlan[],
  { settings, options }: Input,
): PolicyFinding[] {
  const rule = 'cloud.max_destroys';
  const addresses = documents.flatMap((document) =>
    destroyedIn(document).map(({ name }) => cloudAddress(document.subject.item.key, name)),
  );
  const cap = settings.get(rule);
  if (addresses.length <= cap) return [];
  const message = `The plan destroys ${addresses.length} in AWS, this one included, and the setting allows ${cap} at once`;
  return [
    {
      rule,
      effect: options.destroy || options.template?.undo ? 'warn' : 'deny',
      resource: addresses[0],
      message,
    },
  ];
}
