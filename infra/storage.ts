export const table = new sst.aws.Dynamo('Table', {
  fields: { pk: 'string', sk: 'string' },
  primaryIndex: { hashKey: 'pk', rangeKey: 'sk' },
  deletionProtection: true,
  transform: { table: { pointInTimeRecovery: { enabled: true } } },
});

export const bucket = new sst.aws.Bucket('Blobs', { versioning: true, cors: false });

// The service erases every version of a sealed blob. This catches any that a crash left behind.
export const sealedExpiry = new aws.s3.BucketLifecycleConfiguration('SealedExpiry', {
  bucket: bucket.name,
  rules: [
    {
      id: 'sealed',
      status: 'Enabled',
      filter: { prefix: 'sealed/' },
      noncurrentVersionExpiration: { noncurrentDays: 1 },
      expiration: { expiredObjectDeleteMarker: true },
    },
    // Each check of a stack that has drifted replaces its report.
    {
      id: 'drift',
      status: 'Enabled',
      filter: { prefix: 'drift/' },
      noncurrentVersionExpiration: { noncurrentDays: 1 },
    },
  ],
});
