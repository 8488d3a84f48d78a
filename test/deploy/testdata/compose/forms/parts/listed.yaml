services:
  listed:
    image: shc-test/declaring:1
    entrypoint: sh -c "exec testapp"
    environment: [VERSION=1.10, "EQUALS=a=b", EMPTY=, PLAIN, UNSET, FROM_IMAGE, 'QUOTES="kept"']
    labels: [tier=1, bare]
    sysctls: [net.core.somaxconn=512]
    tmpfs: /run
    dns_search: example.test
    logging: {options: {max-file: 5, tag: listed}}
