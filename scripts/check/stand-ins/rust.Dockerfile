# Stands in for rust:1.95-bookworm, with this machine's toolchain and what it has compiled already.
FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends ccache g++ make python3
