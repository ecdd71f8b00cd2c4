"""PTX and source for the tests."""

LOADERS = ["cuModuleLoad", "cuModuleLoadData", "cuModuleLoadDataEx", "cuModuleLoadFatBinary", "cuLibraryLoadData", "cuLibraryLoadFromFile", "cuLinkAddData", "cuLinkAddFile"]
HEAD = ".version 8.0\n.target sm_75\n.address_size 64\n"


def entry(name, body="", parameters=""):
    return f".visible .entry {name}({parameters})\n{{\n{body}\nret;\n}}\n"


def hungry(name="hungry", values=100):
    """Keeps that many values in registers at once. It takes a pointer to them."""
    loads = "".join(f"ld.volatile.global.f32 %f{i}, [%rd0+{4 * i}];\n" for i in range(values))
    stores = "".join(f"st.volatile.global.f32 [%rd0+{4 * i}], %f{values - 1 - i};\n" for i in range(values))
    return entry(name, f".reg .f32 %f<{values}>;\n.reg .b64 %rd0;\nld.param.u64 %rd0, [p];\n{loads}{stores}", ".param .u64 p")


def small(name="small"):
    return HEAD + entry(name)


def costly(name="costly"):
    """Takes the compiler well over a tenth of a second."""
    return HEAD + "".join(hungry(f"{name}{i}", 200) for i in range(24))


HUNGRY = HEAD + hungry()
SPIN = HEAD + entry("spin", """.reg .b64 %t<3>;
.reg .pred %p;
ld.param.u64 %t0, [ns];
mov.u64 %t1, %globaltimer;
add.u64 %t0, %t0, %t1;
again:
mov.u64 %t2, %globaltimer;
setp.lt.u64 %p, %t2, %t0;
@%p bra again;""", ".param .u64 ns")
FAULT = HEAD + entry("fault", ".reg .b64 %a;\nmov.u64 %a, 16;\nst.volatile.global.u64 [%a], %a;")
# The mistake is on line 6.
BROKEN = HEAD + entry("broken", "frobnicate.u32 secret_operand;")
TOO_NEW = small().replace(".version 8.0", ".version 9.9")
FOR_NEWER_GPU = small().replace(".version 8.0", ".version 8.8").replace("sm_75", "sm_121")
CALLER = HEAD + ".extern .func _Z6helperv();\n" + entry("caller", "call _Z6helperv, ();")
HELPER = HEAD + ".visible .func _Z6helperv()\n{\nret;\n}\n"

HUNGRY_SOURCE = """extern "C" __global__ void hungry(volatile float *p) {
  float v[100];
  for (int i = 0; i < 100; i++) v[i] = p[i];
  for (int i = 0; i < 100; i++) p[i] = v[99 - i];
}
"""
BROKEN_SOURCE = "__global__ void broken() {\n  int secret_total = secret_missing + 1;\n}\n"
