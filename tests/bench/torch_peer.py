"""The PyTorch side of the benchmark.

torch_peer.py convert IN.safetensors OUT.pt
torch_peer.py shards FOLDER        writes a bfloat16 model of 16 GB
torch_peer.py stats IN.safetensors prints the seconds that the figures of `ckpt stats` take
"""

import json
import sys
import time
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file


def write_shards(folder):
    folder.mkdir(exist_ok=True)
    matrix, weight_map = torch.randn(4096, 4096).bfloat16(), {}
    for shard in range(16):
        name = f"model-{shard + 1:05}-of-00016.safetensors"
        keys = [f"model.layers.{shard}.experts.{i}.weight" for i in range(30)]
        save_file({key: matrix * (1 + i / 30) for i, key in enumerate(keys)}, folder / name)
        weight_map |= dict.fromkeys(keys, name)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": weight_map}))


def figures_of(tensor):
    x = tensor.flatten().double()
    finite = x[x.isfinite()]
    counts = [x.isnan().sum(), x.isinf().sum(), (x == 0).sum()]
    moments = [finite.min(), finite.max(), finite.mean(), finite.std(correction=0), finite.norm()]
    return [float(figure) for figure in (*counts, *moments, finite.median())]


command, source = sys.argv[1], Path(sys.argv[2])
if command == "convert":
    torch.save(load_file(source), sys.argv[3])
elif command == "shards":
    write_shards(source)
else:
    start = time.perf_counter()
    with safe_open(source, "pt") as file:
        figures = {key: figures_of(file.get_tensor(key)) for key in file.offset_keys()}
    print(time.perf_counter() - start)
