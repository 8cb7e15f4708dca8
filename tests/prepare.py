"""Fetch what some tests need and would otherwise skip: `python -m tests.prepare`."""

import shutil
import subprocess

from huggingface_hub import snapshot_download

from tests.support import ROOT

MODELS = {
    "HuggingFaceTB/SmolLM2-135M-Instruct": ["*.json", "*.jinja", "merges.txt", "model.safetensors"],
    "Xenova/all-MiniLM-L6-v2": ["tokenizer.json", "onnx/model_quantized.onnx"],
}

if __name__ == "__main__":
    for name, files in MODELS.items():
        snapshot_download(name, allow_patterns=files)
    if npm := shutil.which("npm"):
        install = [npm, "install", "--no-package-lock", "--no-audit", "--no-fund"]
        subprocess.run(install, cwd=ROOT / "tests", check=True)
    else:
        print("npm is not installed, so the tests against MCP's TypeScript SDK will be skipped.")
