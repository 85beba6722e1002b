"""Reading what torch.compile keeps beside its code."""

import random

from warpglass._guest.compiled import read_compiled

SOURCE = """\
#   %x : Tensor "bf16[4, 8][8, 1]cuda:0" = PlaceHolder[target=x]
#   %mul : Tensor "bf16[4, 8][8, 1]cuda:0"[num_users=1] = call_function[target=mul]
#   %add_1 : Tensor "bf16[4, 8][8, 1]cuda:0"[num_users=1] = call_function[target=add]
fused_0 = async_compile.triton('fused_0', '')
def call(x):
    y = empty()
    fused_0.run(x, y)
    extern_kernels.mm(y, y)
    fused_0.run(y, x)
"""
GRAPH = """\
    # File: /models/a b.py:3 in scale, code: x * 2
    mul: "bf16[4, 8]" = mul(x)
    # No stacktrace found for following nodes
    add: "bf16[4, 8]" = add(x)
    # File: /models/net.py:9 in forward, code: y + 1
    add_1: "bf16[4, 8]" = add(mul)
"""
STACKS = {
    6: '  File "/train.py", line 2, in step\n    net(x)\n'
    '  File "/models/net.py", line 9, in forward\n',
    8: None,
    9: '  File "/models/net.py", line 20, in forward\n    y + 1',
}


def test_a_kernel_has_its_fused_lines_only_where_they_are_its_own():
    first, product, again = read_compiled(SOURCE, GRAPH, STACKS)
    assert first == (
        6,
        [("/train.py", 2, "step"), ("/models/net.py", 9, "forward")],
        "bf16[4,8]",
        "a b.py:3, net.py:9",
    )
    assert product == (8, [], "", "")
    assert again == (9, [("/models/net.py", 20, "forward")], "bf16[4,8]", "")


def test_any_damaged_text_gives_one_line_for_each_stack():
    chance = random.Random(20)

    def damaged(text):
        return "".join(
            chance.choice('":#%\n[ 7') if chance.random() < 0.03 else each for each in text
        )

    for _ in range(2000):
        stacks = {line: damaged(text or "") for line, text in STACKS.items()}
        assert [each.line for each in read_compiled(damaged(SOURCE), damaged(GRAPH), stacks)] == [
            6,
            8,
            9,
        ]
