"""An 8-layer Llama from transformers, with random weights. Each function gives one step to call."""

from collections.abc import Callable
from typing import Any

import torch
from transformers import LlamaConfig, LlamaForCausalLM

Step = Callable[[], object]

LAYERS = 8
HEADS = 16
WIDTH = 1024
VOCABULARY = 32000
BATCH = 4
LENGTH = 512
DEVICE = "cuda"


def new_model() -> Any:
    torch.manual_seed(0)
    config = LlamaConfig(
        hidden_size=WIDTH,
        intermediate_size=2816,
        num_hidden_layers=LAYERS,
        num_attention_heads=HEADS,
        vocab_size=VOCABULARY,
    )
    with torch.device(DEVICE):
        return LlamaForCausalLM(config).bfloat16()


def training(compiled: bool = False) -> Step:
    model = new_model()
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    tokens = torch.randint(VOCABULARY, (BATCH, LENGTH), device=DEVICE)
    forward = torch.compile(model) if compiled else model

    def step() -> None:
        forward(tokens, labels=tokens, use_cache=False).loss.backward()
        optimizer.step()
        optimizer.zero_grad()

    return step


class FixedCache:
    """Keys and values at fixed addresses, as a graph needs them."""

    def __init__(self, position: Any) -> None:
        self.position = position
        shape = (LAYERS, 2, BATCH, HEADS, LENGTH, WIDTH // HEADS)
        self.slots = torch.zeros(shape, device=DEVICE, dtype=torch.bfloat16)

    def get_seq_length(self, *_: object) -> Any:
        return self.position[0]

    def update(self, keys: Any, values: Any, layer: int, *_: object) -> tuple[Any, Any]:
        return (
            self.slots[layer, 0].index_copy_(2, self.position, keys),
            self.slots[layer, 1].index_copy_(2, self.position, values),
        )


def decoding() -> Step:
    model = new_model()
    token = torch.zeros((BATCH, 1), dtype=torch.long, device=DEVICE)
    position = torch.zeros(1, dtype=torch.long, device=DEVICE)
    places = torch.arange(LENGTH, device=DEVICE).expand(BATCH, 1, 1, LENGTH)
    cache = FixedCache(position)

    def step() -> None:
        with torch.no_grad():
            logits = model(
                token,
                attention_mask=places <= position,
                position_ids=position[None],
                past_key_values=cache,
            ).logits
            token.copy_(logits.argmax(-1))
            position.add_(1).remainder_(LENGTH)

    return step


def as_graph(step: Step) -> Step:
    for _ in range(3):
        step()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    replay: Step = graph.replay
    return replay
