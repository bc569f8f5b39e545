# In full, because Podman and buildah assume no registry.
ARG BUILDER=docker.io/library/golang:1.26

# Go cross-compiles, so no architecture needs emulation. `make image` compiles on the host
# and passes a folder with the same two files in place of this stage, so it pulls no image.
FROM --platform=$BUILDPLATFORM $BUILDER AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
# One a line: buildah 1.28 reads only the first name.
ARG TARGETOS
ARG TARGETARCH
ARG UNDERCOAT_VERSION
RUN --mount=type=cache,target=/root/.cache/go-build \
    version=$(sh hack/version.sh) && \
    CGO_ENABLED=0 GOOS=$TARGETOS GOARCH=$TARGETARCH go build -trimpath -o /undercoat \
    -ldflags="-s -w -X github.com/undercoat-dev/undercoat/internal/cli.releaseVersion=v$version" ./cmd/undercoat

FROM scratch
LABEL org.opencontainers.image.title="Undercoat" org.opencontainers.image.licenses="Apache-2.0"
COPY --from=build /undercoat /src/LICENSE /
# A number, so that the kubelet can check runAsNonRoot.
USER 65532:65532
EXPOSE 10250 8080 8081
ENTRYPOINT ["/undercoat"]
