# Run scripts/release.sh first. Then: podman build -t apython -f Containerfile target/dist
FROM scratch
COPY apython LICENSES.txt /
ENTRYPOINT ["/apython"]
