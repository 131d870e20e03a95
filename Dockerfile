FROM --platform=$BUILDPLATFORM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION
RUN CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH \
    go build -trimpath -ldflags "-s -w -X main.release=$VERSION" -o /out/whoasked ./cmd/whoasked \
    && mkdir /out/data

# The program loads the embedded ClickHouse as a library, so it needs glibc even without cgo.
FROM gcr.io/distroless/base-debian12:nonroot
COPY --from=build /out/whoasked /usr/local/bin/whoasked
COPY --from=build --chown=65532:65532 /out/data /data
ENV WHOASKED_CACHE=/data/cache
USER 65532:65532
VOLUME /data
EXPOSE 7480 7422
ENTRYPOINT ["/usr/local/bin/whoasked"]
# A published port does not reach the container's loopback. With tls in a configuration, both ports use it.
CMD ["serve", "--data", "/data", "--http", "0.0.0.0:7480", "--nats-listen", "0.0.0.0:7422", "--allow-plaintext"]
