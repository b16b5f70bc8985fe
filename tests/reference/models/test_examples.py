"""Runs chat, lora, search and transcribe on tiny random weights, as a user would. If $EMULATION
names the library that emulates a GPU, they run on that."""

import json
import os
import subprocess
import tempfile
import unittest
import wave
from array import array
from pathlib import Path

import tiny

EXAMPLES = Path(os.environ["EXAMPLES"])
EMULATION = os.environ.get("EMULATION")
LETTERS = ["?", "a", "b", "c", "d", "e", "f", "g", "h", "."]


def letters_tokenizer(tokens):
    """Each letter is a token, and so is each of the marks, which are special."""
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    marks = [(i, token) for i, token in enumerate(tokens) if len(token) > 1]
    vocabulary = {token: i for i, token in enumerate(tokens)}
    return {
        "added_tokens": [{"id": i, "content": mark, "special": True} | flags for i, mark in marks],
        "decoder": {"type": "Fuse"},
        "model": {"type": "BPE", "unk_token": "?", "vocab": vocabulary, "merges": []},
    }


class Example(unittest.TestCase):
    def prepare(self, name, tokens):
        scratch = tempfile.TemporaryDirectory(prefix="tiny ")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.entry = tiny.recorded()[name]
        files = self.entry["files"] | {"tokenizer.json": letters_tokenizer(tokens)}
        tiny.write_folder(self.folder / "model", files)

    def run_example(self, name, *arguments, typed=""):
        command = [EXAMPLES / name, "--model", "model", *arguments]
        if EMULATION:
            command = ["env", f"LD_PRELOAD={EMULATION}", *command, "--device", "cuda"]
        return subprocess.run(command, cwd=self.folder, input=typed, capture_output=True, text=True)

    def output(self, name, *arguments, typed=""):
        result = self.run_example(name, *arguments, typed=typed)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout


class Chat(Example):
    GREEDY = ("--temperature", "0", "--tokens", "12", "--system", "a")

    def setUp(self):
        self.prepare("llama", [*LETTERS, "<|im_start|>", "<|im_end|>"])

    def test_it_answers_each_line_however_the_lines_end(self):
        answers = self.output("chat", *self.GREEDY, typed="abc\nfed\n")
        self.assertRegex(answers, r"\A([?a-h.]{0,12}\n){2}\Z")
        self.assertEqual(self.output("chat", *self.GREEDY, typed="abc\r\n\r\nfed"), answers)
        self.assertTrue(answers.startswith(self.output("chat", *self.GREEDY, "--prompt", "abc")))

    def test_a_full_context_is_forgotten_and_a_question_past_it_is_refused(self):
        result = self.run_example("chat", *self.GREEDY, typed=f"{'a' * 150}\n" * 2)
        self.assertIn("the model forgets", result.stderr)
        first, second = result.stdout.splitlines()
        self.assertEqual(first, second)
        self.assertIn("the model reads 256", self.run_example("chat", "--prompt", "a" * 300).stderr)

    def test_a_refused_line_does_not_end_the_conversation(self):
        answer = self.output("chat", *self.GREEDY, typed="abc\n")
        self.assertEqual(self.output("chat", *self.GREEDY, typed=f"{'a' * 300}\nabc\n"), answer)

    def test_lora_saves_nothing_that_has_diverged(self):
        (self.folder / "text").write_text("hg" * 100)
        result = self.run_example("lora", "text", "--output", "taught", "--rate", "1e30")
        self.assertIn("try a lower --rate", result.stderr)
        self.assertEqual(list((self.folder / "taught").iterdir()), [])

    def test_it_says_what_lora_has_taught(self):
        (self.folder / "text").write_text("hg" * 100)
        options = ["--steps", "40", "--length", "40", "--rate", "0.02"]
        self.output("lora", "text", "--output", "taught", *options)
        settings = json.loads((self.folder / "taught" / "adapter_config.json").read_text())
        self.assertIn("model.layers.1.mlp.down_proj", settings["target_modules"])
        asked = [*self.GREEDY, "--prompt", "hgh"]
        self.assertNotIn("ghghgh", self.output("chat", *asked))
        self.assertIn("ghghgh", self.output("chat", *asked, "--adapter", "taught"))

    def test_lora_teaches_packed_weights_too(self):
        (self.folder / "text").write_text("hg" * 100)
        options = ["--steps", "40", "--length", "40", "--rate", "0.02", "--weights", "int8"]
        self.output("lora", "text", "--output", "taught", *options)
        asked = [*self.GREEDY, "--prompt", "hgh", "--weights", "int8", "--adapter", "taught"]
        self.assertIn("ghghgh", self.output("chat", *asked))
        refused = self.run_example("chat", "--weights", "q4_0").stderr
        self.assertIn("no multiple of Q4_0's blocks of 32", refused)

    def test_it_answers_the_same_from_a_gguf_file(self):
        path = self.folder / "model" / "tokenizer.json"
        tokenizer = letters_tokenizer(["Ċ", *LETTERS[1:], "<|im_start|>", "<|im_end|>"])
        steps = {"add_prefix_space": False, "trim_offsets": True, "use_regex": True}
        tokenizer["decoder"] = tokenizer["pre_tokenizer"] = {"type": "ByteLevel"} | steps
        tokenizer["model"]["unk_token"] = None
        path.write_text(json.dumps(tokenizer))
        command = [EXAMPLES / "to_gguf", "--model", "model", "--output", "one.gguf"]
        subprocess.check_output(command, cwd=self.folder)
        answer = self.output("chat", *self.GREEDY, "--prompt", "abc")
        self.assertGreater(len(answer), 3)
        (self.folder / "model").rename(self.folder / "unused")
        (self.folder / "one.gguf").rename(self.folder / "model")
        self.assertEqual(self.output("chat", *self.GREEDY, "--prompt", "abc"), answer)
        self.assertIn("needs the model's folder", self.run_example("chat", "--adapter", "x").stderr)


class Search(Example):
    def test_the_query_itself_comes_first_however_the_file_was_saved(self):
        self.prepare("bert", [*LETTERS, "[CLS]", "[PAD]"])
        lines = self.folder / "lines"
        lines.write_text("abc\n\nhgfe\n" + "a.\n" * 40 + "dddddddddddd\n")
        found = self.output("search", "lines", "--query", "hgfe", "--top", "2")
        self.assertRegex(found, r"\A 1.000  3: hgfe\n 0.\d+  \d+: .*\n\Z")
        lines.write_text(lines.read_text(), encoding="utf-16", newline="\r\n")
        self.assertEqual(self.output("search", "lines", "--query", "hgfe", "--top", "2"), found)
        packed = self.output("search", "lines", "--query", "hgfe", "--weights", "int8")
        self.assertTrue(packed.startswith(" 1.000  3: hgfe\n"))


class Transcribe(Example):
    def setUp(self):
        self.prepare("whisper", [*LETTERS[1:7], *(f"<|{i}|>" for i in range(5)), "?"])

    def heard(self, samples, rate=16_000, channels=1):
        with wave.open(str(self.folder / "sound.wav"), "wb") as file:
            file.setparams((channels, 4, rate, 0, "NONE", ""))
            file.writeframes(array("i", [int(x * 2**31) for x in samples for _ in range(channels)]))
        return self.output("transcribe", "sound.wav")

    def test_it_writes_the_tokens_that_transformers_does(self):
        said = "".join(LETTERS[1 + token] for token in self.entry["outputs"]["greedy"][1])
        self.assertEqual(self.heard(tiny.wave()[1], channels=2), said + "\n")
        self.assertEqual(
            self.output("transcribe", "sound.wav", "--weights", "float16"), said + "\n"
        )

    def test_a_long_sound_is_cut_into_lines_and_silence_gives_none(self):
        self.assertEqual(self.heard(tiny.wave()[1], rate=8000).count("\n"), 2)
        self.assertEqual(self.heard([0] * 40_000), "")


if __name__ == "__main__":
    unittest.main()
