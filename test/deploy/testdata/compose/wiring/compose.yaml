services:
  front:
    image: shc-test/app:1
    command: [testapp]
    container_name: door
    mac_address: 02:00:00:00:00:0a
    links: ["store:shelf"]
    dns: 192.0.2.53
    dns_opt: [ndots:2]
    dns_search: [b.example.test, a.example.test]
    extra_hosts: ["one:192.0.2.1", "six=2001:db8::1", "node:host-gateway"]
    expose: [7000, 7001-7002/udp]
    ports:
      - 18080:8080
      - 127.0.0.1:18081-18082:81-82
      - 18053:53/udp
      - 9000
      - {host_ip: 127.0.0.1, target: 90, published: 18090, protocol: tcp}
    networks:
      default:
      planned:
        priority: 10
        aliases: [entrance]
        ipv4_address: 198.51.100.10
        ipv6_address: 2001:db8:1::10
        driver_opts: {purpose: test}

  store:
    image: shc-test/app:1
    command: [testapp]
    networks: [default, inner]
    tmpfs: [/run, "/cache:size=1m,mode=1777"]
    volumes:
      - data:/data
      - data:/again:ro
      - {type: volume, source: memory, target: /memory, volume: {nocopy: true}}
      - /anonymous
      - ${NODE_FOLDER}:/node:ro
      - type: bind
        source: ${NODE_FOLDER}/made
        target: /made
        read_only: true
        bind: {propagation: rprivate, create_host_path: true}
      - {type: tmpfs, target: /scratch, tmpfs: {size: 2m, mode: 01770}}
      - /etc/localtime:/etc/localtime

  reader:
    image: shc-test/app:1
    command: [testapp]
    network_mode: bridge
    volumes: ["./site:/files/site:ro", "./site.conf:/files/site.conf"]
    configs:
      - {source: filed, target: /files/filed}
      - {source: from-var, target: /files/from-var}
      - {source: inline, target: /files/inline, uid: "7", gid: "8", mode: 0440}
    secrets:
      - filed
      - {source: from-var, target: token, uid: "7", gid: "8", mode: 0400}

networks:
  planned:
    driver: bridge
    driver_opts: {com.docker.network.driver.mtu: 1400}
    enable_ipv4: true
    enable_ipv6: true
    ipam:
      driver: default
      config:
        - {subnet: 198.51.100.0/24, gateway: 198.51.100.254, ip_range: 198.51.100.0/25, aux_addresses: {printer: 198.51.100.5}}
        - {subnet: "2001:db8:1::/64"}
  inner:
    name: chosen-network
    internal: true
    labels: [tier=inner]

volumes:
  data:
    name: chosen-volume
    labels: {backup: daily}
  memory:
    driver: local
    driver_opts: {type: tmpfs, device: tmpfs, o: size=1m}

configs:
  filed: {name: chosen-config, file: site.conf}
  from-var: {environment: GREETING}
  inline: {content: "greeting=${GREETING}"}

secrets:
  filed: {name: chosen-secret, file: ./password.txt}
  from-var: {environment: TOKEN}
