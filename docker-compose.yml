# Put BYSTANDER_PUBLIC_URL and POSTGRES_PASSWORD in a file named .env, beside this one. See docs/deployment.md.
name: bystander

x-service: &service
  restart: unless-stopped
  security_opt: ["no-new-privileges:true"]
  logging: {driver: local}  # which rotates, so that logs cannot fill the disk

x-bystander: &bystander
  <<: *service
  build: .
  init: true
  cap_drop: [ALL]
  env_file:
    - {path: .env, required: false}  # for keys, and any other setting
  environment:
    BYSTANDER_PUBLIC_URL: &public-url ${BYSTANDER_PUBLIC_URL:?set it in .env, such as https://study.example.org}
    BYSTANDER_DATA_DIR: /data
    DATABASE_URL: postgresql://bystander@database:5432/bystander
    PGPASSWORD: &password ${POSTGRES_PASSWORD:?set it in .env, to a long random text}
    REDIS_URL: redis://redis:6379/0
  volumes: ["data:/data"]
  networks: [front, back]

services:
  proxy:
    <<: *service
    image: caddy:2.11-alpine
    command: [caddy, run, --config, /etc/caddy/Caddyfile]
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE]
    environment:
      BYSTANDER_PUBLIC_URL: *public-url
      BYSTANDER_WEB: web:8000
    ports: ["80:80", "443:443", "443:443/udp"]
    volumes: ["./deploy/Caddyfile:/etc/caddy/Caddyfile:ro", "certificates:/data"]
    networks: [front]
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "443"]

  web:
    <<: *bystander
    command: [bystander, web, --host, 0.0.0.0, --port, "8000"]
    depends_on:
      database: {condition: service_healthy}
      redis: {condition: service_healthy}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 10s
      start_period: 2m

  worker:
    <<: *bystander
    command: [bystander, worker]
    depends_on:
      web: {condition: service_healthy}
    stop_grace_period: 2m  # a model call that is cut short is paid for twice
    healthcheck:
      test: [CMD, bystander, doctor, worker]
      interval: 1m
      start_period: 1m

  database:
    <<: *service
    image: postgres:17-trixie
    user: postgres
    # A failed statement, and an error's detail, would put raters' ids in the log.
    command: [postgres, -c, log_min_error_statement=panic, -c, log_error_verbosity=terse]
    environment:
      POSTGRES_USER: bystander
      POSTGRES_PASSWORD: *password
    volumes: ["database:/var/lib/postgresql/data"]
    networks: [back]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --port, "5432", --username, bystander]
      interval: 5s
      start_period: 1m

  redis:
    <<: *service
    image: redis:8-alpine
    user: redis
    command: [redis-server, --port, "6379", --save, ""]  # it holds nothing that the database cannot give again
    networks: [back]
    healthcheck:
      test: [CMD, redis-cli, -p, "6379", ping]
      interval: 5s

networks:
  front:
  back: {internal: true}

volumes:
  data:
  database:
  certificates:
