name: static-site
version: 1.0.0
description: Static files served by nginx. A VApp with a folder named public brings your own
vars:
  title: {default: It works, description: What the page says until there is another}
  memory: {type: size, default: 64m, description: The memory limit}
web: {service: web, port: 80, health: /}
sockets:
  http:
    interface: http
    service: web
    values: {host: "${link_host}", port: "80", url: "http://${link_host}"}
