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
    # Tests may import more, since they put a package together with those above it.
    depguard:
      rules:
        alone:
          files: ["${base-path}/cache/**", "${base-path}/decode/internal/**", "${base-path}/internal/dtype/**",
            "${base-path}/internal/fault/**", "${base-path}/internal/key/**", "${base-path}/internal/text/**",
            "${base-path}/internal/hdf5/format/**", "${base-path}/mapper/internal/arrival/**",
            "${base-path}/internal/collector/**",
            "${base-path}/internal/modeltest/**", "${base-path}/internal/calendar/**", "${base-path}/bench/proxy/**", "!$test"]
          list-mode: lax
          deny: [{ pkg: h5fuse, desc: "this package stands alone" }]
        decode:
          files: ["${base-path}/decode/*.go", "!$test"]
          list-mode: lax
          allow: [h5fuse/decode/internal/inflate$]
          deny: [{ pkg: h5fuse, desc: "this package stands alone" }]
        basics:
          files: ["${base-path}/internal/task/**", "${base-path}/internal/keep/**", "${base-path}/internal/buffer/**",
            "${base-path}/internal/descriptor/**", "${base-path}/internal/problems/**", "${base-path}/internal/pathexpr/**",
            "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/task$, h5fuse/internal/text$, h5fuse/cache$]
          deny: [{ pkg: h5fuse, desc: "these know nothing of files" }]
        pickle:
          files: ["${base-path}/internal/pickle/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/dtype$]
          deny: [{ pkg: h5fuse, desc: "pickle is only a parser" }]
        source:
          files: ["${base-path}/internal/source/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/internal/key$,
            h5fuse/internal/hdf5/format$]
          deny: [{ pkg: h5fuse, desc: "a source knows nothing of what libhdf5 tells" }]
        places:
          files: ["${base-path}/internal/remote/**", "${base-path}/internal/mountpoint/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/internal/source$]
          deny: [{ pkg: h5fuse, desc: "these know only files" }]
        model:
          files: ["${base-path}/internal/hdf5/*.go", "${base-path}/internal/hdf5/hdf5test/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/internal/key$,
            h5fuse/internal/dtype$, h5fuse/decode$, h5fuse/internal/source$, h5fuse/internal/hdf5$, h5fuse/internal/hdf5/format$]
          deny: [{ pkg: h5fuse, desc: "the model knows nothing of helpers" }]
        chunkindex:
          files: ["${base-path}/internal/hdf5/chunkindex/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/hdf5/format$]
          deny: [{ pkg: h5fuse, desc: "chunkindex is only a parser" }]
        pool:
          files: ["${base-path}/internal/hdf5/pool/**", "${base-path}/internal/hdf5/wire/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/internal/key$,
            h5fuse/internal/dtype$, h5fuse/internal/source$, h5fuse/internal/hdf5$, h5fuse/internal/hdf5/wire$]
          deny: [{ pkg: h5fuse, desc: "the pool reaches libhdf5 only through a socket" }]
        helper:
          files: ["${base-path}/internal/hdf5/helper/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/internal/key$,
            h5fuse/internal/dtype$, h5fuse/decode$, h5fuse/internal/descriptor$, h5fuse/internal/source$, h5fuse/internal/hdf5$,
            h5fuse/internal/hdf5/format$, h5fuse/internal/hdf5/wire$, h5fuse/internal/hdf5/chunkindex$,
            h5fuse/internal/collector$]
          deny: [{ pkg: h5fuse, desc: "a helper only answers" }]
        geometry:
          files: ["${base-path}/mapper/internal/geometry/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/hdf5$]
          deny: [{ pkg: h5fuse, desc: "geometry is arithmetic" }]
        schedule:
          files: ["${base-path}/mapper/internal/schedule/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/internal/buffer$, h5fuse/cache$,
            h5fuse/decode$, h5fuse/mapper/internal/geometry$]
          deny: [{ pkg: h5fuse, desc: "schedule knows nothing of HDF5" }]
        spill:
          files: ["${base-path}/mapper/internal/spill/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/cache$, h5fuse/mapper/internal/geometry$, h5fuse/mapper/internal/schedule$]
          deny: [{ pkg: h5fuse, desc: "the spill knows nothing of HDF5" }]
        mapper:
          files: ["${base-path}/mapper/*.go", "${base-path}/mapper/internal/layout/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/internal/key$,
            h5fuse/internal/dtype$, h5fuse/internal/buffer$, h5fuse/cache$, h5fuse/decode$, h5fuse/internal/source$,
            h5fuse/internal/hdf5$, h5fuse/internal/hdf5/format$, h5fuse/mapper/internal/]
          deny: [{ pkg: h5fuse, desc: "mapper sees only Metadata" }]
        content:
          files: ["${base-path}/internal/content/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/mapper$]
          deny: [{ pkg: h5fuse, desc: "content is only bytes" }]
        attribute:
          files: ["${base-path}/internal/attribute/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/dtype$, h5fuse/internal/hdf5$]
          deny: [{ pkg: h5fuse, desc: "attributes are only values" }]
        cf:
          files: ["${base-path}/internal/cf/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/dtype$, h5fuse/internal/attribute$, h5fuse/internal/calendar$]
          deny: [{ pkg: h5fuse, desc: "cf is arithmetic" }]
        zarr:
          files: ["${base-path}/internal/zarr/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/dtype$, h5fuse/internal/attribute$, h5fuse/internal/cf$]
          deny: [{ pkg: h5fuse, desc: "zarr is only metadata" }]
        table:
          files: ["${base-path}/internal/table/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/internal/key$,
            h5fuse/internal/dtype$, h5fuse/mapper$, h5fuse/internal/content$, h5fuse/internal/calendar$]
          deny: [{ pkg: h5fuse, desc: "a table knows no format" }]
        array:
          files: ["${base-path}/internal/array/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/internal/key$,
            h5fuse/internal/dtype$, h5fuse/internal/source$, h5fuse/internal/hdf5$, h5fuse/mapper$, h5fuse/internal/content$,
            h5fuse/internal/attribute$, h5fuse/internal/pathexpr$]
          deny: [{ pkg: h5fuse, desc: "an array knows no group and no convention" }]
        matrix:
          files: ["${base-path}/internal/matrix/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/internal/key$,
            h5fuse/internal/dtype$, h5fuse/mapper$, h5fuse/internal/content$, h5fuse/internal/array$, h5fuse/internal/hdf5$]
          deny: [{ pkg: h5fuse, desc: "a sparse matrix knows no group and no convention" }]
        catalog:
          files: ["${base-path}/internal/catalog/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/internal/key$,
            h5fuse/internal/dtype$, h5fuse/internal/source$, h5fuse/internal/hdf5$, h5fuse/mapper$, h5fuse/internal/content$,
            h5fuse/internal/attribute$, h5fuse/internal/pathexpr$, h5fuse/internal/array$]
          deny: [{ pkg: h5fuse, desc: "the catalog knows only real names" }]
        convention:
          files: ["${base-path}/internal/convention/*.go", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/internal/key$,
            h5fuse/internal/dtype$, h5fuse/internal/source$, h5fuse/internal/hdf5$, h5fuse/mapper$, h5fuse/internal/content$,
            h5fuse/internal/attribute$, h5fuse/internal/pathexpr$, h5fuse/internal/array$, h5fuse/internal/catalog$,
            h5fuse/internal/table$, h5fuse/internal/cf$, h5fuse/internal/matrix$]
          deny: [{ pkg: h5fuse, desc: "this only says what a convention is" }]
        physical:
          files: ["${base-path}/internal/physical/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/internal/key$,
            h5fuse/internal/dtype$, h5fuse/internal/source$, h5fuse/internal/hdf5$, h5fuse/mapper$, h5fuse/internal/content$,
            h5fuse/internal/attribute$, h5fuse/internal/pathexpr$, h5fuse/internal/array$, h5fuse/internal/catalog$,
            h5fuse/internal/table$, h5fuse/internal/cf$, h5fuse/internal/convention$, h5fuse/internal/calendar$]
          deny: [{ pkg: h5fuse, desc: "physical values know no convention by name" }]
        meanings:
          files: ["${base-path}/internal/coordinate/**", "${base-path}/internal/tabulate/**", "${base-path}/internal/join/**",
            "${base-path}/internal/geo/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/internal/key$,
            h5fuse/internal/dtype$, h5fuse/internal/source$, h5fuse/internal/hdf5$, h5fuse/mapper$, h5fuse/internal/content$,
            h5fuse/internal/attribute$, h5fuse/internal/pathexpr$, h5fuse/internal/array$, h5fuse/internal/catalog$,
            h5fuse/internal/table$, h5fuse/internal/cf$, h5fuse/internal/convention$, h5fuse/internal/physical$,
            h5fuse/internal/calendar$, h5fuse/internal/coordinate$, h5fuse/internal/matrix$]
          deny: [{ pkg: h5fuse, desc: "these know no convention by name" }]
        conventions:
          files: ["${base-path}/internal/convention/*/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/internal/key$,
            h5fuse/internal/dtype$, h5fuse/internal/source$, h5fuse/internal/hdf5$, h5fuse/mapper$, h5fuse/internal/content$,
            h5fuse/internal/attribute$, h5fuse/internal/pathexpr$, h5fuse/internal/array$, h5fuse/internal/catalog$,
            h5fuse/internal/table$, h5fuse/internal/cf$, h5fuse/internal/convention$, h5fuse/internal/convention/scales$,
            h5fuse/internal/convention/anndata$, h5fuse/internal/physical$, h5fuse/internal/tabulate$, h5fuse/internal/matrix$,
            h5fuse/internal/pickle$, h5fuse/internal/text$]
          deny: [{ pkg: h5fuse, desc: "a convention knows no view and no join" }]
        describe:
          files: ["${base-path}/internal/describe/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/internal/key$,
            h5fuse/internal/dtype$, h5fuse/internal/source$, h5fuse/internal/hdf5$, h5fuse/mapper$, h5fuse/internal/content$,
            h5fuse/internal/attribute$, h5fuse/internal/pathexpr$, h5fuse/internal/array$, h5fuse/internal/catalog$,
            h5fuse/internal/join$]
          deny: [{ pkg: h5fuse, desc: "a description knows no view" }]
        view:
          files: ["${base-path}/internal/view/*.go", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/internal/key$,
            h5fuse/internal/dtype$, h5fuse/internal/source$, h5fuse/internal/hdf5$, h5fuse/mapper$, h5fuse/internal/content$,
            h5fuse/internal/attribute$, h5fuse/internal/pathexpr$, h5fuse/internal/array$, h5fuse/internal/catalog$,
            h5fuse/internal/table$, h5fuse/internal/cf$, h5fuse/internal/tabulate$, h5fuse/internal/describe$,
            h5fuse/internal/geo$, h5fuse/internal/matrix$]
          deny: [{ pkg: h5fuse, desc: "this only says what a view is" }]
        views:
          files: ["${base-path}/internal/view/*/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/internal/key$,
            h5fuse/internal/dtype$, h5fuse/internal/source$, h5fuse/internal/hdf5$, h5fuse/mapper$, h5fuse/internal/content$,
            h5fuse/internal/attribute$, h5fuse/internal/pathexpr$, h5fuse/internal/array$, h5fuse/internal/catalog$,
            h5fuse/internal/table$, h5fuse/internal/cf$, h5fuse/internal/physical$, h5fuse/internal/tabulate$,
            h5fuse/internal/view$, h5fuse/internal/zarr$, h5fuse/internal/hdf5/hdf5test$, h5fuse/internal/calendar$,
            h5fuse/internal/geo$]
          deny: [{ pkg: h5fuse, desc: "a view sees only its subject" }]
        tree:
          files: ["${base-path}/internal/tree/*.go", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/internal/key$,
            h5fuse/internal/dtype$, h5fuse/internal/source$, h5fuse/internal/content$, h5fuse/internal/attribute$,
            h5fuse/internal/pathexpr$, h5fuse/internal/array$, h5fuse/internal/catalog$, h5fuse/internal/physical$,
            h5fuse/internal/coordinate$, h5fuse/internal/join$, h5fuse/internal/view$, h5fuse/internal/matrix$]
          deny: [{ pkg: h5fuse, desc: "the tree knows no view and no convention by name" }]
        live:
          files: ["${base-path}/internal/live/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/internal/key$,
            h5fuse/internal/dtype$, h5fuse/internal/source$, h5fuse/internal/hdf5$, h5fuse/mapper$, h5fuse/internal/content$,
            h5fuse/internal/attribute$, h5fuse/internal/pathexpr$, h5fuse/internal/array$, h5fuse/internal/catalog$,
            h5fuse/internal/tree$]
          deny: [{ pkg: h5fuse, desc: "following only evaluates paths again" }]
        builtin:
          files: ["${base-path}/internal/builtin/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/internal/key$,
            h5fuse/internal/dtype$, h5fuse/internal/source$, h5fuse/internal/hdf5$, h5fuse/mapper$, h5fuse/internal/content$,
            h5fuse/internal/attribute$, h5fuse/internal/pathexpr$, h5fuse/internal/array$, h5fuse/internal/catalog$,
            h5fuse/internal/convention$, h5fuse/internal/convention/, h5fuse/internal/physical$, h5fuse/internal/tabulate$,
            h5fuse/internal/join$, h5fuse/internal/view$, h5fuse/internal/view/, h5fuse/internal/tree$, h5fuse/internal/live$,
            h5fuse/internal/coordinate$]
          deny: [{ pkg: h5fuse, desc: "builtin only lists and connects" }]
        treetest:
          files: ["${base-path}/internal/tree/treetest/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/internal/key$,
            h5fuse/internal/dtype$, h5fuse/internal/source$, h5fuse/internal/hdf5$, h5fuse/mapper$, h5fuse/internal/content$,
            h5fuse/internal/attribute$, h5fuse/internal/pathexpr$, h5fuse/internal/hdf5/hdf5test$, h5fuse/internal/array$,
            h5fuse/internal/catalog$, h5fuse/internal/tree$, h5fuse/internal/builtin$]
          deny: [{ pkg: h5fuse, desc: "treetest needs no real file" }]
        chunkmap:
          files: ["${base-path}/internal/chunkmap/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/internal/key$,
            h5fuse/internal/dtype$, h5fuse/internal/source$, h5fuse/internal/hdf5$, h5fuse/mapper$, h5fuse/internal/content$,
            h5fuse/internal/attribute$, h5fuse/internal/pathexpr$, h5fuse/decode$, h5fuse/internal/array$,
            h5fuse/internal/catalog$, h5fuse/internal/cf$, h5fuse/internal/zarr$, h5fuse/internal/describe$,
            h5fuse/internal/tree$]
          deny: [{ pkg: h5fuse, desc: "a map is made from the tree" }]
        opened:
          files: ["${base-path}/internal/opened/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/task$, h5fuse/cache$, h5fuse/internal/source$, h5fuse/internal/remote$,
            h5fuse/internal/hdf5$, h5fuse/internal/hdf5/helper$, h5fuse/internal/hdf5/pool$, h5fuse/mapper$,
            h5fuse/internal/tree$, h5fuse/internal/live$, h5fuse/internal/builtin$]
          deny: [{ pkg: h5fuse, desc: "opened only connects" }]
        library:
          files: ["${base-path}/*.go", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/source$, h5fuse/internal/content$, h5fuse/internal/attribute$,
            h5fuse/internal/array$, h5fuse/internal/tree$, h5fuse/internal/builtin$, h5fuse/internal/opened$]
          deny: [{ pkg: h5fuse, desc: "the library sees only nodes" }]
        offer:
          files: ["${base-path}/internal/offer/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/dtype$, h5fuse/internal/pathexpr$, h5fuse/internal/array$, h5fuse/internal/catalog$,
            h5fuse/internal/content$, h5fuse/internal/view$, h5fuse/internal/tree$, h5fuse/internal/builtin$]
          deny: [{ pkg: h5fuse, desc: "an offer is only a name that has been looked up" }]
        web:
          files: ["${base-path}/internal/web/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/key$, h5fuse/internal/text$, h5fuse/internal/dtype$,
            h5fuse/internal/source$, h5fuse/internal/remote$, h5fuse/internal/content$, h5fuse/internal/attribute$,
            h5fuse/internal/array$, h5fuse/internal/catalog$, h5fuse/internal/describe$, h5fuse/internal/tree$,
            h5fuse/internal/live$, h5fuse/internal/offer$]
          deny: [{ pkg: h5fuse, desc: "the server sees only nodes" }]
        conn:
          files: ["${base-path}/fs/internal/conn/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/task$, h5fuse/internal/descriptor$, h5fuse/internal/mountpoint$,
            h5fuse/internal/text$]
          deny: [{ pkg: h5fuse, desc: "conn knows nothing of what is served" }]
        fs:
          files: ["${base-path}/fs/*.go", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/keep$, h5fuse/internal/task$, h5fuse/internal/key$,
            h5fuse/internal/buffer$, h5fuse/internal/mountpoint$, h5fuse/internal/source$, h5fuse/internal/text$,
            h5fuse/internal/content$, h5fuse/internal/attribute$, h5fuse/internal/pathexpr$, h5fuse/internal/tree$,
            h5fuse/internal/live$, h5fuse/fs/internal/conn$]
          deny: [{ pkg: h5fuse, desc: "fs sees only nodes" }]
        cmd:
          files: ["${base-path}/cmd/**", "!${base-path}/cmd/h5fuse/internal/early/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/fault$, h5fuse/internal/task$, h5fuse/internal/dtype$, h5fuse/internal/text$,
            h5fuse/internal/problems$, h5fuse/internal/mountpoint$, h5fuse/internal/source$, h5fuse/internal/remote$,
            h5fuse/internal/hdf5/helper$, h5fuse/mapper$, h5fuse/internal/content$, h5fuse/internal/attribute$,
            h5fuse/internal/pathexpr$, h5fuse/internal/array$, h5fuse/internal/catalog$, h5fuse/internal/describe$,
            h5fuse/internal/tree$, h5fuse/internal/live$, h5fuse/internal/builtin$, h5fuse/internal/chunkmap$,
            h5fuse/internal/opened$, h5fuse/internal/offer$, h5fuse/internal/web$, h5fuse/fs$, h5fuse/internal/collector$,
            h5fuse/internal/descriptor$, h5fuse/cmd/h5fuse/internal/early$]
          deny: [{ pkg: h5fuse, desc: "the command knows no view and no convention by name" }]
        early:
          files: ["${base-path}/cmd/h5fuse/internal/early/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/internal/hdf5/pool$]
          deny: [{ pkg: h5fuse, desc: "each import delays the first helper" }]
        bench:
          files: ["${base-path}/bench/codec/**", "!$test"]
          list-mode: lax
          allow: [h5fuse/decode$]
          deny: [{ pkg: h5fuse, desc: "this times only a codec" }]
        unlisted:
          files: [$all, "!$test", "!${base-path}/integration/**", "!${base-path}/*.go", "!${base-path}/bench/codec/**",
            "!${base-path}/bench/proxy/**", "!${base-path}/cache/**", "!${base-path}/cmd/**", "!${base-path}/decode/**",
            "!${base-path}/fs/*.go", "!${base-path}/fs/internal/conn/**", "!${base-path}/internal/array/**",
            "!${base-path}/internal/attribute/**", "!${base-path}/internal/buffer/**", "!${base-path}/internal/builtin/**",
            "!${base-path}/internal/catalog/**", "!${base-path}/internal/cf/**", "!${base-path}/internal/chunkmap/**",
            "!${base-path}/internal/collector/**",
            "!${base-path}/internal/content/**", "!${base-path}/internal/convention/**", "!${base-path}/internal/coordinate/**",
            "!${base-path}/internal/describe/**", "!${base-path}/internal/descriptor/**", "!${base-path}/internal/dtype/**",
            "!${base-path}/internal/fault/**", "!${base-path}/internal/hdf5/*.go", "!${base-path}/internal/hdf5/chunkindex/**",
            "!${base-path}/internal/hdf5/format/**", "!${base-path}/internal/hdf5/hdf5test/**",
            "!${base-path}/internal/hdf5/helper/**", "!${base-path}/internal/hdf5/pool/**", "!${base-path}/internal/hdf5/wire/**",
            "!${base-path}/internal/join/**", "!${base-path}/internal/keep/**", "!${base-path}/internal/key/**",
            "!${base-path}/internal/live/**", "!${base-path}/internal/modeltest/**", "!${base-path}/internal/mountpoint/**",
            "!${base-path}/internal/opened/**", "!${base-path}/internal/pathexpr/**", "!${base-path}/internal/physical/**",
            "!${base-path}/internal/problems/**", "!${base-path}/internal/remote/**", "!${base-path}/internal/source/**",
            "!${base-path}/internal/table/**", "!${base-path}/internal/tabulate/**", "!${base-path}/internal/task/**",
            "!${base-path}/internal/text/**", "!${base-path}/internal/tree/*.go", "!${base-path}/internal/tree/treetest/**",
            "!${base-path}/internal/view/**", "!${base-path}/internal/zarr/**", "!${base-path}/mapper/*.go",
            "!${base-path}/mapper/internal/arrival/**", "!${base-path}/mapper/internal/geometry/**",
            "!${base-path}/mapper/internal/layout/**", "!${base-path}/mapper/internal/schedule/**",
            "!${base-path}/mapper/internal/spill/**", "!${base-path}/internal/calendar/**", "!${base-path}/internal/geo/**",
            "!${base-path}/internal/pickle/**", "!${base-path}/internal/matrix/**", "!${base-path}/internal/offer/**",
            "!${base-path}/internal/web/**"]
          list-mode: lax
          deny: [{ pkg: h5fuse, desc: "give this package a place in the order, and a rule" }]
        integration:
          files: ["${base-path}/integration/**"]
          list-mode: lax
          allow: [h5fuse/internal/modeltest$]
          deny: [{ pkg: h5fuse, desc: "integration tests see only the binary" }]
        fuse:
          files: [$all, "!${base-path}/cmd/**", "!${base-path}/fs/**"]
          deny: [{ pkg: github.com/hanwen/go-fuse, desc: "only fs knows of FUSE" }]

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
