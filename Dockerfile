# Scrapyd with kbcrawler deployed, and Chromium. The same image runs the workers and the bot.
FROM python:3.11-slim-bookworm

RUN apt-get update \
    && apt-get install -y --no-install-recommends chromium fonts-liberation \
    && rm -rf /var/lib/apt/lists/*

# Add chroma, pgvector or qdrant to sync to them.
ARG EXTRAS=scrapyd,redis
COPY . /opt/kbcrawler
WORKDIR /opt/kbcrawler
# Version 0 is below that of any egg that is deployed later.
RUN pip install --no-cache-dir ".[${EXTRAS}]" \
    && mkdir -p /var/lib/scrapyd/eggs/kbcrawler \
    && scrapyd-deploy --build-egg /var/lib/scrapyd/eggs/kbcrawler/0.egg

COPY deploy/scrapyd.conf /etc/scrapyd/scrapyd.conf
RUN useradd --create-home --uid 1000 kbcrawler \
    && mkdir /data \
    && chown -R kbcrawler: /data /var/lib/scrapyd

USER 1000
WORKDIR /data
# Search models are downloaded once, into the volume.
ENV XDG_CACHE_HOME=/data/.cache PYTHONUNBUFFERED=1
EXPOSE 6800 8766
# A pid file left by a killed container would stop the next start.
CMD ["scrapyd", "--pidfile="]
