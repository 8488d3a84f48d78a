package manifest

import (
	"shc/modules/bundle"
	"shc/modules/spec"
)

const starterHead = `
version: 0.1.0
description: Say here what it is, for those who search
`

const starterRest = `vars:
  greeting: {default: Hello, description: What the page says}
  # api_key: {generate: 32}
web: {service: web, port: 8080, health: /}
# plugs:
#   db: {interface: postgres, required: true}
# hooks:
#   pre_upgrade: {service: web, run: ./migrate}
# jobs:
#   digest: {service: web, run: ./send-digest, schedule: "0 7 * * *"}
`

const starterCompose = `services:
  web:
    # A page that needs no registry. Put your own image and command here.
    image: ` + spec.SelfImage + `
    command: [hello]
    restart: unless-stopped
    environment:
      GREETING: ${greeting}
      STACK: ${shc_stack}
    deploy:
      resources:
        limits: {memory: 128M}
`

// Starter returns the files of a new app, app.yaml first. For a compose file that exists, it has only that.
func Starter(name string, composed bool) []bundle.File {
	head := "name: " + name + starterHead
	if composed {
		const advice = "# Declare here each var that the compose file takes, unless .env has it.\nvars: {}\n# web: {service: web, port: 8080}\n"
		return []bundle.File{{Path: appFile, Content: []byte(head + advice)}}
	}
	return []bundle.File{{Path: appFile, Content: []byte(head + starterRest)}, {Path: composeNames()[0], Content: []byte(starterCompose)}}
}
