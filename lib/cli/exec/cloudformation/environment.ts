import type { Account } from '../../../model/cloud.ts';
import type { Environment } from '../../host.ts';
import { invalid } from '../../input/read.ts';

/** What makes AWS's tools call the relay, and not CloudFormation itself or a proxy. */
export function environmentFor(endpoint: string, { region }: Account, env: Environment): Environment {
  if (env.AWS_IGNORE_CONFIGURED_ENDPOINT_URLS?.toLowerCase() === 'true')
    throw invalid(
      'AWS_IGNORE_CONFIGURED_ENDPOINT_URLS is true, so the command would go past Plumbline. Unset it',
    );
  const usesProxy = Object.entries(env).some(
    ([name, value]) => value && /^(?:https?|all)_proxy$/i.test(name),
  );
  const direct = env.no_proxy || env.NO_PROXY;
  const unproxied = [direct, new URL(endpoint).hostname].filter(Boolean).join(',');
  return {
    AWS_ENDPOINT_URL_CLOUDFORMATION: endpoint,
    // A profile may say otherwise.
    AWS_IGNORE_CONFIGURED_ENDPOINT_URLS: 'false',
    ...(!env.AWS_REGION && !env.AWS_DEFAULT_REGION && { AWS_REGION: region, AWS_DEFAULT_REGION: region }),
    ...(usesProxy && direct !== '*' && { no_proxy: unproxied, NO_PROXY: unproxied }),
  };
}
