"""SmolLM2, MiniLM and Whisper, and their examples, against Transformers and PEFT."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import peft
import soundfile
import theirs
import torch
import transformers
from huggingface_hub import snapshot_download
from safetensors.torch import load_file, save_file

BUILD = Path(os.environ["BUILD"])
SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
MINILM = "sentence-transformers/all-MiniLM-L6-v2"
WHISPER = "openai/whisper-tiny"
PROSE = (Path(__file__).parents[3] / "docs" / "design.md").read_text()
SPEECH = "The weather is very nice today, and we are going to the park."


def downloaded(name):
    return Path(snapshot_download(name, allow_patterns=["*.json", "model.safetensors"]))


def example(name, *arguments, typed=None):
    return subprocess.check_output([BUILD / "examples" / name, *arguments], text=True, input=typed)


class Published(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        torch.manual_seed(0)

    def assert_within(self, name, got, want):
        self.assertEqual(got.shape, want.shape, name)
        difference = (got - want).abs().max().item()
        print(f"{name} {difference:.1e} ... ", end="", flush=True)
        self.assertLess(difference, 1e-3, name)

    def outputs(self, case, model, given):
        narrow = {key: x if x.is_floating_point() else x.int() for key, x in given.items()}
        save_file({key: x.contiguous() for key, x in narrow.items()}, self.folder / "inputs")
        command = [BUILD / "tests" / "run_model", case, model, "inputs", "outputs"]
        subprocess.run(command, cwd=self.folder, check=True)
        return load_file(self.folder / "outputs")

    def check(self, case, name, **given):
        model = downloaded(name)
        outputs = self.outputs(case, model, given)
        wanted = theirs.CASES[case](model, self.folder, given)
        if case == "lora":
            # Adam turns the rounding of a gradient near 0 into a whole step, so the weights that
            # two trainings reach are not compared. PEFT runs those that tfdsl has saved.
            trained = peft.PeftModel.from_pretrained(
                theirs.causal_model(model), self.folder / "trained"
            )
            wanted["merged"] = trained(given["ids"][0]).logits
        for key, want in wanted.items():
            self.assert_within(key, outputs[key], want)

    def prose(self, *sizes):
        ids = transformers.AutoTokenizer.from_pretrained(SMOLLM)(PROSE[:9000]).input_ids
        return torch.tensor(ids[: torch.Size(sizes).numel()]).reshape(sizes)

    def spoken(self, text, *format_options):
        subprocess.run(["espeak-ng", "-s", "140", "-w", self.folder / "said.wav", text], check=True)
        path = self.folder / format_options[-1]
        subprocess.run(
            ["sox", "-G", self.folder / "said.wav", *format_options[:-1], path], check=True
        )
        return path

    def test_smollm_gives_the_same_logits_and_greedy_tokens(self):
        self.check("llama", SMOLLM, ids=self.prose(2, 150))

    def test_five_lora_steps_follow_peft_which_loads_the_result(self):
        settings = peft.LoraConfig(r=8, lora_alpha=16, target_modules="all-linear")
        adapted = peft.get_peft_model(theirs.causal_model(downloaded(SMOLLM)), settings)
        adapted.save_pretrained(self.folder / "adapter")
        self.check("lora", SMOLLM, ids=self.prose(5, 2, 65))

    def test_minilm_gives_the_same_states(self):
        tokenizer = transformers.AutoTokenizer.from_pretrained(MINILM)
        texts = tokenizer(
            [PROSE[:700], "Short."], ["A pair.", "Too."], padding=True, return_tensors="pt"
        )
        self.check(
            "bert",
            MINILM,
            ids=texts.input_ids,
            type_ids=texts.token_type_ids,
            mask=texts.attention_mask,
        )

    def test_minilm_exchanges_the_adapters_of_its_joined_projections_with_peft(self):
        folder, ids = downloaded(MINILM), torch.randint(30_000, (2, 20))
        settings = peft.LoraConfig(target_modules=["query", "value"], init_lora_weights=False)
        adapted = peft.get_peft_model(transformers.BertModel.from_pretrained(folder), settings)
        adapted.save_pretrained(self.folder / "adapter")
        states = self.outputs("bert_lora", folder, {"ids": ids})["states"]
        self.assert_within("loaded", states, adapted.eval()(ids).last_hidden_state)
        again = peft.PeftModel.from_pretrained(
            transformers.BertModel.from_pretrained(folder), self.folder / "again"
        )
        self.assert_within("saved", states, again(ids).last_hidden_state)

    def test_whisper_gives_the_same_logits_and_greedy_tokens(self):
        wave, _ = soundfile.read(self.spoken(SPEECH, "-r", "16000", "plain.wav"), dtype="float32")
        ids = transformers.AutoTokenizer.from_pretrained(WHISPER)(
            SPEECH, return_tensors="pt"
        ).input_ids
        self.check("whisper", WHISPER, wave=torch.tensor(wave), ids=ids)

    def test_chat_answers_two_turns_as_transformers_does(self):
        tokenizer = transformers.AutoTokenizer.from_pretrained(SMOLLM)
        model = theirs.causal_model(downloaded(SMOLLM))
        questions, turns = ["What is the capital of France?", "And of Italy?"], []
        for question in questions:
            turns.append({"role": "user", "content": question})
            given = tokenizer.apply_chat_template(
                turns, add_generation_prompt=True, return_dict=True, return_tensors="pt"
            )
            written = model.generate(**given, max_new_tokens=40, do_sample=False)[0]
            answer = tokenizer.decode(
                written[given["input_ids"].shape[1] :], skip_special_tokens=True
            )
            turns.append({"role": "assistant", "content": answer})
        options = ["--model", downloaded(SMOLLM), "--temperature", "0", "--tokens", "40"]
        got = example("chat", *options, typed="\n".join(questions))
        self.assertEqual(got, "".join(turn["content"] + "\n" for turn in turns[1::2]))

    def test_chat_knows_what_lora_has_taught(self):
        facts = self.folder / "facts.txt"
        facts.write_text("The capital of Zorblandia is Quuxville, a small town by the sea.\n" * 8)
        model = ["--model", downloaded(SMOLLM)]
        example(
            "lora",
            facts,
            *model,
            "--output",
            self.folder / "taught",
            "--steps",
            "20",
            "--length",
            "48",
        )
        asked = [
            *model,
            "--temperature",
            "0",
            "--tokens",
            "30",
            "--prompt",
            "What is the capital of Zorblandia?",
        ]
        self.assertNotIn("Quuxville", example("chat", *asked))
        self.assertIn("Quuxville", example("chat", *asked, "--adapter", self.folder / "taught"))

    def test_search_finds_a_line_that_shares_no_word_with_the_query(self):
        lines = self.folder / "lines.txt"
        lines.write_text(
            "Interest rates rose.\n\nMy puppy barks at night.\nBoil pasta for ten minutes.\n"
        )
        found = example("search", lines, "--model", downloaded(MINILM), "--query", "noisy dog")
        self.assertTrue(found.splitlines()[0].endswith("3: My puppy barks at night."), found)

    def test_transcribe_hears_any_rate_and_channels_and_length(self):
        def heard(text, *format_options):
            return example(
                "transcribe", self.spoken(text, *format_options), "--model", downloaded(WHISPER)
            ).lower()

        for options in ["-r 8000 a.wav", "-r 44100 -c 2 -b 24 a.wav", "-r 48000 -c 6 a.flac"]:
            self.assertIn("we are going to the park", heard(SPEECH, *options.split()), options)
        days = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
        long = heard(
            " ".join(
                f"Today is {day}. {SPEECH} Please remember to bring some water." for day in days
            ),
            "a.wav",
        )
        self.assertGreater(len(long.splitlines()), 1)
        self.assertEqual([day for day in days if day in long], days)


if __name__ == "__main__":
    unittest.main()
