export const handler = async ({ Records }) => ({ received: Records.length });
