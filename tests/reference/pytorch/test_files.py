"""Files that PyTorch and Transformers save."""

import argparse
import json
import shutil
import subprocess
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
import transformers
from beside import BUILD, Beside

Tensors = dict[str, torch.Tensor]

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
DTYPES = [*INTEGERS, "bool", "float16", "bfloat16", "float32", "float64", "complex64", "complex128"]
SMALL_FLOATS = ["e4m3fn", "e5m2", "e4m3fnuz", "e5m2fnuz", "e8m0fnu"]


class Files(Beside):
    def assert_reads(self, tensors: Tensors) -> dict[str, str]:
        """Compares the tensors of the file "saved" exactly, and gives its metadata."""
        got = self.run_case("all_tensors")
        metadata = {
            name.removeprefix("metadata "): got.pop(name).item().decode()
            for name in list(got)
            if name.startswith("metadata ")
        }
        self.assertEqual(got.keys(), tensors.keys())
        for name, tensor in tensors.items():
            is_widened = tensor.dtype == torch.bfloat16 or "float8" in str(tensor.dtype)
            want = (tensor.float() if is_widened else tensor).detach().numpy()
            np.testing.assert_array_equal(got[name], want, err_msg=name, strict=True)
        return metadata

    def in_each_form(self, saved: object) -> Iterator[None]:
        for is_zip in (True, False):
            for protocol in (2, 3, 4, 5):
                options: dict[str, Any] = {"_use_new_zipfile_serialization": is_zip}
                torch.save(saved, self.folder / "saved", pickle_protocol=protocol, **options)
                yield

    def test_every_dtype(self) -> None:
        values = torch.rand(3, 5) * 100
        names = DTYPES + [f"float8_{name}" for name in SMALL_FLOATS]
        tensors = {name: values.to(getattr(torch, name))[1:, ::2] for name in names}
        tensors["phases"] = torch.randn(4, dtype=torch.complex128)
        for _ in self.in_each_form(tensors):
            self.assert_reads(tensors)

    def test_views_of_shared_storages(self) -> None:
        base = torch.randn(70, 1100)
        tensors = {
            "base": base,
            "tied": base,
            "transposed": base.t(),
            "rows": base[3:9],
            "columns": base[:, 50:1090],
            "steps": base[1::3, 2::7],
            "diagonal": base.diagonal(),
            "windows": base[0].unfold(0, 5, 2),
            "expanded": base[:, :1].expand(2, 70, 3),
            "channels_last": torch.randn(2, 3, 4, 5).to(memory_format=torch.channels_last),
            "scalar": base[5, 6],
            "empty": base[:0],
            "nothing": torch.empty(0, 3),
            "parameter": torch.nn.Parameter(torch.randn(3)),
        }
        for _ in self.in_each_form(tensors):
            self.assert_reads(tensors)

    def test_a_training_run(self) -> None:
        net = torch.nn.Sequential(torch.nn.Linear(3, 4), torch.nn.BatchNorm1d(4))
        adam = torch.optim.Adam(net.parameters(), lr=0.25)
        net(torch.randn(5, 3)).square().sum().backward()
        adam.step()
        run = {"model": net.state_dict(), "adam": adam.state_dict(), "epoch": 3, "note": "é"}
        tensors = {f"model/{name}": tensor for name, tensor in net.state_dict().items()}
        for number, slots in adam.state_dict()["state"].items():
            tensors |= {f"adam/state/{number}/{name}": slot for name, slot in slots.items()}
        for _ in self.in_each_form(run):
            metadata = self.assert_reads(tensors)
            said = [metadata[key] for key in ("epoch", "note", "adam/param_groups/0/lr")]
            self.assertEqual(said, ["3", "é", "0.25"])

    def test_an_archive_with_no_checksums_or_compressed(self) -> None:
        tensors = {"x": torch.randn(100, 3).t()}
        torch.serialization.set_crc32_options(False)
        self.addCleanup(torch.serialization.set_crc32_options, True)
        torch.save(tensors, self.folder / "saved")
        self.assert_reads(tensors)

        torch.serialization.set_crc32_options(True)
        torch.save(tensors, self.folder / "stored")
        with (
            zipfile.ZipFile(self.folder / "stored") as stored,
            zipfile.ZipFile(self.folder / "saved", "w", zipfile.ZIP_DEFLATED) as packed,
        ):
            for name in stored.namelist():
                packed.writestr(name, stored.read(name))
        self.assert_reads(tensors)

    def test_other_objects_are_refused_by_name(self) -> None:
        np.savez(self.folder / "in.npz")
        others = {
            "torch.nn.modules.linear.Linear": torch.nn.Linear(2, 2),
            "argparse.Namespace": {"arguments": argparse.Namespace()},
            "_rebuild_sparse_tensor": torch.eye(2).to_sparse(),
            "conjugated": torch.ones(2, dtype=torch.complex64).conj(),
        }
        command = [BUILD / "tests" / "beside_pytorch", "all_tensors"]
        for name, other in others.items():
            for _ in self.in_each_form(other):
                run = subprocess.run(
                    command, cwd=self.folder, capture_output=True, text=True, check=False
                )
                self.assertIn(name, run.stderr)

    def test_the_folders_of_transformers(self) -> None:
        config = transformers.LlamaConfig(
            vocab_size=50,
            hidden_size=16,
            intermediate_size=24,
            num_hidden_layers=2,
            num_attention_heads=4,
            num_key_value_heads=2,
            attention_bias=True,
        )
        model = transformers.LlamaForCausalLM(config).to(torch.bfloat16)
        attention = model.model.layers[0].self_attn
        layers = [attention.q_proj, attention.k_proj, attention.v_proj]
        for layer in layers:
            torch.nn.init.normal_(layer.bias)
        x = torch.randn(3, 16)
        with torch.no_grad():
            y = torch.cat([x @ each.weight.float().T + each.bias.float() for each in layers], 1)
        folder = self.folder / "saved"

        def check() -> None:
            self.assert_reads(model.state_dict())
            np.testing.assert_allclose(self.run_case("joined", x=x)["y"], y, atol=1e-6)

        model.save_pretrained(folder)
        check()
        shutil.rmtree(folder)
        model.save_pretrained(folder, max_shard_size=600)
        index = json.loads((folder / "model.safetensors.index.json").read_text())
        self.assertGreater(len(set(index["weight_map"].values())), 3)
        check()

        # Transformers 5 writes only safetensors, so the same shards are written as it once did.
        shutil.rmtree(folder)
        folder.mkdir()
        shards = {name: f"pytorch_{shard}.bin" for name, shard in index["weight_map"].items()}
        for shard in set(shards.values()):
            part = {
                name: each for name, each in model.state_dict().items() if shards[name] == shard
            }
            torch.save(part, folder / shard)
        index["weight_map"] = shards
        (folder / "pytorch_model.bin.index.json").write_text(json.dumps(index))
        check()
