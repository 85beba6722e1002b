"""Runs each argument as a cell of one Jupyter kernel, and prints their HTML results as JSON."""

import json
import sys

import nbformat
from nbclient import NotebookClient

notebook = nbformat.v4.new_notebook(
    cells=[nbformat.v4.new_code_cell(cell) for cell in sys.argv[1:]]
)
NotebookClient(notebook, timeout=120).execute()
outputs = [output for cell in notebook.cells for output in cell.outputs]
print(json.dumps([output.data["text/html"] for output in outputs if "data" in output]))
