"""Each way to get gpujittrace gives one that works away from the checkout, for a user who is not root."""

from harness import *
from sessions import AS_ORDINARY_USER
import test_routes

SIX_CALLS = test_routes.SIX_CALLS
JOBS = f"--jobs={len(os.sched_getaffinity(0))}"


@unsanitized
class Packaging(Case):
    def setUp(self):
        super().setUp()
        self.folder.chmod(0o755)
        self.env.pop("LD_LIBRARY_PATH")

    def make(self, *arguments, folder=BUILD, **options):
        return self.call("make", "--silent", "-C", folder, *arguments, timeout=900, **options)

    def check_main_job(self, command, helpers=HELPERS):
        """Matching a kernel's name needs a module, and the babeltrace reader needs its plugins."""
        home = self.folder / "home"
        shutil.copytree(helpers / "standin", home)
        shutil.copy(helpers / "calls", home)
        for tool in ("ptxas", "nvlink"):
            (home / "bin").mkdir(exist_ok=True)
            shutil.copy(TOOLKIT / "bin" / tool, home / "bin")
        home.chmod(0o777)
        env = {"LD_LIBRARY_PATH": home, "STANDIN_TOOLKIT": home, "CUDA_CACHE_PATH": home / "cache", "HOME": home}
        run = lambda *arguments: self.call(*AS_ORDINARY_USER, command, *arguments, cwd=home, env=env)
        self.assertHas(run("run", "--jit", "max-registers=32", "--match", "kernel7", "./calls", 5, 1, "cuLaunchKernel").stderr, "driver JIT", "the trace is in")
        summary = json.loads(run("summary", "--format=json", "--reader=babeltrace").stdout)
        self.assertEqual((summary["kernels"] and sum(row["launches"] for row in summary["kernels"]), summary["options"][0]["effective"]), (5, 32))
        self.assertHas(run("pack", "-o", "packed.tar.gz").stdout, "1 file of code")
        return run

    def test_install(self):
        self.make("install", f"DESTDIR={self.folder}/staged")
        (command,) = self.folder.glob("staged/**/bin/gpujittrace")
        for path in ("share/man/man1/gpujittrace.1", "share/man/man7/libgpujittrace.7", "share/bash-completion/completions/gpujittrace", "share/doc/gpujittrace/docs/rules.md"):
            self.assertTrue((command.parents[1] / path).exists(), path)
        self.check_main_job(command)

    @slow
    def test_the_bundle(self):
        self.make("bundle")
        root = self.folder / "un packed"
        root.mkdir()
        self.call("tar", "-C", root, "--strip-components=1", "-xzf", max(BUILD.glob(f"gpujittrace-*-{os.uname().machine}.tar.gz")))
        run = self.check_main_job(root / "bin/gpujittrace")
        outside = [line.split()[0] for line in self.call("ldd", root / "bin/gpujittrace").stdout.splitlines() if "=>" in line and str(root) not in line]
        self.assertLessEqual({name.split(".")[0] for name in outside}, {"libc", "libm", "libresolv"})
        self.assertEqual(run("run", "-q", "printenv", "LD_LIBRARY_PATH").stdout, f"{self.folder}/home\n")
        self.assertNotIn("RPATH", self.call("readelf", "-d", root / "lib/libgpujittrace.so").stdout.replace("RUNPATH", "RPATH"))

    @slow
    def test_distcheck_and_the_debian_package(self):
        """One test, since both make the tarball."""
        self.need_tool("dpkg-buildpackage", "dh")
        self.make(JOBS, "distcheck", "ONLY=unit test_routes.Routes", "DISTCHECK_CONFIGURE_FLAGS=CFLAGS=-O0")
        self.make("deb", env={"DEB_BUILD_OPTIONS": "noautodbgsym"})
        self.call("dpkg-deb", "--extract", max(BUILD.glob("gpujittrace_*.deb")), "root")
        self.check_main_job(self.folder / "root/usr/bin/gpujittrace")

    @slow
    def test_a_clone_builds_in_its_own_tree_with_cuda_12(self):
        self.need_tool("git")
        if not (SOURCE / ".git").exists():
            self.skipTest("this is no git checkout")
        self.call("git", "-c", "safe.directory=*", "clone", "--quiet", SOURCE.as_uri(), "clone")
        clone = self.folder / "clone"
        self.call("sh", "-c", f"autoreconf -i && ./configure --enable-werror --with-cuda={self.fetched('cuda12')} CFLAGS=-O1", cwd=clone)
        self.make(JOBS, "helpers", folder=clone)
        self.assertEqual(self.call("git", "status", "--porcelain", cwd=clone).stdout, "")
        self.check_main_job(clone / "bin/gpujittrace", clone / "tests/out")

    def test_configure_names_what_is_missing(self):
        done = self.call(SOURCE / "configure", "--with-cuda=/nowhere", env={"PKG_CONFIG_LIBDIR": "/nowhere"}, status=1)
        self.assertHas(done.stderr, "libjansson-dev", "liblttng-ust-dev", "cuda.h", "--with-cuda")

    @slow
    def test_interposition_on_aarch64(self):
        self.need_tool("aarch64-linux-gnu-gcc", "qemu-aarch64")
        self.write("include/xxhash.h", Path("/usr/include/xxhash.h").read_bytes())
        self.call(SOURCE / "configure", "--host=aarch64-linux-gnu", "--disable-command", "--enable-werror", f"--with-cuda={TOOLKIT}", f"CPPFLAGS=-isystem {self.folder}/include", "CFLAGS=-O1")
        self.make(JOBS, "helpers", folder=self.folder)
        out, shim = self.folder / "tests/out", self.folder / "lib/libgpujittrace.so"

        def emulate(*command, preload=""):
            trace = Trace(self, self.new_trace_path())
            trace.done = self.call("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu", "-E", f"LD_LIBRARY_PATH={out}/standin", "-E", f"LD_PRELOAD={preload}",
                                   *command, env={"GPUJITTRACE_OUTPUT": trace.path})
            return trace

        commands = [[out / "linked"], *([out / "routes", route] for route in ("dlsym", "default", "next", "proc-address-itself", "per-thread")),
                    *([out / "routes", "plugin", out / "plugin.so", name] for name in ("call_directly", "call_by_default", "call_by_next"))]
        for command in commands:
            trace = emulate(*command, preload=shim)
            self.assertEqual((trace.done.stdout, trace.counts), ("0 0 0 0 0 0\n", SIX_CALLS), command)
        self.assertEqual(emulate(out / "routes", "lookups", preload=shim).done.stdout, emulate(out / "routes", "lookups").done.stdout)
        for order in (f"{shim}:{out}/interposer.so", f"{out}/interposer.so:{shim}"):
            trace = emulate(out / "linked", preload=order)
            self.assertEqual((trace.done.stdout, trace.counts), ("0 0 0 interposed 0 0 0\n", SIX_CALLS))
        self.assertLessEqual(max(map(int, re.findall(r"GLIBC_2\.(\d+)", self.call("readelf", "--version-info", shim).stdout))), 28)
