"""GGUF files and quantized models, against llama.cpp, the gguf package and ONNX Runtime."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

import gguf
import llama_cpp
import numpy as np
import onnxruntime
import tokenizers
from huggingface_hub import hf_hub_download, snapshot_download
from safetensors.numpy import load_file, save_file

BUILD = Path(os.environ["BUILD"])
PROSE = Path("/usr/share/common-licenses/GPL-3").read_text()
KINDS = gguf.GGMLQuantizationType


def downloaded(name):
    return Path(snapshot_download(name, allow_patterns=["*.json", "model.safetensors"]))


class Quantized(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.smollm = downloaded("HuggingFaceTB/SmolLM2-135M-Instruct")
        tokenizer = tokenizers.Tokenizer.from_file(str(cls.smollm / "tokenizer.json"))
        cls.ids = np.array(tokenizer.encode(" ".join(PROSE.split())).ids[:4096], np.int32)

    def outputs(self, case, model, **given):
        save_file(given, self.folder / "inputs")
        command = [BUILD / "tests" / "run_model", case, model, "inputs", "outputs"]
        subprocess.run(command, cwd=self.folder, check=True)
        return load_file(self.folder / "outputs")

    def written(self, weights):
        path = self.folder / f"tfdsl_{weights}.gguf"
        options = ["--model", self.smollm, "--weights", weights, "--output", path]
        if not path.exists():
            subprocess.check_output([BUILD / "examples" / "to_gguf", *options])
        return path

    def check_perplexity(self, path):
        """Of eight pieces of 512 tokens."""
        pieces = self.ids.reshape(8, 512)
        model = llama_cpp.Llama(str(path), n_ctx=512, logits_all=True, verbose=False)
        losses = []
        for piece in pieces:
            model.reset()
            model.eval(piece.tolist())
            logits = model.scores[:511]
            losses += [np.log(np.exp(logits).sum(1)) - logits[np.arange(511), piece[1:]]]
        theirs = np.exp(np.mean(losses))
        ours = np.exp(self.outputs("gguf", path, ids=pieces)["losses"].mean())
        print(f"\n  {path.name}: tfdsl {ours:.3f}, llama.cpp {theirs:.3f}", end=" ", flush=True)
        self.assertAlmostEqual(ours / theirs, 1, delta=0.01)
        return model, ours

    def test_llama_cpp_runs_what_tfdsl_writes(self):
        _, exact = self.check_perplexity(self.written("float32"))
        for weights, loss in {
            "bfloat16": 0.01,
            "float16": 0.01,
            "q8_0": 0.02,
            "int8": 0.05,
        }.items():
            self.assertLess(self.check_perplexity(self.written(weights))[1] / exact, 1 + loss)
        model, _ = self.check_perplexity(self.written("q4_0"))
        text = " ".join(PROSE.split()).encode()
        self.assertEqual(model.tokenize(text, add_bos=False)[:4096], self.ids.tolist())

    def test_tfdsl_runs_what_llama_cpp_writes(self):
        for name in ["Q8_0", "Q4_0", "Q5_0", "Q4_K_M", "Q6_K"]:
            path = self.folder / f"llama_cpp_{name}.gguf"
            settings = llama_cpp.llama_model_quantize_default_params()
            settings.ftype = getattr(llama_cpp, f"LLAMA_FTYPE_MOSTLY_{name}")
            source = bytes(self.written("float32"))
            self.assertEqual(llama_cpp.llama_model_quantize(source, bytes(path), settings), 0)
            self.check_perplexity(path)
            asked = ["--prompt", "What is the capital of France?", "--temperature", "0"]
            chat = [BUILD / "examples" / "chat", "--model", path, *asked, "--tokens", "20"]
            self.assertIn("Paris", subprocess.check_output(chat, text=True))

    def test_random_blocks_read_as_in_the_gguf_package(self):
        for kind in [KINDS.Q4_0, KINDS.Q5_0, KINDS.Q8_0, KINDS.Q4_K, KINDS.Q5_K, KINDS.Q6_K]:
            size = 3 * gguf.GGML_QUANT_SIZES[kind][1]
            blocks = np.random.default_rng(0).integers(256, size=(50, size), dtype=np.uint8)
            file = gguf.GGUFWriter(self.folder / "blocks.gguf", "none")
            file.add_tensor("value", blocks, raw_dtype=kind)
            file.write_header_to_file()
            file.write_kv_data_to_file()
            file.write_tensors_to_file()
            file.close()
            with np.errstate(invalid="ignore"):
                wanted = gguf.dequantize(blocks, kind)
            found = self.outputs("matrix", "blocks.gguf")["value"]
            np.testing.assert_array_equal(found, wanted, kind.name)

    def test_minilm_in_int8_is_as_near_to_float32_as_in_onnx_runtime(self):
        folder = downloaded("sentence-transformers/all-MiniLM-L6-v2")
        tokenizer = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
        encoded = tokenizer.encode_batch(PROSE.split("\n\n")[:64])
        ids = np.array([each.ids for each in encoded])
        mask = np.array([each.attention_mask for each in encoded])

        def theirs(file):
            path = hf_hub_download("Xenova/all-MiniLM-L6-v2", f"onnx/{file}.onnx")
            given = {"input_ids": ids, "attention_mask": mask, "token_type_ids": ids * 0}
            sums = (onnxruntime.InferenceSession(path).run(None, given)[0] * mask[..., None]).sum(1)
            return sums / np.linalg.norm(sums, axis=1, keepdims=True)

        narrow = {"ids": ids.astype(np.int32), "mask": mask.astype(np.int32)}
        exact = theirs("model")
        ours = (self.outputs("bert_int8", folder, **narrow)["embeddings"] * exact).sum(1)
        peer = (theirs("model_quantized") * exact).sum(1)
        print(f"cosines {ours.mean():.4f} and {peer.mean():.4f} ... ", end="", flush=True)
        self.assertGreaterEqual(ours.mean(), peer.mean())
        self.assertGreaterEqual(ours.min(), peer.min())


if __name__ == "__main__":
    unittest.main()
