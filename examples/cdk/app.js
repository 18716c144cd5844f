// `--context second=true` gives its next version.
import { App, CfnOutput, Duration, RemovalPolicy, Stack } from 'aws-cdk-lib';
import { AttributeType, BillingMode, Table } from 'aws-cdk-lib/aws-dynamodb';
import { Role, ServicePrincipal } from 'aws-cdk-lib/aws-iam';
import { Code, Function as LambdaFunction, Runtime } from 'aws-cdk-lib/aws-lambda';
import { SqsEventSource } from 'aws-cdk-lib/aws-lambda-event-sources';
import { Queue } from 'aws-cdk-lib/aws-sqs';

const app = new App();
const second = app.node.tryGetContext('second') === 'true';
const stack = new Stack(app, 'orders');

const queue = new Queue(stack, 'Queue', { visibilityTimeout: Duration.seconds(second ? 90 : 60) });
const table = new Table(stack, 'Table', {
  partitionKey: { name: second ? 'order' : 'id', type: AttributeType.STRING },
  billingMode: BillingMode.PAY_PER_REQUEST,
  removalPolicy: RemovalPolicy.DESTROY,
});
const handler = new LambdaFunction(stack, 'Handler', {
  runtime: Runtime.NODEJS_22_X,
  handler: 'index.handler',
  code: Code.fromAsset('handler'),
  role: new Role(stack, 'Role', { assumedBy: new ServicePrincipal('lambda.amazonaws.com') }),
  environment: { TABLE: table.tableName },
  events: [new SqsEventSource(queue)],
});
table.grantWriteData(handler);

const output = (name, value) => new CfnOutput(stack, name, { value });
output('QueueUrl', queue.queueUrl);
output('TableName', table.tableName);
output('FunctionName', handler.functionName);
