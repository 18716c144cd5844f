// oxlint-disable-next-line typescript/triple-slash-reference -- SST declares its globals this way.
/// <reference path="./.sst/platform/config.d.ts" />

export default $config({
  app: ({ stage }) => ({
    name: 'plumbline',
    home: 'aws',
    // The table and the bucket are the only record of what each stack owns, whatever the stage is called.
    removal: 'retain',
    protect: stage === 'production',
    providers: {
      aws: { package: '@pulumi/aws', version: '7.20.0' },
      random: { package: '@pulumi/random', version: '4.16.6' },
    },
  }),
  async run() {
    const { api } = await import('./infra/gateway.ts');
    await import('./infra/api.ts');
    const { alarms } = await import('./infra/alarms.ts');
    const { adminToken } = await import('./infra/secrets.ts');
    const { worker } = await import('./infra/worker.ts');
    await import('./infra/schedule.ts');
    return {
      url: api.url,
      adminTokenSecret: adminToken.arn,
      alarmTopic: alarms.arn,
      workerRole: worker.nodes.role.arn,
    };
  },
});
