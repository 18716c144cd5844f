AWSTemplateFormatVersion: '2010-09-09'
Description: Takes orders from a queue, and keeps them in a table.

Parameters:
  Stage:
    Type: String
    Default: test
    AllowedValues: [test, prod]
  KeyName:
    Type: String
    Default: id
    AllowedPattern: '[a-z]+'

Mappings:
  Stages:
    test: { RetentionSeconds: 3600 }
    prod: { RetentionSeconds: 1209600 }

Conditions:
  IsProd: !Equals [!Ref Stage, prod]

Resources:
  Queue:
    Type: AWS::SQS::Queue
    Properties:
      MessageRetentionPeriod: !FindInMap [Stages, !Ref Stage, RetentionSeconds]
      RedrivePolicy: !If
        - IsProd
        - { deadLetterTargetArn: !GetAtt Failures.Arn, maxReceiveCount: 5 }
        - !Ref AWS::NoValue
  Failures:
    Type: AWS::SQS::Queue
    Condition: IsProd
  Table:
    Type: AWS::DynamoDB::Table
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions: [{ AttributeName: !Ref KeyName, AttributeType: S }]
      KeySchema: [{ AttributeName: !Ref KeyName, KeyType: HASH }]

Outputs:
  QueueUrl:
    Value: !Ref Queue
  TableName:
    Value: !Ref Table
    Export: { Name: !Sub '${AWS::StackName}-table' }
