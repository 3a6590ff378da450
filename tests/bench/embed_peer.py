"""Embeds the files of a folder with onnxruntime: embed_peer.py MODEL_FOLDER FOLDER THREADS"""

import sys
from pathlib import Path

import numpy
import onnxruntime
from tokenizers import Tokenizer

model, folder, threads = sys.argv[1:]
tokenizer = Tokenizer.from_file(f"{model}/tokenizer.json")
tokenizer.no_padding()
tokenizer.enable_truncation(256)
options = onnxruntime.SessionOptions()
options.intra_op_num_threads = int(threads)
session = onnxruntime.InferenceSession(f"{model}/onnx/model.onnx", options)
for path in Path(folder).iterdir():
    ids = numpy.array([tokenizer.encode(path.read_text()).ids])
    inputs = {"input_ids": ids, "attention_mask": numpy.ones_like(ids), "token_type_ids": numpy.zeros_like(ids)}
    session.run(None, inputs)[0].mean(axis=1)
