version: "3.8"

include:
  - parts/listed.yaml
  - {path: parts/built.yaml, project_directory: parts/image, env_file: parts/built.env}

x-idle: &idle
  image: shc-test/app:${TAG:-1}
  command: [testapp]
  restart: always
x-labels: &labels
  team: web
  tier: 1

services:
  mapped:
    <<: *idle
    restart: no
    init: yes
    scale: 1
    env_file:
      - service.env
      - {path: raw.env, format: raw}
      - {path: missing.env, required: false}
    environment:
      NUMBER: 8080
      NEGATIVE: -1
      FRACTION: 0.5
      VERSION: 1.10
      OCTAL: 010
      HEX: 0x10
      EXPONENT: 1e3
      PAIR: 22:22
      DAY: 2024-01-02
      LOWER: true
      CAPITAL: True
      WORD: yes
      SWITCH: off
      EMPTY: ""
      PLAIN:
      UNSET:
      SHADOWED: by environment
      FILLED: ${QUOTED}/${LITERAL}/${EXPORTED}/${MISSING:-default}/${PLAIN:+set}/$$5
      PROJECT: ${COMPOSE_PROJECT_NAME}
      LINES: |
        one
        two
    label_file: service.labels
    labels:
      <<: *labels
      tier: 2
      enabled: true
    extra_hosts: {one: 192.0.2.1, two: [192.0.2.3, 192.0.2.2]}

  layered:
    extends: {file: lib/base.yaml, service: base}
    environment: [OWN=own, LISTED=own]
    dns: [192.0.2.1]
    dns_search: [own.example.test]
    depends_on: [mapped]

  chosen:
    extends: layered
    profiles: [chosen]

  left-out:
    <<: *idle
    profiles: [other]
