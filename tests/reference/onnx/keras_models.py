"""`keras_models.py FOLDER` writes two Keras models through tf2onnx."""

import sys

import keras
import tensorflow as tf
import tf2onnx
from keras import layers


def save(name, shape, *stack):
    model = keras.Sequential([keras.Input(shape), *stack])
    for weight in model.weights:
        weight.assign(weight + keras.random.uniform(weight.shape, 0, 0.1))
    signature = [tf.TensorSpec((None, *shape), tf.float32, name="x")]
    function = tf.function(model, input_signature=signature)
    path = f"{sys.argv[1]}/{name}.onnx"
    tf2onnx.convert.from_function(function, signature, opset=15, output_path=path)


class SelfAttention(layers.Layer):
    def __init__(self):
        super().__init__()
        self.attention = layers.MultiHeadAttention(2, 4)

    def call(self, x):
        return x + self.attention(x, x)


keras.utils.set_random_seed(0)
save(
    "keras_images",
    (None, None, 3),
    layers.Conv2D(8, 3, strides=2, padding="same"),
    layers.BatchNormalization(),
    layers.ReLU(6),
    layers.DepthwiseConv2D(3, padding="same", activation="swish"),
    layers.MaxPool2D(),
    layers.GlobalAveragePooling2D(),
    layers.Dense(5, activation="softmax"),
)
save(
    "keras_series",
    (None, 8),
    layers.LayerNormalization(),
    SelfAttention(),
    layers.LSTM(6, return_sequences=True),
    layers.GRU(4),
    layers.Dense(3),
)
