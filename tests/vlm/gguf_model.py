"""SmolVLM2 as the two GGUF files that llama.cpp and Ollama load."""

import json

import gguf
import numpy as np
from safetensors.numpy import load_file

from crossgate._models import fetch_checkpoint

# llama.cpp turns every part of a message into text before it renders this.
TEMPLATE = (
    "<|im_start|>{% for m in messages %}{{ m['role'] | capitalize }}: {{ m['content'] }}"
    "<end_of_utterance>\n{% endfor %}Assistant:"
)


def write_gguf(name, folder):
    source = fetch_checkpoint(name).folder
    config = json.loads((source / "config.json").read_text())
    weights = load_file(source / "model.safetensors")
    model, projector = folder / "model.gguf", folder / "mmproj.gguf"
    _write_language_model(model, source, config["text_config"], weights)
    _write_projector(projector, config, weights)
    return model, projector


def _write_language_model(path, source, config, weights):
    file = gguf.GGUFWriter(path, "llama")
    file.add_block_count(config["num_hidden_layers"])
    file.add_context_length(config["max_position_embeddings"])
    file.add_embedding_length(config["hidden_size"])
    file.add_feed_forward_length(config["intermediate_size"])
    file.add_head_count(config["num_attention_heads"])
    file.add_head_count_kv(config["num_key_value_heads"])
    file.add_layer_norm_rms_eps(config["rms_norm_eps"])
    file.add_rope_freq_base(config["rope_theta"])
    _add_tokenizer(file, json.loads((source / "tokenizer.json").read_text()))
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    tensors = {}
    for name, tensor in weights.items():
        if name.endswith(("q_proj.weight", "k_proj.weight")) and "text_model" in name:
            # transformers rotates a head's two halves, and llama.cpp its neighbouring pairs.
            halves = tensor.reshape(-1, 2, config["head_dim"] // 2, tensor.shape[1])
            tensor = halves.swapaxes(1, 2).reshape(tensor.shape)
        if "text_model" in name or "lm_head" in name:
            tensors[name.replace("text_model.", "")] = tensor
    _finish(file, names, tensors)


def _add_tokenizer(file, tokenizer):
    added = {one["content"]: one["id"] for one in tokenizer["added_tokens"]}
    ids = tokenizer["model"]["vocab"] | added
    tokens = sorted(ids, key=ids.get)
    kinds = [gguf.TokenType.CONTROL if one in added else gguf.TokenType.NORMAL for one in tokens]
    merges = [x if isinstance(x, str) else " ".join(x) for x in tokenizer["model"]["merges"]]
    file.add_tokenizer_model("gpt2")
    file.add_tokenizer_pre("smollm")
    file.add_token_list(tokens)
    file.add_token_types(kinds)
    file.add_token_merges(merges)
    file.add_add_bos_token(False)
    file.add_bos_token_id(ids["<|im_start|>"])
    file.add_eos_token_id(ids["<end_of_utterance>"])
    file.add_chat_template(TEMPLATE)


def _write_projector(path, config, weights):
    vision, layers = config["vision_config"], 12
    file = gguf.GGUFWriter(path, "clip")
    file.add_type(gguf.GGUFType.MMPROJ)
    file.add_clip_has_vision_encoder(True)
    file.add_clip_projector_type(gguf.VisionProjectorType.IDEFICS3)
    file.add_vision_block_count(layers)
    file.add_vision_image_size(vision["image_size"])
    file.add_vision_preproc_image_size(vision["image_size"])
    file.add_vision_patch_size(vision["patch_size"])
    file.add_vision_embedding_length(vision["hidden_size"])
    file.add_vision_feed_forward_length(4 * vision["hidden_size"])
    file.add_vision_head_count(vision["num_attention_heads"])
    file.add_vision_attention_layernorm_eps(1e-6)
    file.add_vision_use_gelu(True)
    file.add_vision_image_mean([0.5] * 3)
    file.add_vision_image_std([0.5] * 3)
    file.add_vision_projection_dim(config["text_config"]["hidden_size"])
    file.add_vision_projector_scale_factor(config["scale_factor"])
    own = {k: v for k, v in weights.items() if "vision_model" in k or "connector" in k}
    _finish(file, gguf.get_tensor_name_map(gguf.MODEL_ARCH.MMPROJ, layers), own)


def _finish(file, names, tensors):
    for name, tensor in tensors.items():
        is_matrix = tensor.ndim == 2 and "position_embedding" not in name
        stored = tensor.astype(np.float16 if is_matrix else np.float32)
        file.add_tensor(names.get_name(name, try_suffixes=(".weight", ".bias")), stored)
    file.write_header_to_file()
    file.write_kv_data_to_file()
    file.write_tensors_to_file()
    file.close()
