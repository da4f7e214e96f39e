"""Downloads a SmolLM2 model and writes it as an 8-bit GGUF file: convert.py MODEL DOWNLOAD_FOLDER OUT_FILE

llama.cpp's own converter needs PyTorch and isn't in its conda package. This one knows a single architecture.
"""

import json
import sys
from pathlib import Path

import gguf
import numpy as np
from huggingface_hub import snapshot_download
from safetensors import deserialize


def add_shape(writer, config):
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0)
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)


def add_tokenizer(writer, config, tokenizer):
    vocabulary = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges([merge if isinstance(merge, str) else " ".join(merge) for merge in tokenizer["model"]["merges"]])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)


def add_weights(writer, config, weights_file):
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated_heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    for name, tensor in sorted(deserialize(weights_file.read_bytes())):
        if tensor["dtype"] != "BF16":
            sys.exit(f"{name} is {tensor['dtype']}; only BF16 weights can be converted.")
        # A bfloat16 is the upper half of a float32.
        values = (np.frombuffer(tensor["data"], np.uint16).astype(np.uint32) << 16).view(np.float32).reshape(tensor["shape"])
        # Transformers keeps the two halves of a head's rotary pairs apart; llama.cpp interleaves them.
        if heads := rotated_heads.get(name.split(".")[-2]):
            values = values.reshape(heads, 2, -1, values.shape[1]).swapaxes(1, 2).reshape(values.shape)
        kind = gguf.GGMLQuantizationType.Q8_0 if values.ndim == 2 else gguf.GGMLQuantizationType.F32
        writer.add_tensor(names.get_name(name, try_suffixes=[".weight"]), gguf.quants.quantize(values, kind), raw_dtype=kind)


model, downloads, out_file = sys.argv[1:]
files = ["config.json", "tokenizer.json", "model.safetensors"]
folder = Path(snapshot_download(model, cache_dir=downloads, allow_patterns=files))
config, tokenizer = (json.loads((folder / name).read_text("utf-8")) for name in files[:2])

writer = gguf.GGUFWriter(out_file, "llama")
writer.add_name(model)
add_shape(writer, config)
add_tokenizer(writer, config, tokenizer)
add_weights(writer, config, folder / "model.safetensors")
writer.write_header_to_file()
writer.write_kv_data_to_file()
writer.write_tensors_to_file()
writer.close()
