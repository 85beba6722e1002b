"""How a profile appears in a notebook."""

import os
from html import escape
from typing import Any

_MOST_CHANGES = 5


def _item(change: dict[str, Any]) -> str:
    title = change["kind"].replace("_", " ")
    if change["line"]:
        title += f", at {os.path.basename(change['file'])}:{change['line']}"
    if change["saved_ns"]:
        title += f": {change['saved_ns'] / 1e6:.3g} ms less ({change['basis']})"
    return f"<li><b>{escape(title)}</b><br>{escape(change['text'])}</li>"


def profile_html(advice: list[dict[str, Any]], losses: list[dict[str, Any]], page: str) -> str:
    warnings = "".join(f"<p>&#9888; {escape(loss['text'])}</p>" for loss in losses)
    changes = "".join(map(_item, advice[:_MOST_CHANGES]))
    return (
        warnings
        + (f"<ol>{changes}</ol>" if changes else "<p>The measurements suggest no change.</p>")
        + '<iframe title="Warpglass" sandbox="allow-scripts allow-downloads" '
        + f'style="width:100%;height:720px;border:0" srcdoc="{escape(page)}"></iframe>'
    )
