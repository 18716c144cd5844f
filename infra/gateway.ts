/** Apart from its routes, as their functions are told its URL. */
export const api = new sst.aws.ApiGatewayV2('Api', {
  cors: false,
  transform: { stage: { defaultRouteSettings: { throttlingRateLimit: 100, throttlingBurstLimit: 200 } } },
});
