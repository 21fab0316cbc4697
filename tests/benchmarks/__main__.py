"""Run every benchmark, or those named: ``python -m tests.benchmarks [topic ...]``."""

import subprocess
import sys

TOPICS = (
    "overhead",
    "interfaces",
    "fused",
    "bounds",
    "cpu",
    "cuda_cpp",
    "fixes",
    "notebook",
    "view",
)


def main(topics):
    if unknown := set(topics) - set(TOPICS):
        sys.exit(f"No such benchmark: {', '.join(unknown)}. Choose from {', '.join(TOPICS)}.")
    failed = []
    for topic in topics:
        print(f"\n## {topic}\n", flush=True)
        # A process each, since one turns CPU mode on and another measures a first import.
        if subprocess.call([sys.executable, "-m", f"tests.benchmarks.{topic}"]):
            failed.append(topic)
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main(sys.argv[1:] or TOPICS)
