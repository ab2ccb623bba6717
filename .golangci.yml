version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - unconvert
    - usestdlibvars
    - wastedassign
  exclusions:
    presets:
      - std-error-handling
  settings:
    nolintlint:
      require-explanation: true
      require-specific: true
    # Imports point down only: cmd > fs > internal/tree > mapper > cache, decode, internal/hdf5.
    depguard:
      rules:
        standalone:
          files: ["${base-path}/cache/**", "${base-path}/decode/**"]
          list-mode: lax
          allow: [h5fuse/cache$, h5fuse/decode$] # for their own external tests
          deny:
            - { pkg: h5fuse/, desc: cache and decode import no project package }
        cache:
          files: ["${base-path}/cache/**"]
          deny:
            - { pkg: h5fuse/decode, desc: cache knows nothing of HDF5 }
        decode:
          files: ["${base-path}/decode/**"]
          deny:
            - { pkg: h5fuse/cache, desc: decode knows nothing of caching }
        hdf5:
          files: ["${base-path}/internal/hdf5/**"]
          deny:
            - { pkg: h5fuse/mapper, desc: mapper is above internal/hdf5 }
            - { pkg: h5fuse/cache, desc: internal/hdf5 knows nothing of caching }
        below-tree:
          files: ["${base-path}/mapper/**", "${base-path}/internal/hdf5/**"]
          deny:
            - { pkg: h5fuse/internal/tree, desc: internal/tree is above this package }
        below-fs:
          files: [$all, "!${base-path}/cmd/**", "!${base-path}/fs/**"]
          deny:
            - { pkg: h5fuse/fs, desc: only cmd uses fs }
            - { pkg: github.com/hanwen/go-fuse, desc: only fs and cmd know of FUSE }
        fs:
          files: ["${base-path}/fs/**"]
          deny:
            - { pkg: h5fuse/decode, desc: fs knows nothing of chunks and filters }
        integration:
          files: ["${base-path}/integration/**"]
          deny:
            - { pkg: h5fuse/, desc: integration tests see only the binary }

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
