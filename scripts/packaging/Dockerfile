# From the checkout's root:  docker build -f scripts/packaging/Dockerfile -t leafd .

ARG BASE=debian:12-slim

FROM $BASE AS build
RUN apt-get update && apt-get install -y --no-install-recommends make
COPY . /src
RUN make -C /src deb

FROM $BASE
COPY --from=build /src/build/leafd_*.deb /tmp/
RUN useradd --system --uid 999 --user-group --home-dir /var/lib/leafd leafd \
    && apt-get update && apt-get install -y --no-install-recommends ca-certificates /tmp/leafd_*.deb \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/*
USER 999
# An empty URL stops leafd and leafctl alike until the user names a store.
ENV LEAF_DB_URL="" LEAF_LISTEN=0.0.0.0:8080 LEAF_DATA_DIR=/var/lib/leafd
EXPOSE 8080
CMD ["leafd"]
