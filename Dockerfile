# Any Debian-based image with Python 3.11+ and its venv module will do.
ARG BASE=python:3.13-slim

FROM ${BASE} AS build
WORKDIR /source
COPY pyproject.toml requirements.lock README.md LICENSE ./
COPY app app
COPY templates templates
COPY static static
RUN python3 -m venv /opt/convlens \
    && /opt/convlens/bin/pip install --no-cache-dir --constraint requirements.lock . \
    && /opt/convlens/bin/pip uninstall --yes pip

FROM ${BASE}
COPY --from=build /opt/convlens /opt/convlens
RUN useradd --uid 10001 --no-create-home convlens && install -d -o convlens /data
ENV PATH=/opt/convlens/bin:$PATH \
    CONVLENS_HOST=0.0.0.0 \
    CONVLENS_PORT=8000 \
    CONVLENS_DATA_DIR=/data
USER 10001
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=30s --timeout=5s --start-period=15s \
    CMD ["python3", "-c", "import os, urllib.request as u; u.urlopen(f'http://127.0.0.1:{os.environ[\"CONVLENS_PORT\"]}/healthz')"]
ENTRYPOINT ["convlens"]
CMD ["serve"]
