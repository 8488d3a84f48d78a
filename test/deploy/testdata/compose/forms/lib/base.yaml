services:
  base:
    image: shc-test/app:1
    command: [testapp]
    stop_signal: SIGINT
    env_file: base.env
    labels: {layer: base, base: kept}
    healthcheck: {test: exit 0, interval: 1s}
