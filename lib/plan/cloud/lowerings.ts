import type { KindName } from '../../model/key.ts';
import type { Lowering } from './lowering.ts';
import { alertRule } from './lowerings/alarm.ts';
import { app } from './lowerings/app/app.ts';
import { domain, loadBalancer } from './lowerings/attachments.ts';
import { bucket } from './lowerings/bucket.ts';
import { database } from './lowerings/database.ts';
import { instance } from './lowerings/instance.ts';
import { network } from './lowerings/network.ts';
import { runtime } from './lowerings/runtime.ts';
import { templateResource } from './lowerings/template-resource.ts';
import { refusing } from './lowerings/verdicts.ts';

export { accountOf } from './lowerings/account.ts';

/** The kinds whose documents can become AWS resources. */
export const LOWERINGS: Partial<Record<KindName, Lowering>> = {
  Project: refusing(runtime),
  Environment: refusing(runtime),
  CloudNetwork: network,
  CloudInstance: refusing(instance),
  CloudBucket: bucket,
  Database: refusing(database),
  App: refusing(app),
  Domain: domain,
  LoadBalancer: loadBalancer,
  AlertRule: refusing(alertRule),
  TemplateResource: templateResource,
};
