services:
  built:
    build:
      context: .
      dockerfile: app.Dockerfile
      target: app
      args: {WORD: "${WORD}", PYTHON: 3.10}
      labels: {built: here}
      network: none
      extra_hosts: ["mirror:192.0.2.9"]
      shm_size: 8m
      no_cache: true
      pull: false
