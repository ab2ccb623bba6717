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
    # Imports point down the table in docs/design.md. Each rule lists the project packages that its files may import.
    depguard:
      rules:
        cache:
          files: ["${base-path}/cache/**"]
          list-mode: lax
          allow: [h5fuse/cache$]
          deny:
            - { pkg: h5fuse, desc: "cache stands alone" }
        decode:
          files: ["${base-path}/decode/**"]
          list-mode: lax
          allow: [h5fuse/decode$]
          deny:
            - { pkg: h5fuse, desc: "decode stands alone" }
        basics:
          files: ["${base-path}/internal/fault/**", "${base-path}/internal/keep/**", "${base-path}/internal/task/**", "${base-path}/internal/buffer/**", "${base-path}/internal/descriptor/**", "${base-path}/internal/dtype/**", "${base-path}/internal/text/**"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/cache$]
          deny:
            - { pkg: h5fuse, desc: "these know nothing of files" }
        conventions:
          files: ["${base-path}/internal/cf/**", "${base-path}/internal/zarr/**"]
          list-mode: lax
          allow: [h5fuse/internal/dtype$, h5fuse/internal/cf$]
          deny:
            - { pkg: h5fuse, desc: "conventions see only attributes and types" }
        source:
          files: ["${base-path}/internal/source/**", "${base-path}/internal/remote/**"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/internal/source$]
          deny:
            - { pkg: h5fuse, desc: "sources know nothing of what libhdf5 tells" }
        model:
          files: ["${base-path}/internal/hdf5/*.go", "${base-path}/internal/hdf5/hdf5test/**"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/decode$, h5fuse/internal/dtype$, h5fuse/internal/source$, h5fuse/internal/hdf5$, h5fuse/internal/hdf5/hdf5test$]
          deny:
            - { pkg: h5fuse, desc: "the model knows nothing of helpers" }
        pool:
          files: ["${base-path}/internal/hdf5/pool/**", "${base-path}/internal/hdf5/wire/**"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/decode$, h5fuse/internal/dtype$, h5fuse/internal/source$, h5fuse/internal/hdf5$, h5fuse/internal/hdf5/hdf5test$, h5fuse/internal/hdf5/wire$]
          deny:
            - { pkg: h5fuse, desc: "the pool reaches libhdf5 only through a socket" }
        helper:
          files: ["${base-path}/internal/hdf5/helper/**", "${base-path}/internal/hdf5/chunkindex/**"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/decode$, h5fuse/internal/dtype$, h5fuse/internal/source$, h5fuse/internal/hdf5$, h5fuse/internal/hdf5/hdf5test$, h5fuse/internal/hdf5/wire$, h5fuse/internal/hdf5/chunkindex$, h5fuse/internal/descriptor$]
          deny:
            - { pkg: h5fuse, desc: "a helper only answers" }
        geometry:
          files: ["${base-path}/mapper/internal/geometry/**"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/hdf5$]
          deny:
            - { pkg: h5fuse, desc: "geometry is arithmetic" }
        arrival:
          files: ["${base-path}/mapper/internal/arrival/**"]
          list-mode: lax
          deny:
            - { pkg: h5fuse, desc: "arrival is arithmetic" }
        schedule:
          files: ["${base-path}/mapper/internal/schedule/**"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/cache$, h5fuse/decode$, h5fuse/internal/buffer$, h5fuse/mapper/internal/geometry$]
          deny:
            - { pkg: h5fuse, desc: "schedule knows nothing of HDF5" }
        mapper:
          files: ["${base-path}/mapper/*.go", "${base-path}/mapper/internal/layout/**"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/decode$, h5fuse/internal/dtype$, h5fuse/internal/source$, h5fuse/internal/hdf5$, h5fuse/internal/hdf5/hdf5test$, h5fuse/cache$, h5fuse/internal/buffer$, h5fuse/mapper/internal]
          deny:
            - { pkg: h5fuse, desc: "mapper sees only Metadata" }
        content:
          files: ["${base-path}/internal/content/**"]
          list-mode: lax
          allow: [h5fuse/internal/keep$, h5fuse/mapper$]
          deny:
            - { pkg: h5fuse, desc: "content is only bytes" }
        table:
          files: ["${base-path}/internal/table/**"]
          list-mode: lax
          allow: [h5fuse/internal/dtype$, h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/mapper$, h5fuse/internal/content$, h5fuse/internal/table$, h5fuse/internal/view/viewtest$]
          deny:
            - { pkg: h5fuse, desc: "a table knows no format" }
        view:
          files: ["${base-path}/internal/view/**", "!${base-path}/internal/view/viewtest/**"]
          list-mode: lax
          allow: [h5fuse/internal/dtype$, h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/mapper$, h5fuse/internal/content$, h5fuse/internal/table$, h5fuse/internal/view$, h5fuse/internal/view/viewtest$]
          deny:
            - { pkg: h5fuse, desc: "a view sees only its subject, and no other view" }
        viewtest:
          files: ["${base-path}/internal/view/viewtest/**"]
          list-mode: lax
          allow: [h5fuse/internal/dtype$, h5fuse/internal/fault$, h5fuse/mapper$, h5fuse/internal/content$, h5fuse/internal/table$, h5fuse/internal/view$, h5fuse/internal/hdf5/hdf5test$]
          deny:
            - { pkg: h5fuse, desc: "viewtest knows no format" }
        builtin:
          files: ["${base-path}/internal/builtin/**"]
          list-mode: lax
          allow: [h5fuse/internal/view]
          deny:
            - { pkg: h5fuse, desc: "builtin only lists rows" }
        tree:
          files: ["${base-path}/internal/tree/**"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/decode$, h5fuse/internal/dtype$, h5fuse/internal/source$, h5fuse/internal/hdf5$, h5fuse/internal/hdf5/hdf5test$, h5fuse/mapper$, h5fuse/internal/content$, h5fuse/internal/table$, h5fuse/internal/view$, h5fuse/internal/view/zarr$, h5fuse/internal/builtin$, h5fuse/internal/cf$, h5fuse/internal/zarr$]
          deny:
            - { pkg: h5fuse, desc: "the tree sees only Metadata" }
        fs:
          files: ["${base-path}/fs/**"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/internal/buffer$, h5fuse/internal/descriptor$, h5fuse/internal/mountpoint$, h5fuse/internal/source$, h5fuse/internal/text$, h5fuse/internal/tree$, h5fuse/internal/content$]
          deny:
            - { pkg: h5fuse, desc: "fs sees only nodes" }
        modeltest:
          files: ["${base-path}/internal/modeltest/**"]
          list-mode: lax
          deny:
            - { pkg: h5fuse, desc: "the plain model shares no code with what it judges" }
        integration:
          files: ["${base-path}/integration/**"]
          list-mode: lax
          allow: [h5fuse/internal/modeltest$]
          deny:
            - { pkg: h5fuse, desc: "integration tests see only the binary" }
        fuse:
          files: [$all, "!${base-path}/cmd/**", "!${base-path}/fs/**"]
          deny:
            - { pkg: h5fuse/fs, desc: only cmd uses fs }
            - { pkg: github.com/hanwen/go-fuse, desc: only fs knows of FUSE }

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
