import { describe, expect, test } from 'vitest';
import { driverContract, onMoto } from './contract.ts';
import { change, destroy, drifted, make, read } from './lifecycle.ts';
import { answering, team } from './surroundings.ts';
import { leavesOthersAlone, unique } from './taken-names.ts';

const QUEUE = 'AWS::SQS::Queue';
const QUEUE_POLICY = 'AWS::SQS::QueuePolicy';

const allowing = (Action: string) => ({
  Version: '2012-10-17',
  Statement: [{ Effect: 'Allow', Principal: { Service: 'sns.amazonaws.com' }, Action, Resource: '100%' }],
});

onMoto('the drivers of queues, topics and rules', (world) => {
  const queue = (properties = {}) => world.make(QUEUE, properties);
  const queueArn = async () => (await queue()).attributes.Arn;

  driverContract(world, {
    type: QUEUE,
    given: async () => ({
      initial: {
        DelaySeconds: 5,
        KmsMasterKeyId: 'alias/aws/sqs',
        RedrivePolicy: { deadLetterTargetArn: await queueArn(), maxReceiveCount: '5' },
        ...team('web'),
      },
      updated: { DelaySeconds: undefined, RedrivePolicy: undefined, VisibilityTimeout: 90, ...team('data') },
      replaced: { QueueName: unique('orders') },
    }),
    attributes: ['Arn', 'QueueName', 'QueueUrl'],
  });
  leavesOthersAlone(world, QUEUE, () => ({ QueueName: unique('taken') }));

  describe('a queue', () => {
    test('that is FIFO gets a name that says so', async () => {
      const made = await queue({ FifoQueue: true, ContentBasedDeduplication: true });
      expect(made.attributes.QueueName).toMatch(/\.fifo$/);
      expect(drifted(made.applied, made)).toEqual([]);
    });

    test('is sent only what SQS takes, and goes back to its defaults', async () => {
      const sent: unknown[] = [];
      const noted = (input: { Attributes: object }, real: () => unknown) => (
        sent.push(input.Attributes),
        real()
      );
      const aws = answering(world.aws, { CreateQueue: noted, SetQueueAttributes: noted });
      const given = {
        FifoQueue: false,
        ContentBasedDeduplication: false,
        KmsMasterKeyId: 'k',
        DelaySeconds: 5,
      };
      const made = await make(aws, QUEUE, { ...given, SqsManagedSseEnabled: false });
      await change(made, {});
      expect(sent).toEqual([
        { DelaySeconds: '5', KmsMasterKeyId: 'k', SqsManagedSseEnabled: 'false' },
        { DelaySeconds: '0', KmsMasterKeyId: '', SqsManagedSseEnabled: 'true' },
      ]);
    });

    test('keeps its policy through an update', async () => {
      const made = await queue();
      const policy = await world.make(QUEUE_POLICY, { Queues: [made.id], PolicyDocument: allowing('sqs:*') });
      await change(made, { DelaySeconds: 1 });
      expect(drifted(policy.applied, await read(policy))).toEqual([]);
    });
  });

  driverContract(world, {
    type: QUEUE_POLICY,
    given: async () => {
      const [a, b, c] = [(await queue()).id, (await queue()).id, (await queue()).id];
      return {
        initial: { Queues: [a, b], PolicyDocument: allowing('sqs:SendMessage') },
        updated: { Queues: [b, c], PolicyDocument: JSON.stringify(allowing('sqs:*')) },
      };
    },
    attributes: ['Id'],
    untagged: true,
  });
  driverContract(world, {
    type: 'AWS::SQS::QueueInlinePolicy',
    given: async () => ({
      initial: { Queue: (await queue()).id, PolicyDocument: allowing('sqs:SendMessage') },
      updated: { PolicyDocument: allowing('sqs:*') },
      replaced: { Queue: (await queue()).id },
    }),
    untagged: true,
  });
  leavesOthersAlone(world, QUEUE_POLICY, async () => ({
    Queues: [(await queue()).id],
    PolicyDocument: allowing('sqs:*'),
  }));

  test("a policy doesn't spread to a queue that has one, nor take that one with it", async () => {
    const [ours, others] = [(await queue()).id, (await queue()).id];
    const theirs = await world.make(QUEUE_POLICY, { Queues: [others], PolicyDocument: allowing('sqs:*') });
    const made = await world.make(QUEUE_POLICY, {
      Queues: [ours],
      PolicyDocument: allowing('sqs:SendMessage'),
    });
    const applied = { ...made.applied, Queues: [ours, others] };
    await expect(change(made, applied)).rejects.toThrow('has a policy already');
    await destroy({ ...made, applied });
    expect(drifted(theirs.applied, await read(theirs))).toEqual([]);
  });
});
