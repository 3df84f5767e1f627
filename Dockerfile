FROM rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
# No cache mounts: podman 4.3 empties the whole stage when it removes them.
RUN scripts/install --prefix /out

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home --home-dir /var/lib/coppice coppice \
    && install -d -o coppice -g coppice /var/cache/coppice /var/lib/coppice-worker
COPY --from=build /out /usr/local
USER 10001
WORKDIR /var/lib/coppice
EXPOSE 7420
ENTRYPOINT ["coppice"]
CMD ["--help"]
