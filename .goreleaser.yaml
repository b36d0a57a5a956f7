version: 2
project_name: rouse

builds:
  - main: ./cmd/rouse
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]

# An unpacked archive is the whole plugin: rouse.tmux uses the binary beside it.
archives:
  - formats: [tar.gz]
    wrap_in_directory: rouse
    files: [rouse.tmux, LICENSE, README*, CHANGELOG*, docs/*]

checksum:
  name_template: checksums.txt

changelog:
  disable: true
