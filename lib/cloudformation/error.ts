const STATUS_BY_CODE = {
  AccessDenied: 403,
  AlreadyExistsException: 400,
  ChangeSetNotFound: 404,
  InsufficientCapabilitiesException: 400,
  InternalFailure: 500,
  InvalidAction: 400,
  InvalidChangeSetStatus: 400,
  LimitExceededException: 400,
  Throttling: 400,
  TokenAlreadyExistsException: 400,
  ValidationError: 400,
} as const;

/** As it goes on the wire, where the SDKs turn `ChangeSetNotFound` into their `ChangeSetNotFoundException`. */
export type ErrorCode = keyof typeof STATUS_BY_CODE;

/** A refusal in AWS's terms. Clients match on some of the messages, so those are AWS's too. */
export class CloudFormationError extends Error {
  override readonly name = 'CloudFormationError';
  readonly code: ErrorCode;
  readonly status: number;

  constructor(code: ErrorCode, message: string) {
    super(message);
    this.code = code;
    this.status = STATUS_BY_CODE[code];
  }
}

export function invalid(message: string): CloudFormationError {
  return new CloudFormationError('ValidationError', message);
}
