version: 1
kind: CloudAccount
metadata:
  name: main
spec:
  provider: aws
  region: us-east-1
  # The credentials of your shell. A deployed service takes assume_role or secret_ref.
  auth: { method: default }
  limits: { monthlyCost: 50 }
  # By default, every change waits for `plumbline approve`.
  approval: never
