"""Writes a Llama-shaped Hugging Face model with SmolLM2's tokenizer as the GGUF file that llama.cpp reads."""

import json

import gguf
import torch
from safetensors import safe_open

LLAMA = gguf.MODEL_ARCH.LLAMA
SIZES = {
    gguf.Keys.LLM.BLOCK_COUNT: "num_hidden_layers",
    gguf.Keys.LLM.CONTEXT_LENGTH: "max_position_embeddings",
    gguf.Keys.LLM.EMBEDDING_LENGTH: "hidden_size",
    gguf.Keys.LLM.FEED_FORWARD_LENGTH: "intermediate_size",
    gguf.Keys.Attention.HEAD_COUNT: "num_attention_heads",
    gguf.Keys.Attention.HEAD_COUNT_KV: "num_key_value_heads",
}
CONSTANTS = {gguf.Keys.Rope.FREQ_BASE: "rope_theta", gguf.Keys.Attention.LAYERNORM_RMS_EPS: "rms_norm_eps"}


def write_gguf(folder, target):
    config, tokenizer = (json.loads((folder / f"{name}.json").read_bytes()) for name in ("config", "tokenizer"))
    writer = gguf.GGUFWriter(target, arch := gguf.MODEL_ARCH_NAMES[LLAMA])
    for add, keys in ((writer.add_uint32, SIZES), (writer.add_float32, CONSTANTS)):
        for key, name in keys.items():
            add(key.format(arch=arch), config[name])

    by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    kinds = [gguf.TokenType.NORMAL] * len(by_id)
    for added in tokenizer["added_tokens"]:
        kinds[added["id"]] = gguf.TokenType.CONTROL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([by_id[number] for number in range(len(by_id))])
    writer.add_token_types(kinds)
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer)

    names = gguf.TensorNameMap(LLAMA, config["num_hidden_layers"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    with safe_open(folder / "model.safetensors", "pt") as tensors:
        for name in tensors.keys():  # noqa: SIM118 (it is no dict)
            tensor = tensors.get_tensor(name)
            if name.endswith(("q_proj.weight", "k_proj.weight")):
                tensor = tensor[interleaved_rows(len(tensor), head_size)]
            precision = torch.float16 if tensor.dim() > 1 else torch.float32
            writer.add_tensor(f"{names[name.removesuffix('.weight')]}.weight", tensor.to(precision).numpy())

    for step in (writer.write_header_to_file, writer.write_kv_data_to_file, writer.write_tensors_to_file, writer.close):
        step()


def interleaved_rows(count, head_size):
    """Rotary embeddings pair row i with row i + half a head in transformers, and adjacent rows in llama.cpp."""
    half = head_size // 2
    return [head + row + offset for head in range(0, count, head_size) for row in range(half) for offset in (0, half)]
