name: hello
version: 1.0.0
description: A page that says hello. It needs no registry.
vars:
  greeting: {default: Hello from shc, description: What the page says}
web: {service: web, port: 8080, health: /}
