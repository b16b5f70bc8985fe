"""Writes a trained ResNet-18 as resnet.onnx, beside this file."""

from pathlib import Path

import timm
import torch

model = timm.create_model("resnet18.a1_in1k", pretrained=True).eval()
torch.onnx.export(
    model,
    (torch.randn(2, 3, 224, 224),),
    Path(__file__).with_name("resnet.onnx"),
    input_names=["images"],
    dynamic_shapes=[{0: "batch"}],
)
