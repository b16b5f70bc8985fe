"""tfdsl::kernels keeps its instruction sets apart, and chooses one that the processor has."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

CASES = Path(__file__).resolve().parents[1] / "reference" / "conformance" / "cases"

# What the first x86-64 processors lack: all with a VEX or EVEX prefix, then SSE3 to SSE4.2, BMI
# and the like. The second is what only AVX-512 has.
BEYOND_SSE2 = re.compile(
    r"v|k|addsub|h(add|sub)|ph(add|sub|min)|lddqu|mov(ddup|s[hl]dup|be|ntdqa)|p?blend|dpp|round"
    r"|extractps|insertps|p(abs|align|sign|shufb|test|mov[sz]x|mulld|muldq|mulhrsw|maddubsw|ackusdw)"
    r"|p(min|max)(s[bd]|u[wd])|p(extr|insr)[bdq]|pcmp(..q|.str)|crc32|popcnt|lzcnt|andn\s|bextr|bls"
    r"|bzhi|mulx|pdep|pext\s|(ror|sar|shl|shr)x"
)
# Its caller asks the processor for SSE4.2.
GUARDED = "extend_crc32c_by_words"
AVX512 = re.compile(r".*(%zmm|%k[0-7]|%[xy]mm(1[6-9]|[23]\d))")


def objdump(option, path):
    """The lines for each object file."""
    text = subprocess.check_output(["objdump", option, "--no-show-raw-insn", path], text=True)
    _, *pieces = re.split(r"(?m)^(\S+): +file format .*$", text)
    return dict(zip(pieces[::2], map(str.splitlines, pieces[1::2]), strict=True))


def flaws(path):
    """How a wider instruction than the processor has could run. Objects are named for their set."""
    found = []
    symbols = objdump("--syms", path)
    for name, lines in objdump("--disassemble", path).items():
        is_wide = name.endswith(("_avx2.o", "_avx512.o"))
        # Each is (binding, section, symbol).
        table = [(x[17:19], x[25:].split()[0], x.split()[-1]) for x in symbols[name] if "\t" in x]
        local = {symbol for binding, _, symbol in table if binding[0] == "l"}
        function = None
        for line in lines:
            if label := re.fullmatch(r"\w+ <(.*)>:", line):
                function = label[1]
            elif BEYOND_SSE2.match(instruction := line.partition("\t")[2]):
                if GUARDED in function and instruction.startswith("crc32"):
                    continue
                if not is_wide or function not in local:
                    found.append(f"{name}: shared {function} has {instruction}")
                elif name.endswith("_avx2.o") and AVX512.match(instruction):
                    found.append(f"{name}: {function} has {instruction}")
        for binding, section, symbol in table if is_wide else []:
            is_variable = section.startswith((".bss", ".tbss"))
            if symbol.startswith("_GLOBAL__sub_I"):
                found.append(f"{name}: {symbol} runs on every processor")
            elif binding[0] == "l":
                if is_variable and symbol.startswith("_Z") and section.endswith(symbol):
                    found.append(f"{name}: it has its own {symbol}")
            elif section != "*UND*" and not is_variable and "library5built" not in symbol:
                found.append(f"{name}: shared {symbol} may lead to its instructions")
    return found


def run(*command, **environment):
    known = {name: value for name, value in os.environ.items() if name != "TFDSL_SIMD"}
    return subprocess.run(command, env=known | environment, capture_output=True, text=True)


def probe(*before, **environment):
    """The instruction set, the bits of the weights, and the loss."""
    result = run(*before, os.environ["PROBE"], **environment)
    assert result.returncode == 0, result.stderr
    return result.stdout.splitlines()


def sets_of_this_processor():
    flags = Path("/proc/cpuinfo").read_text().split()
    sets = {"sse2": "SSE2", "avx2": "AVX2 with FMA", "avx512": "AVX-512"}
    return dict(list(sets.items())[: 1 + ("avx2" in flags) + ("avx512vl" in flags)])


class Symbols(unittest.TestCase):
    def test_no_shared_symbol_has_a_wider_instruction(self):
        self.assertEqual(flaws(os.environ["LIBRARY"])[:10], [])

    def test_no_function_on_eigens_matrices_is_shared_with_a_program(self):
        symbols = subprocess.check_output(["nm", "--demangle", os.environ["LIBRARY"]], text=True)
        kinds = re.findall(r"(?m)^\w+ ([TtWw]) .*Eigen::(?:Matrix<|internal::gebp)", symbols)
        self.assertEqual(set(kinds), {"t"})

    def test_the_check_fails_on_an_object_as_the_compiler_left_it(self):
        with tempfile.TemporaryDirectory() as folder:
            found = flaws(shutil.copy(os.environ["UNTREATED"], f"{folder}/floats_avx512.o"))
        self.assertTrue(any(re.search(r"shared _Z\w+ has v.*%zmm", flaw) for flaw in found))

    def test_the_check_fails_on_one_function_that_is_planted_in_the_library(self):
        source = "inline float planted(float x) { return x * x; } auto* use = planted;"
        with tempfile.TemporaryDirectory() as folder:
            library = f"{folder}/library.a"
            planted = f"{folder}/planted_avx2.o"
            compiler = [os.environ["COMPILER"], "-O2", "-mavx2", "-xc++", "-c", "-", "-o", planted]
            subprocess.run(compiler, input=source, text=True, check=True)
            subprocess.run(["ar", "qc", library, planted], check=True)
            self.assertRegex(flaws(library)[0], "shared _Z7plantedf has vmulss")


class Choice(unittest.TestCase):
    def test_it_takes_the_widest_that_the_processor_has(self):
        *_, widest = sets_of_this_processor().values()
        for cap in [{}, {"TFDSL_SIMD": ""}, {"TFDSL_SIMD": "avx512"}, {"TFDSL_SIMD": "amx"}]:
            self.assertEqual(probe(**cap)[0], widest)

    def test_an_unknown_cap_is_an_error_that_lists_the_choices(self):
        result = run(os.environ["PROBE"], TFDSL_SIMD="avx3")
        self.assertEqual(result.returncode, 1)
        self.assertIn('TFDSL_SIMD must be sse2, avx2, avx512 or amx, not "avx3"', result.stderr)

    def test_each_cap_conforms_and_gives_the_same_bits_on_any_thread_count(self):
        usual = float(probe()[2])
        for cap, name in sets_of_this_processor().items():
            with self.subTest(cap):
                alone = probe(TFDSL_SIMD=cap, TFDSL_THREADS="1")
                self.assertEqual(alone[0], name)
                self.assertAlmostEqual(float(alone[2]), usual, delta=1e-5)
                self.assertEqual(probe(TFDSL_SIMD=cap, TFDSL_THREADS="3"), alone)
                result = run(os.environ["CONFORMANCE"], CASES, TFDSL_SIMD=cap)
                self.assertEqual(result.returncode, 0, result.stdout)
                result = run(os.environ["PACKED"], TFDSL_SIMD=cap)
                self.assertEqual(result.returncode, 0, result.stdout)


class OtherCompiler(unittest.TestCase):
    def test_its_program_links_the_library_and_gives_the_same_bits(self):
        source = Path(__file__).with_name("instruction_sets") / "probe.cpp"
        flags = ["-std=c++20", "-DTFDSL_PRECOMPILED_KERNELS", *os.environ["FOLDERS"].split("|")]
        with tempfile.TemporaryDirectory() as folder:
            libraries = [os.environ["LIBRARY"], "-lfmt", "-pthread", "-o", f"{folder}/probe"]
            subprocess.run([os.environ["OTHER"], *flags, source, *libraries], check=True)
            self.assertEqual(run(f"{folder}/probe").stdout.splitlines(), probe())


class OtherProcessors(unittest.TestCase):
    def check(self, model, cap):
        qemu = ["qemu-x86_64", "-cpu", model]
        name, bits, _ = probe(*qemu)
        self.assertEqual(name, {"sse2": "SSE2", "avx2": "AVX2 with FMA"}[cap])
        if cap in sets_of_this_processor():
            self.assertEqual(bits, probe(TFDSL_SIMD=cap)[1])
        result = run(*qemu, os.environ["CONFORMANCE"], CASES)
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)
        self.assertRegex(result.stdout, r"\d{4} passed, 0 failed")
        result = run(*qemu, os.environ["PACKED"], "*odd sizes*,*16-bit*")
        self.assertEqual(result.returncode, 0, result.stdout + result.stderr)

    def test_a_nehalem_conforms_with_sse2(self):
        self.check("Nehalem", "sse2")

    def test_a_haswell_conforms_with_avx2(self):
        self.check("Haswell", "avx2")


if __name__ == "__main__":
    unittest.main()
