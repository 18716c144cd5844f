version: 1
kind: Stack
metadata: { name: shop }
spec: { project: shop }
---
version: 1
kind: Project
metadata: { name: shop }
---
version: 1
kind: Module
metadata: { name: names }
spec:
  path: names
  vars: { prefix: shop }
---
version: 1
kind: App
metadata: { name: web }
spec:
  project: shop
  service:
    image: nginx:1.27
    env:
      QUEUE: ${{ outputs.names.queue }}
