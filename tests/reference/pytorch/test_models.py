"""Published models, their tokenizer and their pictures, against timm, Transformers and Pillow."""

import gzip
import subprocess
from pathlib import Path

import numpy as np
import timm
import torch
import transformers
from beside import BUILD, Beside
from huggingface_hub import hf_hub_download
from PIL import Image, ImageOps

RESNET = "timm/resnet18.a1_in1k"
GPT2 = "distilbert/distilgpt2"
GPT2_FILES = ["config.json", "model.safetensors", "vocab.json", "merges.txt"]
PROSE = (Path(__file__).parents[3] / "README.md").read_text()


def example(name, *arguments):
    return subprocess.check_output([BUILD / "examples" / name, *arguments], text=True)


def sandal():
    """A photograph: the twelfth of Fashion-MNIST's test set, on white."""
    with gzip.open("/usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz") as file:
        pixels = np.frombuffer(file.read(), np.uint8, offset=16).reshape(-1, 28, 28)
    return Image.fromarray(255 - pixels[11]).resize((470, 470), Image.BICUBIC).convert("RGB")


class Published(Beside):
    def download(self, model, names):
        folder = self.folder / "published"
        folder.mkdir()
        for name in names:
            (folder / name).symlink_to(hf_hub_download(model, name))
        return folder

    def assert_within(self, got, want, tolerance):
        self.assertEqual(got.shape, want.shape)
        difference = np.abs(got - want.detach().numpy()).max()
        print(f"differ by at most {difference:.1e} ... ", end="", flush=True)
        self.assertLess(difference, tolerance)

    def test_resnet18_gives_the_same_logits_at_any_size(self):
        weights = self.download(RESNET, ["model.safetensors"]) / "model.safetensors"
        model = timm.create_model("resnet18", checkpoint_path=weights).eval()
        for sizes in [(2, 224, 224, 3), (1, 97, 160, 3)]:
            images = torch.randn(sizes)
            got = self.run_case("resnet18", images=images)["logits"]
            self.assert_within(got, model(images.movedim(-1, 1)), 1e-3)

    def test_the_resnet18_example_names_the_class_that_timm_does(self):
        weights = self.download(RESNET, ["model.safetensors"]) / "model.safetensors"
        model = timm.create_model("resnet18.a1_in1k", checkpoint_path=weights).eval()
        prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
        for path in [self.folder / "a.jpg", self.folder / "a.png"]:
            sandal().save(path)
            chance, best = model(prepare(Image.open(path))[None])[0].softmax(0).max(0)
            percent, _, number = example("resnet18", path, "--weights", weights).split()[:3]
            self.assertEqual(int(number), best.item())
            self.assertAlmostEqual(float(percent[:-1]), 100 * chance.item(), delta=5)

    def test_distilgpt2_gives_the_same_logits_with_and_without_a_cache(self):
        folder = self.download(GPT2, GPT2_FILES)
        ids = torch.tensor(transformers.AutoTokenizer.from_pretrained(GPT2)(PROSE[:900]).input_ids)
        ids = ids[:220].reshape(2, 110)
        want = transformers.GPT2LMHeadModel.from_pretrained(folder)(ids).logits
        got = self.run_case("gpt2", ids=ids)
        self.assert_within(got["logits"], want, 1e-3)
        self.assert_within(got["cached"], want, 1e-3)

    def test_the_gpt2_example_writes_what_transformers_does(self):
        folder = self.download(GPT2, [*GPT2_FILES, "tokenizer.json"])
        tokenizer = transformers.AutoTokenizer.from_pretrained(GPT2)
        model = transformers.GPT2LMHeadModel.from_pretrained(folder)
        prompt = "The café's owner said that"
        want = model.generate(
            **tokenizer(prompt, return_tensors="pt"), max_new_tokens=30, do_sample=False
        )
        got = example(
            "gpt2", "--model", folder, "--prompt", prompt, "--tokens", "30", "--temperature", "0"
        )
        self.assertEqual(got, tokenizer.decode(want[0]) + "\n")

    def test_the_tokenizer_cuts_text_the_same(self):
        self.download(GPT2, GPT2_FILES[2:])
        tokenizer = transformers.AutoTokenizer.from_pretrained(GPT2)
        texts = {
            "prose": PROSE,
            "scripts": "naïve Ελληνικά 日本語のテキスト ٣٤ ½ 🙂👍🏽 e\u0301\u00a0x\u3000y\u00ad",
            "spaces": "  a\t\tb \r\n\n c   I'M he'll 'tis aaaaaaa ##### #version  ",
            "marks": "one <|endoftext|> two<|endoftext|><|endoftext|",
        }
        got = self.run_case("tokens", **texts)
        for name, text in texts.items():
            self.assertEqual(got[name][0].tolist(), tokenizer(text).input_ids, name)
            self.assertEqual(got[f"{name} decoded"].item().decode(), text)

    def test_twenty_adam_steps_follow_the_same_curve(self):
        sizes = {"vocab_size": 256, "n_positions": 64, "n_embd": 128, "n_head": 4, "n_layer": 4}
        config = transformers.GPT2Config(
            **sizes, attn_pdrop=0, embd_pdrop=0, resid_pdrop=0, bos_token_id=0, eos_token_id=0
        )
        model = transformers.GPT2LMHeadModel(config)
        model.save_pretrained(self.folder)
        text = torch.tensor(list(PROSE.encode()))
        batches = text[torch.randint(len(text) - 65, (20, 16, 1)) + torch.arange(65)]
        adam = torch.optim.Adam(model.parameters())
        losses = []
        for ids in batches:
            adam.zero_grad()
            losses.append(
                torch.nn.functional.cross_entropy(model(ids[:, :-1]).logits.mT, ids[:, 1:])
            )
            losses[-1].backward()
            adam.step()
        self.assertLess(losses[-1], losses[0] - 1)
        self.assert_within(self.run_case("adam", ids=batches)["losses"], torch.stack(losses), 1e-4)


class Pictures(Beside):
    def check(self, picture, kind, tolerance=0, **options):
        with self.subTest(mode=picture.mode, kind=kind, options=options):
            picture.save(self.folder / "image", kind, **options)
            want = (
                ImageOps.exif_transpose(Image.open(self.folder / "image"))
                .convert("RGBA")
                .convert("RGB")
            )
            got = self.run_case("image")
            np.testing.assert_allclose(got["rgb"].astype(int), want, atol=tolerance)
            np.testing.assert_allclose(
                got["grey"][..., 0].astype(int), want.convert("L"), atol=tolerance
            )

    def test_each_kind_reads_as_in_pillow(self):
        picture = Image.fromarray(torch.randint(256, (19, 30, 4), dtype=torch.uint8).numpy())
        for mode in ["RGBA", "RGB", "LA", "L", "P", "1"]:
            self.check(picture.convert(mode), "PNG")
        for mode in ["RGB", "L", "CMYK"]:
            for progressive in [False, True]:
                self.check(picture.convert(mode), "JPEG", 1, progressive=progressive)
        exif = Image.Exif()
        for orientation in range(1, 9):
            exif[274] = orientation
            self.check(picture.convert("RGB"), "JPEG", exif=exif)
            self.check(picture, "PNG", exif=exif)
