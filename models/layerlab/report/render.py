"""Jinja2 templates, in which every value is escaped for the format that it lands in."""

import re
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined

_LATEX_WORDS = {
    "\\": "textbackslash",
    "~": "textasciitilde",
    "^": "textasciicircum",
    "<": "textless",
    ">": "textgreater",
    "|": "textbar",
}


def escape_markdown(value: object) -> str:
    return re.sub(r"[\\`*_\[\]<>|&#~$]", r"\\\g<0>", re.sub(r"\s+", " ", str(value)))


def escape_latex(value: object) -> str:
    def escape(match: re.Match[str]) -> str:
        return f"\\{_LATEX_WORDS[match[0]]}{{}}" if match[0] in _LATEX_WORDS else f"\\{match[0]}"

    return re.sub(r"[\\~^<>|&%$#_{}]", escape, re.sub(r"\s+", " ", str(value)))


def render(name: str, **values: Any) -> str:
    suffix = Path(name).suffix
    environment = Environment(
        loader=FileSystemLoader(Path(__file__).parent / "templates"),
        autoescape=suffix == ".html",
        finalize={".md": escape_markdown, ".tex": escape_latex}.get(suffix),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template(f"{name}.jinja").render(**values)
