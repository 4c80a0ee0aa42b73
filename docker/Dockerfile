FROM python:3.11-slim-trixie AS build
# Without `train` the image is several GB smaller, and cannot train models.
ARG EXTRAS=s3,train
WORKDIR /source
COPY . .
RUN python -m venv /opt/phytoscore \
 && /opt/phytoscore/bin/pip install --no-cache-dir -c requirements.txt ".[redis,${EXTRAS}]"

FROM python:3.11-slim-trixie
# rasterio's wheel needs libexpat.
RUN apt-get update \
 && apt-get install --yes --no-install-recommends libexpat1 \
 && rm -rf /var/lib/apt/lists/* \
 && useradd --uid 10001 --create-home phytoscore \
 && install --directory --owner phytoscore /data
COPY --from=build /opt/phytoscore /opt/phytoscore
ENV PATH=/opt/phytoscore/bin:$PATH PHYTOSCORE_DATA=/data
USER 10001
WORKDIR /home/phytoscore
EXPOSE 8000
CMD ["phytoscore", "web", "--host", "0.0.0.0"]
