"""A real IPython kernel in another process, driven as a front end drives it."""

import json
import os
import sys
import tempfile
import uuid
from dataclasses import dataclass, field
from pathlib import Path

from jupyter_client import KernelManager
from jupyter_client.kernelspec import KernelSpec

ROOT = Path(__file__).parent.parent


@dataclass
class Reply:
    """Everything that one cell sent back."""

    status: str = ""
    stdout: str = ""
    stderr: str = ""
    result: str | None = None
    displays: list = field(default_factory=list)
    errors: list = field(default_factory=list)

    @property
    def shown(self):
        """The plain text of what the cell displayed."""
        return "\n".join(bundle.get("text/plain", "") for bundle in self.displays)


class Kernel:
    def __init__(self, cwd=None, **environment):
        # Kernels that start at the same moment can pick the same TCP port; files cannot clash.
        self.manager = KernelManager(transport="tcp" if os.name == "nt" else "ipc")
        self._sockets = tempfile.TemporaryDirectory()
        if self.manager.transport == "ipc":
            self.manager.ip = f"{self._sockets.name}/kernel"
        argv = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
        self.manager._kernel_spec = KernelSpec(argv=[*argv, "--HistoryManager.hist_file=:memory:"])
        path = os.pathsep.join(filter(None, [str(ROOT), os.environ.get("PYTHONPATH")]))
        self.manager.start_kernel(cwd=cwd, env=os.environ | {"PYTHONPATH": path} | environment)
        self.client = self.manager.client()
        self.client.start_channels()
        self.client.wait_for_ready(timeout=120)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.client.stop_channels()
        self.manager.shutdown_kernel(now=True)
        self._sockets.cleanup()

    def run(self, cell, *, cell_id=None, silent=False, on_stdout=None):
        """Run a cell, whether it succeeds or not."""
        content = {"code": cell, "silent": silent, "stop_on_error": False, "allow_stdin": False}
        request = self.client.session.msg(
            "execute_request", content, metadata={"cellId": cell_id or str(uuid.uuid4())}
        )
        self.client.shell_channel.send(request)
        reply = Reply()
        while True:
            message = self.client.get_iopub_msg(timeout=300)
            if message["parent_header"].get("msg_id") != request["header"]["msg_id"]:
                continue
            match message["msg_type"], message["content"]:
                case "status", {"execution_state": "idle"}:
                    break
                case "stream", {"name": name, "text": text}:
                    setattr(reply, name, getattr(reply, name) + text)
                    if on_stdout and name == "stdout":
                        on_stdout(text)
                case "execute_result", {"data": data}:
                    reply.result = data["text/plain"]
                case "display_data", {"data": {"text/plain": ""} as data}:
                    reply.displays[-1] = data | reply.displays[-1]  # A report's picture or widget.
                case "display_data", {"data": data}:
                    reply.displays.append(data)
                case "error", error:
                    reply.errors.append(error)
        while not reply.status:
            message = self.client.get_shell_msg(timeout=300)
            if message["parent_header"].get("msg_id") == request["header"]["msg_id"]:
                reply.status = message["content"]["status"]
        return reply

    def ok(self, cell, **options):
        """Run a cell that must succeed."""
        reply = self.run(cell, **options)
        assert reply.status == "ok", "\n".join(
            [reply.stderr, *(line for error in reply.errors for line in error["traceback"])]
        )
        return reply

    def value(self, expression):
        """Evaluate an expression whose value is JSON data."""
        return json.loads(self.ok(f"print(__import__('json').dumps({expression}))").stdout)

    def report(self):
        """The JSON data of the last report."""
        return self.value("__import__('gridmagic').last_report().to_dict()")
