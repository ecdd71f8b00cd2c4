"""Holds the table of calls against the toolkit's headers."""

from harness import *

FAMILIES = re.compile(r"""cu(Link|Module|Library|Kernel|Stream|Event|Launch(?!Grid)|Memcpy|Memset|MemAlloc|MemFree|MemPrefetch|GraphInstantiate|GraphLaunch
    |Ctx(Create|Destroy|SetCurrent|PushCurrent|PopCurrent|Synchronize|\w+PeerAccess)|DevicePrimaryCtx(Retain|Release|Reset)|Init$|FuncLoad|Ipc\w+Event)""", re.X)
PROTOTYPE = re.compile(r"CUresult\s+(cu\w+)\s*\(([^;]*)\)\s*;")
TYPEDEF = re.compile(r"typedef\s+CUresult\s*\(\s*\*\s*(PFN_(cu\w+?)_v\d+(?:_pt\w\w)?)\s*\)\s*\(([^;]*)\)\s*;")


def parameters(text):
    return [] if text.strip() in ("void", "") else [part.strip() for part in text.split(",")]


@unsanitized
class Table(Case):
    def setUp(self):
        super().setUp()
        rows = [line.split("\t") for line in (BUILD / "tracepoints/signatures.txt").read_text().splitlines()]
        self.rows = {row[0]: (row[1], row[2:]) for row in rows}

    def compile(self, toolkit, text, *options):
        source = self.write("check.c", "#define __CUDA_API_VERSION_INTERNAL\n#include <cuda.h>\n#include <cudaTypedefs.h>\n" + text)
        return self.call("cc", f"-I{toolkit}/include", "-w", source, *options).stdout

    def shapes(self, toolkit, signatures):
        """How each signature's parameters are passed: their sizes and classes, and the sizes of our outputs."""
        lines = []
        for index, (ours, theirs) in enumerate(signatures):
            for place, declaration in enumerate(theirs):
                has_name = re.search(r"[\s*]\w+$", declaration) and not re.search(r"\b(int|long|char|short)$|^const \w+$", declaration)
                member = re.sub(r"\w+$", "p", declaration) if has_name else f"{declaration} p"
                is_output = place < len(ours) and ours[place].endswith("*") and ours[place] != "void *" and not ours[place].startswith("const")
                pointee = "sizeof *s.p" if is_output else "0"
                lines.append(f'{{ struct {{ {member}; }} s; printf("{index} %d/%d/%d\\n", (int)sizeof s, __builtin_classify_type(s.p) == 8, (int){pointee}); }}')
        self.compile(toolkit, "int printf(const char *, ...);\nint main(void) {\n" + "\n".join(lines) + "\n}", "-o", "check")
        shapes = [[] for _ in signatures]
        for line in self.call("./check").stdout.splitlines():
            shapes[int(line.split()[0])].append(line.split()[1])
        return shapes

    def check(self, toolkit):
        text = self.compile(toolkit, "", "-E", "-P")
        declared = {name: parameters(listed) for name, listed in PROTOTYPE.findall(text)}
        calls = {call for call, _ in self.rows.values()}
        base = lambda name: re.sub(r"(_v\d+)?(_pt\w\w)?$", "", name)
        self.assertGreater(len(declared), 500)
        self.assertEqual([name for name in declared if (FAMILIES.match(name) or base(name) in calls) and name not in self.rows], [])

        names = [name for name in declared if name in self.rows]
        ours = self.shapes(toolkit, [(self.rows[name][1], self.rows[name][1]) for name in names])
        theirs = self.shapes(toolkit, [(self.rows[name][1], declared[name]) for name in names])
        self.assertEqual(dict(zip(names, ours)), dict(zip(names, theirs)))

        # Each version that cuGetProcAddress can be asked for has the shape of some row of its call.
        typedefs = [(name, call, parameters(listed)) for name, call, listed in TYPEDEF.findall(text) if call in calls]
        by_row = self.shapes(toolkit, [([], types) for _, types in self.rows.values()])
        known = {(call, tuple(shape)) for (call, _), shape in zip(self.rows.values(), by_row)}
        wanted = self.shapes(toolkit, [([], types) for _, _, types in typedefs])
        self.assertGreater(len(typedefs), 250)
        self.assertEqual([name for (name, call, _), shape in zip(typedefs, wanted) if (call, tuple(shape)) not in known], [])

    def test_against_this_toolkit(self):
        self.check(TOOLKIT)

    def test_against_cuda_12(self):
        self.check(self.fetched("cuda12"))
