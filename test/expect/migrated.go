package expect

// Migrated is an app whose web reaches its slow database only through a one-shot. Each service logs its start in /data/log.
var Migrated = Files{"compose.yaml": `services:
  db: {image: IMAGE, command: [sh, -c, "sleep 1; echo db >>/data/log; exec testapp"], expose: [8080], healthcheck: {test: [CMD, "true"]}, volumes: [data:/data]}
  migrate: {image: IMAGE, command: [sh, -c, "echo migrate >>/data/log"], volumes: [data:/data], depends_on: {db: {condition: service_healthy}}}
  web: {image: IMAGE, command: [sh, -c, "echo web >>/data/log; exec testapp"], expose: [8080], volumes: [data:/data], depends_on: {migrate: {condition: service_completed_successfully}}}
volumes: {data: {}}
`}

// MigratedAndRested is its log after an install, and a backup that stopped it.
const MigratedAndRested = "db\nmigrate\nweb\ndb\nweb"
