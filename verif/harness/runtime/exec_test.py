"""cbar exec, with Python programs that call its libcuda and libcudart as nvcc's code does."""
import json
import os
import shlex
import sys
import textwrap
from pathlib import Path

from program_case import ProgramCase

HERE = Path(__file__).resolve().parent

PRELUDE = f"""
import ctypes as c, struct, sys
sys.path.insert(0, {str(HERE / "programs")!r})
from driver import *
runtime = c.CDLL("libcudart.so.13")
def image(name): return open({str(HERE / "images")!r} + "/" + name, "rb").read()
def handle(function, *arguments):
    result = c.c_void_p()
    assert function(c.byref(result), *arguments) == 0
    return result
def kernel(body): return load(HEADER + '''.visible .entry k(.param .u64 out) {{
.reg .b64 %out; .reg .b32 %r; .reg .pred %p; ld.param.u64 %out, [out];''' + body + "ret; }}")
def enqueue(function, stream=None, threads=1):
    call("cuLaunchKernel", function, 1, 1, 1, threads, 1, 1, 0, stream, (c.c_char_p * 1)(bytes(out)), None)
def word(number=0): return struct.unpack("64I", download(out, 256))[number]
start()
out = upload(struct.pack("64I", *range(64)))
increment = kernel("ld.u32 %r, [%out]; add.u32 %r, %r, 1; st.u32 [%out], %r;")
"""

# What nvcc's code does for `scale<<<1, 64>>>(out)`, with the variable `factor` set to 5.
REGISTERED = """
data = image(sys.argv[1])
wrapper = struct.pack("IIP", 0x466243B1, 1, c.cast(data, c.c_void_p).value)
runtime.__cudaRegisterFatBinary.restype = c.c_void_p
module, stub, shadow = c.c_void_p(runtime.__cudaRegisterFatBinary(wrapper)), c.c_int(), c.c_int()
names = b"scale", b"factor"
runtime.__cudaRegisterFunction(module, c.byref(stub), None, names[0])
runtime.__cudaRegisterVar(module, c.byref(shadow), None, names[1])
class Shape(c.Structure): _fields_ = [(axis, c.c_uint) for axis in "xyz"]
runtime.cudaMemcpyToSymbol(c.byref(shadow), struct.pack("I", 5), c.c_size_t(4), c.c_size_t(0), 1)
arguments = (c.c_char_p * 1)(bytes(out))
runtime.cudaLaunchKernel(c.byref(stub), Shape(1, 1, 1), Shape(64, 1, 1), arguments, c.c_size_t(0), None)
print(word(0), word(62), runtime.cudaGetLastError())
"""

# The second stream's launch starts long after the first's has ended, but nothing has to make it.
TWO_STREAMS = """
first, second = (handle(cuda.cuStreamCreate, 1) for _ in range(2))
event = handle(cuda.cuEventCreate, 0)
enqueue(increment, first)
cuda.cuEventRecord(event, first)
enqueue(kernel("nanosleep.u32 10000;"), second)
exec(sys.argv[1])
enqueue(increment, second)
cuda.cuCtxSynchronize()
print(word())
"""


class Exec(ProgramCase):
    def run_program(self, text, *options, arguments=(), status=0):
        self.write("program.py", PRELUDE + textwrap.dedent(text))
        return self.cbar("exec", *options, "--", sys.executable, "-B", "program.py", *arguments, status=status)

    def saved_report(self):
        return json.loads((self.folder / "report.json").read_text())

    def test_the_runtime_finds_the_ptx_however_it_is_compressed(self):
        for mode in ("none", "speed", "size"):
            with self.subTest(mode):
                run = self.run_program(REGISTERED, arguments=[f"compress_{mode}.fatbin"])
                self.assertEqual(run.stdout, "315 5 0\n")

    def test_a_program_without_ptx_is_told_how_to_build(self):
        run = self.run_program(REGISTERED, arguments=["machine_code.fatbin"], status=2)
        self.assert_says(run.stderr, "no PTX", "code=compute_90a")

    def test_a_damaged_image_is_refused(self):
        run = self.run_program("""
            data = image("compress_size.fatbin")
            handle(cuda.cuModuleLoadData, data[:24] + b"\\xff" * 8 + data[32:])""", status=2)
        self.assert_says(run.stderr, "damaged")

    def test_only_a_regular_file_is_loaded_as_a_module(self):
        run = self.run_program('print(*(cuda.cuModuleLoad(c.byref(out), path) for path in (b"/dev/zero", b".", None)))')
        self.assertEqual(run.stdout, "301 301 1\n")

    def test_every_way_to_load_a_module_gives_its_kernel(self):
        run = self.run_program("""
            link, linked, ptx = c.c_void_p(), c.c_void_p(), image("scale.ptx")
            call("cuLinkCreate_v2", 0, None, None, c.byref(link))
            call("cuLinkAddData_v2", link, 1, ptx, c.c_size_t(len(ptx)), None, 0, None, None)
            call("cuLinkComplete", link, c.byref(linked), None)
            for module in (handle(cuda.cuModuleLoadData, image("line_information.cubin")),
                           handle(cuda.cuModuleLoadData, linked), handle(runtime.cudaLibraryLoadData, ptx),
                           handle(cuda.cuModuleLoad, sys.argv[1].encode())):
                enqueue(handle(runtime.cudaLibraryGetKernel, module, b"scale"), threads=64)
                print(word(1))""", arguments=[HERE / "images/compress_size.fatbin"])
        self.assertEqual(run.stdout.split(), ["186", "9", "1674", "81"])

    def test_a_pointer_has_the_attributes_of_its_allocation(self):
        run = self.run_program("""
            def attribute(number, address):
                value = c.c_uint64()
                return cuda.cuPointerGetAttribute(c.byref(value), number, c.c_uint64(address)), value.value
            inside = out.value + 8
            print(attribute(3, inside) == (0, inside), attribute(11, inside) == (0, out.value), attribute(12, inside),
                  attribute(2, inside), attribute(3, id(out)))""")
        self.assertEqual(run.stdout, "True True (0, 256) (0, 2) (1, 0)\n")

    def test_a_kernel_calls_a_function_whose_address_another_took(self):
        run = self.run_program("""
            module = handle(cuda.cuModuleLoadData, (HEADER + '''
                .func set(.param .u64 to) { .reg .b64 %to; ld.param.u64 %to, [to]; st.u32 [%to+8], 42; ret; }
                .entry give(.param .u64 out) { .reg .b64 %out, %f; ld.param.u64 %out, [out];
                  mov.u64 %f, set; st.u64 [%out], %f; ret; }
                .entry use(.param .u64 out) { .reg .b64 %out, %f; ld.param.u64 %out, [out]; ld.u64 %f, [%out];
                  { .param .u64 to; st.param.u64 [to], %out; form: .callprototype ()_ (.param .u64 _);
                    call %f, (to), form; } ret; }''').encode())
            for name in (b"give", b"use"): enqueue(handle(cuda.cuModuleGetFunction, module, name))
            print(word(2))""")
        self.assertEqual(run.stdout, "42\n")

    def test_graphs_run_their_nodes_in_order(self):
        run = self.run_program("""
            show = c.CFUNCTYPE(None, c.c_void_p)(lambda _: print(word(0), word(1)))
            graph, stream, count = handle(runtime.cudaGraphCreate, 0), handle(cuda.cuStreamCreate, 1), c.c_size_t()
            arguments, last = (c.c_char_p * 1)(bytes(out)), c.c_int()
            for kind, node in {
                "Memset": struct.pack("QQIIQQ", out.value, 0, 7, 4, 2, 1),
                "Kernel": struct.pack("P7IPP", increment.value, *[1] * 6, 0, c.addressof(arguments), 0),
                "Memcpy": struct.pack("20Q", *[0] * 4, out.value, 4, 4, 1, 0, 4, 0, 0, out.value, 4, 4, 1, 4, 1, 1, 4),
                "Host": struct.pack("PP", c.cast(show, c.c_void_p).value, 0),
            }.items(): handle(getattr(runtime, f"cudaGraphAdd{kind}Node"), graph, None, 0, node)
            runtime.cudaStreamBeginCapture(stream, 0)
            enqueue(increment, stream)
            runtime.cudaLaunchHostFunc(stream, show, None)
            enqueue(increment, stream)
            runtime.cudaMemcpyAsync(c.byref(last), out, c.c_size_t(4), 2, stream)
            captured = handle(lambda result: runtime.cudaStreamEndCapture(stream, result))
            for each in (graph, captured, captured):
                runtime.cudaGraphLaunch(handle(runtime.cudaGraphInstantiate, each, 0), stream)
            runtime.cudaGraphGetNodes(captured, None, c.byref(count))
            print(count.value, last.value, runtime.cudaGetLastError())""", "--races")
        self.assertEqual(run.stdout.splitlines(), ["8 8", "9 8", "11 8", "4 12 0"])

    def test_the_exit_status_and_the_arguments_are_the_programs(self):
        run = self.run_program("print(sys.argv[1:]); sys.exit(7)", arguments=["--races", "a b"], status=7)
        self.assertEqual(run.stdout, "['--races', 'a b']\n")

    def test_a_kernel_that_is_not_waited_for_still_runs(self):
        self.run_program("enqueue(increment)", "--json", "report.json")
        self.assertIsNotNone(self.saved_report()["launches"][0]["ended"])

    def test_a_fault_is_an_error_to_the_program_and_a_fault_to_cbar(self):
        for body, code, *phrases in (("st.u32 [%out+256], 0;", 700, "error[bad_address]", "allocation 1"),
                                     ("st.u32 [%out+2], 0;", 716, "error[bad_address]", "misaligned"),
                                     (".shared .b32 s[2]; ld.shared.u32 %r, [s+1];", 716, "misaligned"),
                                     ("cp.async.bulk.prefetch.L2.global [%out+8], 16;", 716, "misaligned"),
                                     ("trap;", 719, "error[trap]")):
            with self.subTest(body):
                run = self.run_program(f"enqueue(kernel({body!r})); print(cuda.cuCtxSynchronize())", status=1)
                self.assertEqual(run.stdout, f"{code}\n")
                self.assert_says(run.stderr, *phrases)

    def test_a_callback_follows_its_streams_work_and_is_told_of_a_fault(self):
        run = self.run_program("""
            stream, counter = handle(cuda.cuStreamCreate, 1), handle(runtime.cudaMallocHost, c.c_size_t(4))
            out, count = counter, c.cast(counter, c.POINTER(c.c_uint))
            show = c.CFUNCTYPE(None, c.c_void_p, c.c_int, c.c_void_p)(
                lambda which, error, argument: print(which == stream.value, error, argument, count[0]))
            count[0] = 5
            for function in (increment, kernel("trap;")):
                enqueue(function, stream)
                assert runtime.cudaStreamAddCallback(stream, show, c.c_void_p(7), 0) == 0""", status=1)
        self.assertEqual(run.stdout.splitlines(), ["True 0 7 6", "True 719 7 6"])

    def test_a_launch_has_the_occupancy_that_the_program_is_told(self):
        # Three blocks would fit if shared memory were not given out in pieces of 128 bytes.
        run = self.run_program("""
            blocks = c.c_int()
            call("cuOccupancyMaxActiveBlocksPerMultiprocessor", c.byref(blocks), increment, 32, c.c_size_t(32300))
            call("cuLaunchKernel", increment, 1, 1, 1, 32, 1, 1, 32300, None, (c.c_char_p * 1)(bytes(out)), None)
            print(blocks.value)""", "--set", "sm.shared_bytes=100000", "--set", "block.shared_bytes=65536",
                               "--json", "report.json")
        self.assertEqual((run.stdout, self.saved_report()["launches"][0]["occupancy"]["blocks"]), ("2\n", 2))

    def test_a_hang_ends_the_program(self):
        run = self.run_program('enqueue(kernel("bar.sync 0, 64;")); word(); print("went on")', status=1)
        self.assertEqual(run.stdout, "")
        self.assert_says(run.stderr, "error[deadlock]")

    def test_a_call_that_cbar_lacks_is_named_when_it_is_made(self):
        run = self.run_program("""
            lacking = c.c_void_p()
            call("cuGetProcAddress_v2", b"cuTexObjectCreate", c.byref(lacking), 13000, c.c_uint64(0), None)
            print("looked up", flush=True)
            c.CFUNCTYPE(c.c_int)(lacking.value)()""", status=2)
        self.assertEqual(run.stdout, "looked up\n")
        self.assert_says(run.stderr, "cuTexObjectCreate, which cbar lacks")

    def test_a_missing_program_is_bad_input(self):
        self.assert_says(self.cbar("exec", "./absent", status=2).stderr, "cannot start './absent'")
        self.assert_says(self.cbar("exec", status=2).stderr, "name a program")

    def test_an_output_cannot_replace_the_program(self):
        self.run_program("", "--json", "program.py", status=2)
        self.assertEqual((self.folder / "program.py").read_text(), PRELUDE)

    def test_outputs_cover_all_launches(self):
        self.run_program("""
            for _ in range(3):
                enqueue(kernel("bar.sync 0;"), threads=64)
                word()""", "--json", "report.json", "--record", "all.trace", "--vcd", "all.vcd")
        self.assertEqual(len(self.saved_report()["launches"]), 3)
        self.assertEqual((self.folder / "all.trace").read_text().count("launch "), 3)
        self.cbar("replay", "all.trace")
        self.assertGreater(os.path.getsize(self.folder / "all.vcd"), 0)

    def test_launches_race_unless_the_program_orders_them(self):
        run = self.run_program(TWO_STREAMS, "--races", arguments=["pass"], status=1)
        self.assertEqual(run.stdout, "2\n")
        self.assert_says(run.stderr, "error[data_race]", "by another launch")
        for order in ("cuda.cuStreamWaitEvent(second, event, 0)", "cuda.cuEventSynchronize(event)",
                      "cuda.cuStreamSynchronize(first)", "cuda.cuCtxSynchronize()",
                      "while cuda.cuStreamQuery(first): pass"):
            with self.subTest(order):
                self.assertEqual(self.run_program(TWO_STREAMS, "--races", arguments=[order]).stdout, "2\n")

    def test_every_seed_reads_the_whole_input_and_can_be_interrupted(self):
        program = "import signal; assert input() == 'word' and signal.getsignal(signal.SIGINT) != signal.SIG_IGN"
        with self.write("input", "word\n").open() as words:
            run = self.cbar("exec", "--seeds", 3, "--", sys.executable, "-c", program, stdin=words)
        self.assert_says(run.stderr, "3 random schedules")

    def test_every_seed_and_the_last_run_begin_where_the_input_stood(self):
        with self.write("input", "title\nword\n").open("rb", buffering=0) as words:
            words.readline()
            run = self.cbar("exec", "--seeds", 3, "--", "sh", "-c", "read line; test $line = word", stdin=words)
        self.assert_says(run.stderr, "3 random schedules")

    def test_no_seed_is_blamed_for_a_pipe_that_another_has_emptied(self):
        run = self.cbar("exec", "--seeds", 3, "--jobs", 1, "--", "grep", "word", input="word\n", status=1)
        self.assert_says(run.stderr, "Seed 1 is the first", "no input from a pipe")

    def test_a_seed_that_fails_only_once_still_fails_the_search(self):
        run = self.cbar("exec", "--seeds", 1, "--", "sh", "-c", "! mkdir once", status=1)
        self.assert_says(run.stderr, "error[not_repeatable]: seed 1 failed once")

    def test_seeds_name_the_first_under_which_the_program_fails(self):
        # It fails unless the second warp's exchange is the later.
        program = """
            enqueue(kernel("mov.u32 %r, %warpid; atom.exch.b32 %r, [%out], %r;"), threads=64)
            sys.exit(0 if word() == int(sys.argv[1]) or sys.argv[2] == "any" else 9)"""
        self.assert_says(self.run_program(program, "--seeds", 3, arguments=[1, "any"]).stderr, "3 random schedules")
        run = self.run_program(program, "--seeds", 50, "--poll-limit", 5000, "--json", "report.json",
                               arguments=[1, "only that"], status=9)
        self.assert_says(run.stderr, "is the first to fail, with the program's exit status")
        self.cbar(*shlex.split(self.saved_report()["seeds"]["command"])[1:], status=9)
