"""The examples' models follow Transformers and PEFT on tiny random weights."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import tiny

PROGRAM = Path(os.environ["PROGRAM"])
EMBEDDING = "model.embed_tokens.weight"


class Tiny(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def prepare(self, entry):
        tiny.write_folder(self.folder / "adapter", entry.get("adapter", {}))
        tiny.save(self.folder / "inputs", entry["inputs"] | {"wave": tiny.wave()})
        return tiny.write_folder(self.folder / "model", entry["files"])

    def run_case(self, case):
        command = [PROGRAM, case, "model", "inputs", "outputs"]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True)

    def assert_as_recorded(self, entry):
        self.assertEqual(self.run_case(entry["case"]).stderr, "")
        outputs = tiny.load(self.folder / "outputs")
        for name, (sizes, values) in entry["outputs"].items():
            self.assertEqual(outputs[name][0], sizes, name)
            for got, want in zip(outputs[name][1], values, strict=True):
                self.assertAlmostEqual(got, want, delta=1e-4, msg=name)

    def refusal(self, name, file, **changes):
        entry = tiny.recorded()[name]
        self.prepare(entry)
        path = self.folder / file
        path.write_text(json.dumps(json.loads(path.read_text()) | changes))
        return self.run_case(entry["case"]).stderr

    def test_each_gives_the_recorded_results(self):
        entries = tiny.recorded()
        self.assertEqual(
            {each["case"] for each in entries.values()}, {"llama", "lora", "bert", "whisper"}
        )
        for name, entry in entries.items():
            with self.subTest(name):
                self.prepare(entry)
                self.assert_as_recorded(entry)

    def test_a_config_that_the_model_cannot_follow_is_refused(self):
        for name, changes, message in [
            ("llama", {"model_type": "gemma"}, "model_type is gemma, but only llama"),
            ("llama", {"rope_scaling": {"type": "dynamic"}}, 'type "dynamic" is not supported'),
            ("llama", {"num_hidden_layers": 1}, '"model.layers.1.input_layernorm.weight" is in'),
            ("llama", {"hidden_size": 0}, "hidden_size must be in [1, "),
            ("tied", {"tie_word_embeddings": False}, '"lm_head.weight" is missing'),
            ("llama", {"tie_word_embeddings": True}, "lm_head.weight is not the embedding"),
            ("llama", {"rope_scaling": {"partial_rotary_factor": 0.5}}, "factor is not 1"),
            ("bert", {"hidden_act": "relu"}, "hidden_act is relu"),
            ("whisper", {"scale_embedding": True}, "scale_embedding is true"),
        ]:
            self.assertIn(message, self.refusal(name, "model/config.json", **changes))

    def test_an_adapter_that_is_not_plain_lora_is_refused(self):
        for changes, message in [
            ({"peft_type": "IA3"}, "its peft_type is not"),
            ({"use_dora": True}, "its use_dora is not"),
            ({"alpha_pattern": {"q_proj": 1}}, "its alpha_pattern is not"),
            ({"init_lora_weights": "pissa"}, "its init_lora_weights is not"),
            ({"r": 3}, "is no matrix of 3 rows"),
        ]:
            self.assertIn(message, self.refusal("lora", "adapter/adapter_config.json", **changes))

    def test_a_repeated_embedding_and_a_repeated_frozen_weight_are_passed_over(self):
        for name, file, again in [
            ("tied", "model/model.safetensors", "lm_head.weight"),
            ("lora", "adapter/adapter_model.safetensors", "base_model.model.x.base_layer.weight"),
        ]:
            entry = tiny.recorded()[name]
            embedding = tiny.load(self.prepare(entry) / "model.safetensors")[EMBEDDING]
            tiny.save(self.folder / file, tiny.load(self.folder / file) | {again: embedding})
            self.assert_as_recorded(entry)

    def test_a_rank_stabilised_adapter_scales_by_the_root_of_its_rank(self):
        entry = tiny.recorded()["lora"]
        entry["adapter"]["adapter_config.json"] |= {"use_rslora": True, "lora_alpha": 3 / 2**0.5}
        self.prepare(entry)
        self.assert_as_recorded(entry)


if __name__ == "__main__":
    unittest.main()
