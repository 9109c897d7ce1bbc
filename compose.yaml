# Scrapyd, Redis and two workers, and with `--profile bot` the public chatbot behind an HTTPS proxy.
# docs/docker.md says how to start them.
x-kbcrawler: &kbcrawler
  build: .
  # It reaps what Chromium and the pool leave behind.
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  depends_on:
    redis:
      condition: service_healthy

x-shared: &shared
  KB_WORKER_KEY: ${KB_WORKER_KEY:?put a random text of 16 characters or more in .env}

services:
  scrapyd:
    <<: *kbcrawler
    environment:
      <<: *shared
      # A site is given to the workers by the setting KB_REDIS_URL=${REDIS_URL}.
      REDIS_URL: &redis-url redis://:${REDIS_PASSWORD:?put a password in .env}@redis:6379
      SCRAPYD_BIND_ADDRESS: 0.0.0.0
      SCRAPYD_USERNAME: kbcrawler
      SCRAPYD_PASSWORD: ${SCRAPYD_PASSWORD:?put a password in .env}
    ports:
      - 127.0.0.1:6800:6800
    volumes:
      - data:/data

  worker:
    <<: *kbcrawler
    command: [kbcrawler, worker]
    environment:
      <<: *shared
      KB_REDIS_URL: *redis-url
    deploy:
      replicas: 2

  bot:
    <<: *kbcrawler
    profiles: [bot]
    command:
      - kbcrawler
      - bot
      - --all
      - --host=0.0.0.0
      - --url=https://${BOT_DOMAIN:-localhost}
      - --trusted-proxy=${BOT_NETWORK:-172.30.87.0/24}
    environment:
      KB_BOT_REDIS_URL: *redis-url
    volumes:
      - data:/data
    networks: [default, proxied]
    healthcheck:
      test:
        - CMD
        - python
        - -c
        - from urllib.request import urlopen; urlopen("http://127.0.0.1:8766/health", timeout=5)
      interval: 30s
      timeout: 10s
      start_period: 30s

  proxy:
    image: caddy:2-alpine
    profiles: [bot]
    restart: unless-stopped
    cap_drop: [ALL]
    cap_add: [NET_BIND_SERVICE]
    security_opt: ["no-new-privileges:true"]
    depends_on: [bot]
    environment:
      BOT_DOMAIN: ${BOT_DOMAIN:-localhost}
    ports: ["80:80", "443:443"]
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    # It can reach the bot, and neither Scrapyd nor Redis.
    networks: [proxied]

  redis:
    image: redis:7-alpine
    user: redis
    init: true
    restart: unless-stopped
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Nothing in it is worth keeping: a crawl asks again for what was lost.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?put a password in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?put a password in .env}
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s

networks:
  proxied:
    ipam:
      config:
        - subnet: ${BOT_NETWORK:-172.30.87.0/24}

volumes:
  data:
  certificates:
