import {
  CloudWatchClient,
  DeleteAlarmsCommand,
  DescribeAlarmsCommand,
  ListTagsForResourceCommand,
  PutMetricAlarmCommand,
  TagResourceCommand,
  UntagResourceCommand,
  type PutMetricAlarmInput,
} from '@aws-sdk/client-cloudwatch';
import { compareText, type JsonObject } from '../../../../model/json.ts';
import type { Driver, DriverContext } from '../../driver.ts';
import { required, visible } from '../absence.ts';
import { isOutdated, type Plain } from '../changes.ts';
import { createUnlessHeld, idIfOurs, type Holder } from '../claim.ts';
import { readTags, syncTags, wantedTags, type Tag, type Tagged } from '../tags.ts';

const SAME_IN_API = [
  'ActionsEnabled',
  'AlarmActions',
  'AlarmDescription',
  'AlarmName',
  'ComparisonOperator',
  'DatapointsToAlarm',
  'Dimensions',
  'EvaluateLowSampleCountPercentile',
  'EvaluationPeriods',
  'ExtendedStatistic',
  'InsufficientDataActions',
  'MetricName',
  'Metrics',
  'Namespace',
  'OKActions',
  'Period',
  'Statistic',
  'Threshold',
  'ThresholdMetricId',
  'TreatMissingData',
  'Unit',
] as const;

type Settings = Plain<Partial<Pick<PutMetricAlarmInput, (typeof SAME_IN_API)[number]>>>;
type Properties = Tagged & Settings;

interface Alarm extends Holder {
  readonly arn: string;
  readonly tags: Tag[];
  readonly settings: JsonObject;
}

const cloudWatch = (context: DriverContext): CloudWatchClient => context.aws.client(CloudWatchClient);
const nameOf = (context: DriverContext, { AlarmName }: Properties): string =>
  AlarmName ?? context.generatedName(255);

async function describe(context: DriverContext, id: string): Promise<Alarm | undefined> {
  const client = cloudWatch(context);
  const live = (await client.send(new DescribeAlarmsCommand({ AlarmNames: [id] }))).MetricAlarms?.[0];
  if (live === undefined) return undefined;
  const arn = required(live.AlarmArn);
  const { Tags } = await client.send(new ListTagsForResourceCommand({ ResourceARN: arn }));
  const { AlarmActions = [], OKActions = [], Dimensions = [] } = live;
  const whole: Settings = {
    ...live,
    AlarmActions: AlarmActions.toSorted(),
    OKActions: OKActions.toSorted(),
    Dimensions: Dimensions.toSorted((a, b) => compareText(a.Name ?? '', b.Name ?? '')),
  };
  const settings = Object.fromEntries(SAME_IN_API.map((name) => [name, whole[name]]));
  return { id, arn, tags: readTags(Tags), settings };
}

/** It replaces the whole alarm, but sets tags only on a new one. */
async function put(context: DriverContext, AlarmName: string, properties: Properties): Promise<string> {
  const Tags = wantedTags(context, properties);
  await cloudWatch(context).send(new PutMetricAlarmCommand({ ...properties, AlarmName, Tags }));
  return AlarmName;
}

export const driver: Driver<Properties> = {
  properties: [...SAME_IN_API, 'Tags'],
  repeatable: true,

  async create(context, properties) {
    const name = nameOf(context, properties);
    return createUnlessHeld(context, await describe(context, name), () => put(context, name, properties));
  },

  find: async (context, properties) =>
    idIfOurs(context, await describe(context, nameOf(context, properties))),

  async update(context, id, properties, before) {
    const { arn: ResourceARN, tags, settings } = visible(await describe(context, id), id);
    if (isOutdated(properties, settings, before)) await put(context, id, properties);
    await syncTags(
      context,
      { live: tags, properties, before },
      {
        set: (Tags) => cloudWatch(context).send(new TagResourceCommand({ ResourceARN, Tags })),
        remove: (TagKeys) => cloudWatch(context).send(new UntagResourceCommand({ ResourceARN, TagKeys })),
      },
    );
  },

  async read(context, id) {
    const live = await describe(context, id);
    return live && { id, properties: { ...live.settings, Tags: live.tags }, attributes: { Arn: live.arn } };
  },

  async delete(context, id) {
    if (await describe(context, id))
      await cloudWatch(context).send(new DeleteAlarmsCommand({ AlarmNames: [id] }));
  },
};
