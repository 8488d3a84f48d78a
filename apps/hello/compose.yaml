services:
  web:
    image: shc.invalid/self # the image that each node makes of the shc binary
    command: [hello]
    user: "65534:65534"
    read_only: true
    restart: unless-stopped
    environment:
      GREETING: ${greeting}
      STACK: ${shc_stack}
