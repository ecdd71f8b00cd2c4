"""LTTng sessions, and jobs of many processes and hosts."""

from harness import *
from sessions import Daemon
from test_command import WORK

MPIRUN = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--mca", "plm_rsh_agent", "false", "--mca", "oob_tcp_if_include", "lo"]


@unsanitized
class Lttng(Case):
    def setUp(self):
        super().setUp()
        self.daemon = Daemon(self)

    def record(self, scenario, *create, env=None, **options):
        path = self.daemon.begin(*create, **options)
        done = self.call(*self.program(scenario), env=self.daemon.preloading(env))
        self.daemon.end()
        return Trace(self, path, done)

    def test_both_recorders_tell_the_same(self):
        scenario = WORK + "    try_load(HEAD + ''.join(entry(f'k{i}' + 'x' * 200, 'frobnicate;') for i in range(400)))"
        session = self.record(scenario)
        self.assertEqual((session.done.stderr, list(self.folder.glob("gpujittrace-*"))), ("", []))
        embedded = self.preload(scenario, {"CUDA_CACHE_PATH": "other"})
        self.assertEqual((session.counts, session.alarms), (embedded.counts, embedded.alarms))
        logs = [max(image["error_log"] for image in trace.summary["images"]) for trace in (session, embedded)]
        self.assertEqual((logs[0], len(logs[0]) > 30000), (logs[1], True))
        printed = [re.findall(r"gpujittrace:(cu\w+): .*\{(.*)\}$", self.call("babeltrace2", trace).stdout, re.M) for trace in (session, embedded)]
        fields = [[(name, [field for field in re.findall(r"(\w+) =", text) if field not in ("pid", "tid")]) for name, text in events] for events in printed]
        self.assertEqual((fields[0], len(fields[0])), (fields[1], 2 * sum(session.counts.values())))

    def test_with_an_output_folder_both_record(self):
        session = self.record(self.guest("loop", 100), env={"GPUJITTRACE_OUTPUT": "files"})
        self.assertEqual((session.counts["cuStreamQuery"], Trace(self, "files").counts), (100, session.counts))

    def test_with_a_daemon_and_no_session_files_are_written(self):
        self.call(*self.guest("loop", 100), env=self.daemon.preloading())
        self.assertEqual(Trace(self, next(self.folder.glob("gpujittrace-*"))).counts["cuStreamQuery"], 100)

    def test_a_session_that_starts_late(self):
        scenario = "streams = [new(cu.cuStreamCreate, 0) for _ in range(200)]; say(0); input()\nfor stream in streams: ok(cu.cuStreamSynchronize(stream)); ok(cu.cuStreamDestroy_v2(stream))"
        running = self.start(*self.program(scenario), env=self.daemon.preloading({"GPUJITTRACE_BACKEND": "lttng"}))
        running.stdout.readline()
        trace = Trace(self, self.daemon.begin())
        running.communicate("\n")
        self.daemon.end()
        self.assertEqual((trace.counts, trace.alarms), ({"cuStreamSynchronize": 200, "cuStreamDestroy": 200}, []))
        self.assertEqual(trace.summary["devices"][0]["name"], "Stand-in GPU")

    def test_discarded_events_are_reported_and_survive_packing(self):
        trace = self.record(self.guest("threads", 300000), channel=["--subbuf-size=4k", "--num-subbuf=2"])
        self.assertEqual((trace.summary["complete"], trace.summary["dropped_events"] > 0), (False, True))
        self.cli("explain", "--fail-on", "leak", trace, status=1)
        self.cli("pack", "-o", "packed.tgz", trace)
        self.assertEqual((Trace(self, "packed.tgz").summary["complete"], Trace(self, "packed.tgz").counts["cuStreamQuery"]), (False, trace.counts["cuStreamQuery"]))

    def test_a_snapshot(self):
        trace = Trace(self, self.daemon.begin("--snapshot"))
        self.call(*self.guest("loop", 1000), env=self.daemon.preloading())
        self.daemon.lttng("snapshot", "record")
        self.assertEqual(trace.counts["cuStreamQuery"], 1000)

    def test_a_cut_trace_is_salvaged(self):
        trace = self.record(self.guest("loop", 20000), channel=["--subbuf-size=64k", "--num-subbuf=64"])
        largest = max(trace.path.rglob("calls_*[0-9]"), key=lambda path: path.stat().st_size)
        os.truncate(largest, largest.stat().st_size - 5000)
        self.assertEqual((trace.summary["complete"], 5000 < trace.counts["cuStreamQuery"] < 20000), (False, True))


@unsanitized
class Hosts(Case):
    def test_two_hosts_stream_to_a_relay(self):
        self.need_tool("ip", "lttng-relayd", "nsenter")
        if os.geteuid() != 0:
            self.skipTest("making hosts needs root")

        def new_host(name):
            holder = self.start(*self.need_namespaces("--net", "--uts"), "sh", "-c", f"hostname {name}; ip link set lo up; echo; exec cat")
            holder.stdout.readline()
            return holder.pid, ["nsenter", f"--target={holder.pid}", "--net", "--uts"]

        _, on_relay = new_host("relay")
        relay = Daemon(self, "relay", on_relay)
        relay.serve("lttng-relayd", "--output", relay.home / "traces")
        self.wait_until(lambda: ":5343" in self.call(*on_relay, "ss", "-ltn").stdout)
        for rank in range(2):
            pid, on_host = new_host(f"node{rank}")
            self.call(*on_relay, "sh", "-ec", f"ip link add to{rank} type veth peer name eth0 netns {pid}; ip address add 10.9.{rank}.1/24 dev to{rank}; ip link set to{rank} up")
            self.call(*on_host, "sh", "-ec", f"ip address add 10.9.{rank}.2/24 dev eth0; ip link set eth0 up")
            daemon = Daemon(self, f"node{rank}", on_host)
            daemon.begin(f"--set-url=net://10.9.{rank}.1", channel=["--subbuf-size=32k", "--num-subbuf=4", "--buffers-pid"])
            self.call(*on_host, *self.guest("loop", 100 * (rank + 1)), env=daemon.preloading({"SLURM_JOB_ID": 7, "SLURM_STEP_ID": 0, "SLURM_NTASKS": 2, "SLURM_PROCID": rank}))
            daemon.end()
        trace = Trace(self, relay.home / "traces")
        self.assertEqual([(row["host"], row["rank"]) for row in trace.summary["processes"]], [("node0", 0), ("node1", 1)])
        self.assertEqual(trace.counts["cuStreamQuery"], 300)


@unsanitized
class Mpi(Case):
    RANK = ["sh", "-c", '[ "$OMPI_COMM_WORLD_RANK" = 5 ] && calls=3000000 || calls=10; exec "$0" $calls 1 cuStreamQuery >/dev/null', HELPERS / "calls"]

    def check(self, *command):
        self.need_tool("mpirun")
        done, trace = self.call(*command), Trace(self, self.folder / "job")
        self.assertEqual((sorted(row["rank"] for row in trace.summary["processes"]), trace.summary["other_runs"]), (list(range(64)), []))
        self.assertEqual([row["rank"] for row in trace.report("--rank", "3,10-11")["processes"]].count(10), 1)
        self.assertEqual(len(trace.report("--pid", trace.one("processes", rank=7)["pid"])["processes"]), 1)
        slowest = max(trace.summary["processes"], key=lambda row: row["wall_ns"])
        self.assertRegex(self.cli("summary", trace).stdout, rf"Processes \(4 of 64.*\n.*\n +{slowest['pid']} +{slowest['rank']} ")
        return done.stderr

    @slow
    def test_each_rank_under_run(self):
        self.assertEqual(self.check(*MPIRUN, "-n", 64, COMMAND, "run", "-o", "job", "--", *self.RANK).count("\n"), 1)

    @slow
    def test_the_launcher_under_run(self):
        self.assertEqual(self.check(COMMAND, "run", "-o", "job", "--", *MPIRUN, "-n", 64, *self.RANK).count("Where the time went"), 1)
