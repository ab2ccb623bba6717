package integration

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
)

// installDask runs outside any sandbox, whose commands have too short a life for a download.
var installDask = sync.OnceValues(func() (string, error) {
	launcher, err := filepath.Abs("../scripts/with-dask")
	if err != nil {
		return "", err
	}
	if out, err := exec.Command(launcher, "-c", "pass").CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return launcher, nil
})

// daskPython returns a Python that has Zarr, xarray and Dask.
func daskPython(t testing.TB) string {
	t.Helper()
	launcher, err := installDask()
	if _, missing := exec.LookPath("micromamba"); err != nil && missing != nil && os.Getenv("CI") == "" {
		t.Skip("install micromamba, to get Zarr, xarray and Dask from conda-forge")
	}
	must(t, err)
	return launcher
}

// daskFixture is fixture for scripts that need filter plugins or netCDF.
func (s *sandbox) daskFixture(python, name, script string) string {
	s.t.Helper()
	path := filepath.Join(s.mkdir(), name)
	s.output(python, "-c", prelude+"\nsource = args[0]\n"+script+"\nf.close()\n", path)
	return path
}

const netCDFFixture = `
import netCDF4
f = netCDF4.Dataset(source, "w")
f.title = "Températures"
for name, length in ("time", None), ("y", 30), ("x", 40):
    f.createDimension(name, length)
f.createVariable("early", "i2", ("time",))[:3] = 1
f.createVariable("time", "f8", ("time",))[:] = np.arange(24)
f.createVariable("x", "f4", ("x",), fill_value=np.nan)[:] = np.arange(40)
temp = f.createVariable("temp", "f8", ("time", "y", "x"), chunksizes=(5, 16, 16), zlib=True, fill_value=-999.0)
temp.setncatts({"units": "K", "valid_range": [0, np.inf], "comment": "NaN"})
temp[:15] = noise((15, 30, 40))
wind = f.createVariable("wind", "f4", ("y", "x"))
wind.missing_value = np.float32("nan")
wind[:] = noise((30, 40))
`

// onCluster runs the page's one Python example that holds marker, with each pair of replacements
// made, on two worker processes. It returns what the example prints.
func (s *sandbox) onCluster(python, marker string, replacements ...string) string {
	s.t.Helper()
	var example string
	for _, block := range regexp.MustCompile("(?s)```python\n(.*?)```").FindAllSubmatch(readFile(s.t, "../docs/scale-out.md"), -1) {
		if strings.Contains(string(block[1]), marker) {
			example = string(block[1])
		}
	}
	replacements = append(replacements, `"scheduler:8786"`, "cluster.scheduler_address")
	for i := 0; i < len(replacements); i += 2 {
		if !strings.Contains(example, replacements[i]) {
			s.t.Fatalf("the example lacks %q:\n%s", replacements[i], example)
		}
	}
	return s.output(python, "-c", `
import os, sys
from distributed import LocalCluster
with LocalCluster(
    n_workers=2, threads_per_worker=1, processes=True, host="127.0.0.1", local_directory=".",
    dashboard_address=None, scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
) as cluster:
    exec(sys.argv[1])
    with client:
        work = client.run(lambda dask_worker: (os.getpid(), dask_worker.state.executed_count)).values()
        assert len({pid for pid, tasks in work if tasks and pid != os.getpid()}) == 2, work
`, strings.NewReplacer(replacements...).Replace(example))
}

func TestDaskReducesThroughXarrayFromOneMap(t *testing.T) {
	t.Parallel()
	python, s := daskPython(t), newSandbox(t)
	source := s.daskFixture(python, "temp.nc", netCDFFixture)
	server := httptest.NewServer(http.FileServer(http.Dir(filepath.Dir(source))))
	defer server.Close()
	references := filepath.Join(s.mkdir(), "temp.json")
	must(t, os.WriteFile(references, []byte(s.run("map", "--format", "kerchunk", "--url", server.URL+"/temp.nc", source)), 0o644))

	// The values are whole numbers, so the order of summing does not matter.
	want := s.python(`temp = h5py.File(args[0])["temp"][...]; print(float(temp[temp != -999].mean()))`, source)
	wantOutput(t, s.onCluster(python, "reference://", "/shared/temp.json", references, `"s3"`, `"http"`), want)
}

func TestDaskReducesThroughNpyFilesOnAMount(t *testing.T) {
	t.Parallel()
	python, s := daskPython(t), newSandbox(t)
	source := s.fixture(`
f = create()
f.create_dataset("entry/data/data", data=rng.integers(0, 2**31, (10_000, 4, 6)), dtype=">i4", chunks=(64, 4, 4), compression="gzip")
`)
	want := s.python(`print(h5py.File(args[0])["entry/data/data"][...].max())`, source)
	wantOutput(t, s.onCluster(python, "np.load", "/mnt/run7", s.mount(source).root), want)
}
