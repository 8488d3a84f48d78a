services:
  layered:
    command: testapp -port '8081'
    environment: {OWN: overridden, LISTED: !reset null}
    labels: [layer=override]
    stop_signal: !reset null
    dns: [192.0.2.2]
    dns_search: !override [override.example.test]
    healthcheck: {retries: 2}
