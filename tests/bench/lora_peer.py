"""The peft side of the benchmark.

lora_peer.py make FOLDER DEPTH  writes a bfloat16 Llama and an adapter of rank 16 for all its layers
lora_peer.py merge FOLDER OUT   prints the seconds to load, merge, save and sync, without imports
"""

import os
import sys
import time
from pathlib import Path

from peft import LoraConfig, PeftModel, get_peft_model
from transformers import LlamaConfig, LlamaForCausalLM

command, home = sys.argv[1], Path(sys.argv[2])
if command == "make":
    sizes = {"hidden_size": 1024, "intermediate_size": 4096, "num_attention_heads": 8}
    model = LlamaForCausalLM(LlamaConfig(num_hidden_layers=int(sys.argv[3]), **sizes)).bfloat16()
    model.save_pretrained(home / "base")
    config = LoraConfig(r=16, target_modules="all-linear", init_lora_weights=False)
    get_peft_model(model, config).save_pretrained(home / "adapter")
else:
    start = time.perf_counter()
    model = PeftModel.from_pretrained(
        LlamaForCausalLM.from_pretrained(home / "base"), home / "adapter"
    )
    model.merge_and_unload().save_pretrained(sys.argv[3])
    os.sync()
    print(time.perf_counter() - start)
