"""A private LTTng session daemon."""

from harness import *

AS_ORDINARY_USER = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] if os.geteuid() == 0 else []


class Daemon:
    """As root, LTTng ignores LTTNG_HOME, so the daemon and its client run as another user."""

    def __init__(self, case, name="lttng", prefix=()):
        case.need_tool("lttng", "lttng-sessiond", "babeltrace2")
        self.case, self.home = case, case.folder / name
        self.home.mkdir()
        self.home.chmod(0o777)
        case.folder.chmod(0o755)
        self.env = {"LTTNG_HOME": self.home, "LTTNG_UST_REGISTER_TIMEOUT": 30000}
        self.prefix = [*prefix, *AS_ORDINARY_USER]
        self.serve("lttng-sessiond", "--no-kernel")
        case.wait_until(lambda: self.lttng("list", status=None).returncode == 0)

    def serve(self, *command):
        server = self.case.start(*self.prefix, *command, env=self.env, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self.case.addCleanup(server.wait, 60)
        self.case.addCleanup(server.terminate)

    def lttng(self, *arguments, **options):
        return self.case.call(*self.prefix, "lttng", "--no-sessiond", *arguments, env=self.env, **options)

    def begin(self, *create, channel=(), events="gpujittrace:*", contexts=()):
        """Starts a session, and returns where its trace will be."""
        path = self.home / self.case.new_trace_path().name
        self.lttng("create", "job", *(create if any("url" in str(word) for word in create) else ["--output", path, *create]))
        if channel:
            self.lttng("enable-channel", "--userspace", *channel, "calls")
        self.lttng("enable-event", "--userspace", *(["--channel=calls"] if channel else []), events)
        for context in contexts:
            self.lttng("add-context", "--userspace", "--type", context)
        self.lttng("start")
        return path

    def end(self):
        self.lttng("destroy")

    def preloading(self, env=None):
        return {**self.env, "LD_PRELOAD": PRELOAD, **(env or {})}
