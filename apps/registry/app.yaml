name: registry
version: 1.0.0
description: A private registry of container images, with a login
vars:
  user: {default: registry, pattern: '[\w.@-]+'}
  password: {generate: 32, pattern: '[ -~]{8,72}'}
  http_secret: {generate: 32, description: Signs the state of uploads}
  memory: {type: size, default: 256m, description: The memory limit}
web: {service: registry, port: 5000, health: /}
