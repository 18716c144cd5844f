/** The common AWS types whose contents go with them: CloudFormation's name, less `AWS::`, and Terraform's, less `aws_`. */
const TYPES = {
  'Backup::BackupVault': 'backup_vault',
  'Cognito::UserPool': 'cognito_user_pool',
  'DocDB::DBCluster': 'docdb_cluster',
  'DynamoDB::GlobalTable': 'dynamodb_global_table',
  'DynamoDB::Table': 'dynamodb_table',
  'EC2::Instance': 'instance',
  'EC2::Volume': 'ebs_volume',
  'ECR::Repository': 'ecr_repository',
  'EFS::FileSystem': 'efs_file_system',
  'ElastiCache::CacheCluster': 'elasticache_cluster',
  'ElastiCache::ReplicationGroup': 'elasticache_replication_group',
  'Kinesis::Stream': 'kinesis_stream',
  'KMS::Key': 'kms_key',
  'Logs::LogGroup': 'cloudwatch_log_group',
  'MSK::Cluster': 'msk_cluster',
  'Neptune::DBCluster': 'neptune_cluster',
  'OpenSearchService::Domain': 'opensearch_domain',
  'RDS::DBCluster': 'rds_cluster',
  'RDS::DBInstance': 'db_instance',
  'Redshift::Cluster': 'redshift_cluster',
  'S3::Bucket': 's3_bucket',
  'SecretsManager::Secret': 'secretsmanager_secret',
  'SQS::Queue': 'sqs_queue',
};

export const DATA_TYPES: ReadonlySet<string> = new Set(
  Object.entries(TYPES).flatMap(([template, module]) => [`AWS::${template}`, `aws_${module}`]),
);
