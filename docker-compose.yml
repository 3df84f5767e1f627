# Postgres, a coordinator and workers. docs/cluster.md says how to start them.
name: coppice

x-coppice: &coppice
  # The coordinator's service builds it for all.
  image: coppice
  pull_policy: never
  init: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

services:
  postgres:
    image: postgres:15-bookworm
    user: postgres
    environment:
      POSTGRES_USER: coppice
      POSTGRES_PASSWORD: &password ${POSTGRES_PASSWORD:?put a random POSTGRES_PASSWORD in .env}
    volumes: ["database:/var/lib/postgresql/data"]
    networks: [database]
    healthcheck:
      # Over TCP, because the image's first start runs a passing server that listens only on a socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, coppice]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

  coordinator:
    <<: *coppice
    build: .
    command: [serve, --listen, "0.0.0.0:7420", --save-worker-token, /var/lib/coppice-worker/token]
    environment:
      COPPICE_DATABASE_URL: postgres://coppice@postgres/coppice
      # Apart from the URL, so that it can hold any character.
      PGPASSWORD: *password
    # The workers get only the token that can work and watch.
    volumes: ["worker-token:/var/lib/coppice-worker"]
    ports: ["${COPPICE_BIND:-127.0.0.1}:7420:7420"]
    networks: [default, database]
    depends_on:
      postgres: { condition: service_healthy }
    healthcheck:
      # It passes only once the database answers and the tokens are written.
      test: [CMD, coppice, status]
      interval: 5s
      start_period: 60s
    restart: unless-stopped

  worker:
    <<: *coppice
    command: [worker, --token-file, /var/lib/coppice-worker/token]
    environment:
      COPPICE_COORDINATOR: coordinator:7420
      COPPICE_CACHE_DIR: /var/cache/coppice
    volumes: ["cache:/var/cache/coppice", "worker-token:/var/lib/coppice-worker:ro"]
    # A worker takes its slots and its memory from its container's limits.
    cpus: ${COPPICE_SLOTS:-1}
    mem_limit: ${COPPICE_MEMORY:-4g}
    depends_on:
      coordinator: { condition: service_healthy }
    healthcheck:
      test: [CMD, coppice, status, --token-file, /var/lib/coppice-worker/token]
      interval: 30s
    stop_grace_period: 30s
    restart: unless-stopped

networks:
  database: { internal: true }

volumes:
  cache:
  database:
  worker-token:
