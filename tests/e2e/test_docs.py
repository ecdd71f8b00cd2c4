"""The manual's commands run as written, and it covers what there is."""

import shlex

from harness import *
import kernels
from sessions import Daemon
from test_command import COMMANDS

PAGES = [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md"))]
MAN_PAGES = sorted(SOURCE.glob("docs/man/*.scd"))
OURS = re.compile(r"^(\w+=\S+ )*(gpujittrace|lttng|babeltrace2|\./app)\b")


@unsanitized
class Docs(Case):
    def examples(self):
        """Lists of commands: each block marked sh, and each command's help."""
        for page in PAGES + MAN_PAGES:
            for block in re.findall(r"^```sh\n(.*?)^```" if page in PAGES else r"^```\n(.*?)^```", page.read_text(), re.S | re.M):
                yield page.name, [line for line in block.replace("\\\n", "").splitlines() if OURS.match(line)]
        for command in COMMANDS:
            text = self.cli(command, "--help").stdout.split("Examples:")[1]
            yield command, [line.strip().split("   ")[0] for line in text.splitlines() if OURS.match(line.strip())]

    @slow
    def test_the_commands_run(self):
        self.write("train.py", "from driver import *\nstart()\ntry_load(BROKEN)\nlaunch(kernel(HEAD + hungry('softmax'), 'softmax'), memory())\ntime.sleep(0.1)\n")
        self.write("tools/python", f'#!/bin/sh\nexec {sys.executable} -S "$@"\n').chmod(0o755)
        shutil.copy(HELPERS / "demo", self.folder / "app")
        self.nvcc("libfoo.so", kernels.HUNGRY_SOURCE, "-shared", "-Xcompiler=-fPIC", f"-L{TOOLKIT}/lib64")
        (self.folder / "include").mkdir()
        daemon = Daemon(self)
        self.folder.chmod(0o777)
        self.env.update(daemon.env, RANK=3, PATH=f"{COMMAND.parent}:{self.folder}/tools:{self.env['PATH']}", LD_LIBRARY_PATH=f"{HELPERS}/standin:{HELPERS}/cupti:{SHIM.parent}")
        self.cli("run", "-o", "TRACE", "sh", "-c", "RANK=0 python train.py; python train.py")
        count = 0
        for source, lines in self.examples():
            for line in lines:
                with self.subTest(source=source, line=line):
                    count += 1
                    if line.startswith("lttng"):
                        daemon.lttng(*shlex.split(line.replace("$PWD", str(self.folder)), comments=True)[1:])
                        continue
                    done = self.call("sh", "-c", line, status=None)
                    # 1 is a finding, or the bug in the demo. A refusal is not.
                    self.assertIn(done.returncode, (0, 1), done.stderr)
                    self.assertNotRegex(done.stderr, "ignoring|cannot be preloaded|not found")
        self.assertGreater(count, 60)

    def test_every_rule_option_and_fact_is_described(self):
        page = lambda name: (SOURCE / "docs" / name).read_text()
        rules = re.search(r"expected (.*)", self.cli("explain", "--ignore", "none", status=2).stderr).group(1).split(", ")
        self.assertEqual(sorted(re.findall(r"^### (.*)", page("rules.md"), re.M)), sorted(rules))
        self.assertEqual(sorted(re.findall(r"[\w-]+", self.cli("explain", "--help").stdout.split("Rules:")[1])), sorted(rules))
        for name in re.findall(r'^OPTION\(\w+, \d+, "(.*?)"', (SOURCE / "tracepoints/options.def").read_text(), re.M):
            self.assertHas(page("overrides.md"), f"`{name}`")
            self.assertHas((BUILD / "docs/man/libgpujittrace.7").read_text().replace("\\-", "-"), f"--jit {name}")
        for name in re.findall(r"^fact (\w+)", (SOURCE / "tracepoints/facts.tbl").read_text(), re.M):
            self.assertHas(page("events.md"), f"| `{name}` |")
        for command in COMMANDS:
            self.assertHas(page("man/gpujittrace.1.scd"), *(f"*{flag}*" for flag in re.findall(r"^  (?:-\w, )?(--[\w-]+)", self.cli(command, "--help").stdout, re.M)))

    def test_links_lead_somewhere(self):
        links = [(page, target) for page in PAGES for target in re.findall(r"\]\((?!https?:)([^)]+)\)", page.read_text())]
        self.assertGreater(len(links), 20)
        for page, target in links:
            name, _, anchor = target.partition("#")
            path = page.parent / name if name else page
            self.assertTrue(path.exists(), (page.name, target))
            if anchor:
                self.assertIn(anchor, [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in re.findall(r"^#+ (.*)", path.read_text(), re.M)], page.name)
