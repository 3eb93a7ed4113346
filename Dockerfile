FROM python:3.11-slim-trixie AS build
RUN python -m venv /opt/bystander
WORKDIR /source
COPY requirements.txt .
RUN /opt/bystander/bin/pip install --no-cache-dir --requirement requirements.txt
COPY . .
RUN /opt/bystander/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim-trixie
# `bystander backup` needs a pg_dump no older than the server in docker-compose.yml.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends postgresql-client-17 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home bystander \
    && install --directory --owner bystander --group bystander --mode 700 /data
COPY --from=build /opt/bystander /opt/bystander
ENV PATH=/opt/bystander/bin:$PATH BYSTANDER_DATA_DIR=/data PYTHONUNBUFFERED=1
USER bystander
WORKDIR /home/bystander
VOLUME /data
EXPOSE 8000
CMD ["bystander", "web", "--host", "0.0.0.0", "--port", "8000"]
