name: traefik
version: 1.0.0
description: The Traefik reverse proxy, on ports of its own, for routing that the gateway does not do
vars:
  http_port: {type: int, default: 8080, description: The node's port for HTTP}
  https_port: {type: int, default: 8443, description: The node's port for HTTPS}
  domain: {pattern: '[a-z0-9.-]+', description: The host name to send to upstream. Without one it gets every request}
  upstream: {default: "integration+backend://url", pattern: 'https?://[\w.:/-]+', description: A URL; or plug in a backend}
  routes: {description: "More of Traefik's dynamic configuration, as YAML"}
  dashboard_user: {default: admin, pattern: '[\w.@-]+'}
  dashboard_password: {generate: 24, pattern: '[ -~]{8,72}'}
  memory: {type: size, default: 256m, description: The memory limit}
web: {service: traefik, port: 8081, health: /ping}
plugs:
  backend: {interface: http}
