"""The locations that tests read."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent
STORED = ROOT / "tests" / "data"


def read_code_blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
