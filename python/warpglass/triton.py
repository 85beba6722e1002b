"""Names regions of a Triton kernel for `warpglass record --phases`. It needs Triton 3.5."""

# mypy: allow-untyped-decorators
import triton
import triton.language as tl

_LONGEST_NAME = 32


# The words are those of include/warpglass/phase.cuh.
@triton.constexpr_function
def _instructions_for(name: str) -> str:
    if not name.isascii() or len(name) > _LONGEST_NAME:
        raise ValueError(f"a phase's name may have {_LONGEST_NAME} ASCII characters: {name!r}")
    codes = (name + "\0\0").encode()
    words = [0x8000 | codes[at] << 7 | codes[at + 1] for at in range(0, len(name) + 1, 2)]
    words[0] |= 0x4000
    return "".join(f"pmevent.mask {word}; " for word in words) + "mov.u32 $0, 0;"


@triton.jit
def phase(name: tl.constexpr) -> None:
    """Gives the code from here on this name, or with "" its usual ones."""
    tl.inline_asm_elementwise(_instructions_for(name), "=r", [], tl.int32, is_pure=False, pack=1)
