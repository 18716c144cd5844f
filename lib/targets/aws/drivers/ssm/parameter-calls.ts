import {
  DeleteParametersCommand,
  GetParametersCommand,
  ListTagsForResourceCommand,
  paginateDescribeParameters,
  SSMClient,
  type ParameterMetadata,
} from '@aws-sdk/client-ssm';
import pMap from 'p-map';
import type { AwsSession } from '../../session.ts';
import { unlessMissing } from '../absence.ts';
import { batching } from '../batching.ts';
import { readTags, type Tag } from '../tags.ts';

const PARALLEL_TAG_READS = 4;

/** SSM trims a name, and takes `/a` and `a` for the same. */
const bare = (name = ''): string => name.trim().replace(/^\//, '');

function inOrderOf<Item extends { Name?: string }>(
  names: readonly string[],
  items: readonly Item[] = [],
): (Item | undefined)[] {
  const byName = new Map(items.map((item) => [bare(item.Name), item]));
  return names.map((name) => byName.get(bare(name)));
}

/** It never decrypts. */
export const getParameter = batching(10, async (aws, Names) => {
  const { Parameters } = await aws.client(SSMClient).send(new GetParametersCommand({ Names }));
  return inOrderOf(Names, Parameters);
});

export const describeParameter = batching(50, async (aws, Values) => {
  const found: ParameterMetadata[] = [];
  const pages = paginateDescribeParameters(
    { client: aws.client(SSMClient), pageSize: 50 },
    { ParameterFilters: [{ Key: 'Name', Option: 'Equals', Values }] },
  );
  for await (const { Parameters = [] } of pages) if (found.push(...Parameters) >= Values.length) break;
  return inOrderOf(Values, found);
});

async function listTags(aws: AwsSession, ResourceId: string): Promise<Tag[] | undefined> {
  const command = new ListTagsForResourceCommand({ ResourceType: 'Parameter', ResourceId });
  const answer = await unlessMissing(aws.client(SSMClient).send(command), 'InvalidResourceId');
  return answer && readTags(answer.TagList);
}

/** No call tells the tags of many. They are gathered only so that few are asked for at once. */
export const parameterTags = batching(50, (aws, names) =>
  pMap(names, (name) => listTags(aws, name), { concurrency: PARALLEL_TAG_READS }),
);

/** One that is gone already is no error. */
export const deleteParameter = batching(10, async (aws, Names) => {
  await aws.client(SSMClient).send(new DeleteParametersCommand({ Names }));
  return Names;
});
