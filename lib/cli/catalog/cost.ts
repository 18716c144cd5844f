import { argument, command, group, list, oneOf, text, type Values } from '../declare.ts';
import { terraformOptions } from './terraform-options.ts';

const costOptions = {
  path: argument(
    'documents, a template, a plan, a state, or a Terraform or Terragrunt folder; - reads standard input',
  ),
  usageFile: text('file', "how much resources are used, in Infracost's format"),
  compareTo: text('path', 'take the past from another input, or from what `cost --json` printed'),
  format: oneOf(['text', 'markdown'], 'how to print the estimate (default: text)'),
  region: text('region', 'for resources whose region the input lacks (default: AWS_REGION, or us-east-1)'),
  ...terraformOptions,
};
export type CostOptions = Values<typeof costOptions>;

export const cost = command('cost', {
  summary: 'Estimate what infrastructure costs a month, with no service and no network',
  parameters: costOptions,
  examples: [
    'plumbline cost plan.json --usage-file usage.yml',
    'plumbline cost template.yaml --var InstanceType=m7g.large',
    'plumbline cost infra --compare-to main.json --format markdown',
  ],
  load: async () => (await import('../commands/cost.ts')).cost,
});

const updateOptions = {
  region: list('region', 'a region to refresh (default: all, which is many gigabytes)'),
  url: text('url', "a mirror of AWS's bulk price list"),
};
export type PricesUpdateOptions = Values<typeof updateOptions>;

export const prices = group('prices', 'Keep the price catalog current', [
  command('update', {
    summary: "Refresh prices from AWS's bulk price list",
    parameters: updateOptions,
    examples: ['plumbline prices update --region eu-west-1'],
    load: async () => (await import('../commands/prices.ts')).update,
  }),
]);
