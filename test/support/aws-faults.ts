import { AsyncLocalStorage } from 'node:async_hooks';
import { STSClient } from '@aws-sdk/client-sts';
import type { HttpRequest } from '@smithy/types';
import { onTestFinished } from 'vitest';
import type { Cluster } from './cluster.ts';
import { callOf } from './moto-relay.ts';
import type { Fault } from './operations.ts';

/** Puts a process's calls to AWS through the same fault as its uses of the stores, so that they die with it. */
export function withAwsFaults(cluster: Cluster, endpoint: string): Cluster {
  const faults = new AsyncLocalStorage<Fault | undefined>();
  const transport = Object.getPrototypeOf(new STSClient().config.requestHandler);
  const { handle } = transport;
  transport.handle = function (request: HttpRequest, options: unknown) {
    const fault = faults.getStore();
    const perform = () => handle.call(this, request, options);
    if (!fault || String(request.port) !== new URL(endpoint).port) return perform();
    const url = `?${Object.keys(request.query ?? {})[0] ?? ''}`;
    const { action } = callOf({ ...request, url }, request.body ?? '');
    // Reads count as writes here, so that a rehearsal lists them too.
    return fault({ store: 'aws', writes: true, names: [`aws ${action}`] }, perform);
  };
  onTestFinished(() => {
    transport.handle = handle;
    // Or it would slow every promise of the files that this worker runs next.
    faults.disable();
  });
  return {
    ...cluster,
    spawn(fault) {
      const process = cluster.spawn(fault);
      return { ...process, work: () => faults.run(fault, process.work) };
    },
  };
}
