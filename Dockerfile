# An image with the program, and a Redis to compare with:
#   docker build -t streamcheck .
#   docker run --rm streamcheck check --spawn redis-server
# In your server's own image:
#   COPY --from=streamcheck /usr/local/bin/streamcheck /usr/local/bin/
FROM rust:1-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo install --locked --path . --root /usr/local

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates redis-server \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home streamcheck
COPY --from=build /usr/local/bin/streamcheck /usr/local/bin/
USER streamcheck
WORKDIR /home/streamcheck
ENTRYPOINT ["streamcheck"]
