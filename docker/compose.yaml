# Run ./configure first. docs/deploying.md has the steps.
name: phytoscore

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging:
    driver: local

x-phytoscore: &phytoscore
  <<: *service
  build:
    context: ..
    dockerfile: docker/Dockerfile
    args:
      EXTRAS: ${PHYTOSCORE_EXTRAS:-s3,train}
  init: true
  cap_drop: [ALL]
  environment:
    PHYTOSCORE_URL: &url https://${PHYTOSCORE_HOST:?run ./configure}
    PHYTOSCORE_SECRET_KEY: ${PHYTOSCORE_SECRET_KEY:?run ./configure}
    PHYTOSCORE_EMAIL_URL: ${PHYTOSCORE_EMAIL_URL:-}
    PHYTOSCORE_EMAIL_FROM: ${PHYTOSCORE_EMAIL_FROM:-}
    # Only the proxy's ports are published, and Docker gives it an address in one of these.
    PHYTOSCORE_PROXIES: 10.0.0.0/8 172.16.0.0/12 192.168.0.0/16
    DATABASE_URL: postgresql://phytoscore:${DATABASE_PASSWORD:?run ./configure}@database:5432/phytoscore
    PHYTOSCORE_BROKER_URL: redis://:${BROKER_PASSWORD:?run ./configure}@broker:6379/0
    PHYTOSCORE_S3_BUCKET: phytoscore
    AWS_ENDPOINT_URL: http://storage:8333
    AWS_DEFAULT_REGION: us-east-1
    AWS_ACCESS_KEY_ID: phytoscore
    AWS_SECRET_ACCESS_KEY: &storage-password ${STORAGE_PASSWORD:?run ./configure}

x-worker: &worker
  <<: *phytoscore
  depends_on:
    web: {condition: service_healthy}

services:
  proxy:
    <<: *service
    image: caddy:2.11
    command: [caddy, run, --config, /etc/caddy/Caddyfile]
    environment:
      PHYTOSCORE_URL: *url
      PHYTOSCORE_TLS: ${PHYTOSCORE_TLS:-}
    ports: ["80:80", "443:443"]
    volumes:
      - ./Caddyfile:/etc/caddy/Caddyfile:ro
      - ./certificates:/certificates:ro
      - proxy:/data

  web:
    <<: *phytoscore
    command: [phytoscore, web, --host, 0.0.0.0, --processes, "2"]
    stop_grace_period: 25s
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - import urllib.request as r; r.urlopen("http://127.0.0.1:8000/healthz", timeout=8)
      interval: 15s
      timeout: 10s
      start_period: 10m
    depends_on:
      database: {condition: service_healthy}
      broker: {condition: service_started}
      storage: {condition: service_healthy}

  worker-short:
    <<: *worker
    command: [phytoscore, worker, --queue, short]

  worker-heavy:
    <<: *worker
    command: [phytoscore, worker, --queue, heavy]
    # Training passes its batches between processes through shared memory.
    shm_size: 2gb

  database:
    <<: *service
    image: postgres:17
    command: [postgres, -c, jit=off]
    environment:
      POSTGRES_USER: phytoscore
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?run ./configure}
      POSTGRES_INITDB_ARGS: --data-checksums --encoding=UTF8 --no-locale --auth-host=scram-sha-256
    shm_size: 256mb
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, phytoscore]
      interval: 5s
      start_period: 5m
    volumes: ["database:/var/lib/postgresql/data"]

  # It keeps nothing: jobs are rows in the database, and a lost message is sent again.
  broker:
    <<: *service
    image: redis:8
    command: [redis-server, /etc/redis.conf, --bind, 0.0.0.0, --save, ""]
    configs:
      - {source: broker, target: /etc/redis.conf}

  # Only its S3 side asks for a password, so the rest listens within the container.
  storage:
    <<: *service
    image: chrislusf/seaweedfs:4.18
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.telemetry=false
      - -master.volumePreallocate=false
      - -master.volumeSizeLimitMB=1024
      - -volume.max=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
    environment:
      AWS_ACCESS_KEY_ID: phytoscore
      AWS_SECRET_ACCESS_KEY: *storage-password
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 5s
      start_period: 2m
    volumes: ["storage:/data"]

configs:
  # On a command line, every user of the host could read the password.
  broker:
    content: requirepass ${BROKER_PASSWORD:?run ./configure}

volumes:
  proxy:
  database:
  storage:
