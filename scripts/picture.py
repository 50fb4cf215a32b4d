"""Draw the README's pictures, of the demo on an 80-column terminal and of a report: python -m scripts.picture"""

import io
import re
import subprocess
import tempfile
from pathlib import Path

from rich.console import Console
from rich.text import Text

from benchmarks.page import browse, write_sample
from benchmarks.scratch import CLI, ROOT, on_terminal, variables

with tempfile.TemporaryDirectory() as folder:
    home = Path(folder).resolve()
    shown = on_terminal([*CLI, "demo"], variables(home), home)
    page = home / "report.html"
    subprocess.run([*CLI, "report", "--out", page], env=variables(home), cwd=write_sample(home), check=True)
    browse(home, page, "--window-size=960,664", f"--screenshot={ROOT / 'docs/report.png'}")

table, _applied, stop, *_ = re.split(r"\n\n(?=\S*# )", shown.strip())
console = Console(record=True, width=80, file=io.StringIO(), force_terminal=True)
console.print(Text.from_ansi(table.rpartition("\n\n")[0] + "\n\n" + stop))  # without the table's next steps
# Without the web fonts, so that looking at it fetches nothing.
picture = re.sub(r"(?s)@font-face \{.*?\}", "", console.export_svg(title="")).replace("Fira Code, ", "")
(ROOT / "docs/audit.svg").write_text(picture, encoding="utf-8")
