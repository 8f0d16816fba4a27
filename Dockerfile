# `make image` makes the same image with no daemon.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH
ARG VERSION
RUN --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOOS=linux GOARCH=$TARGETARCH go build -o /shortlink \
    -ldflags "-s -w -X github.com/shortlink-operator/shortlink/internal/version.stamped=$VERSION" ./cmd/shortlink

FROM scratch
ARG VERSION
LABEL org.opencontainers.image.title=shortlink \
      org.opencontainers.image.licenses=Apache-2.0 \
      org.opencontainers.image.version=$VERSION
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /shortlink /shortlink
USER 65532:65532
ENTRYPOINT ["/shortlink"]
