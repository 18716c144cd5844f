import { GetParameterCommand, SSMClient } from '@aws-sdk/client-ssm';
import { Refused } from '../driver.ts';
import { required, unlessMissing } from '../drivers/absence.ts';
import type { AwsSession } from '../session.ts';

export async function parameterNamed(aws: AwsSession, name: string): Promise<string> {
  const value = await findParameter(aws, name);
  if (value === null) throw new Refused(`${aws.region} has no SSM parameter ${name}`);
  return value;
}

export async function findParameter(aws: AwsSession, Name: string): Promise<string | null> {
  const answer = await unlessMissing(
    aws.client(SSMClient).send(new GetParameterCommand({ Name })),
    'ParameterNotFound',
  );
  if (answer === undefined) return null;
  // A parameter's value isn't treated as a secret.
  if (answer.Parameter?.Type === 'SecureString') {
    throw new Refused(`The SSM parameter ${Name} is a SecureString; keep it in Secrets Manager`);
  }
  return required(answer.Parameter?.Value);
}
