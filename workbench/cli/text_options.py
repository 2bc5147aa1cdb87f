"""The options of `train` that set the languages and override the processing of text."""

from dataclasses import dataclass
from typing import Annotated, Any

import typer

from engine.text import CASINGS, TOKENIZERS, TextOptions
from workbench.cli import options


def _declare_language(role: str) -> Any:
    return typer.Option(
        f"--{role}-language",
        metavar="CODE",
        help=f"The {role} language, such as en or zh.",
        show_default="detected",
    )


def _declare_tokenizer(role: str) -> Any:
    description = f"How to split the {role} text."
    flag = f"--{role}-tokenizer"
    return options.declare_choice(flag, TOKENIZERS, description, show_default="detected")


def _declare_casing(role: str) -> Any:
    description = f"How to normalize the case of the {role} text."
    return options.declare_choice(f"--{role}-casing", CASINGS, description, show_default="detected")


@dataclass(frozen=True)
class ProcessingOptions:
    source_language: Annotated[str | None, _declare_language("source")] = None
    target_language: Annotated[str | None, _declare_language("target")] = None
    source_tokenizer: Annotated[str | None, _declare_tokenizer("source")] = None
    target_tokenizer: Annotated[str | None, _declare_tokenizer("target")] = None
    source_casing: Annotated[str | None, _declare_casing("source")] = None
    target_casing: Annotated[str | None, _declare_casing("target")] = None

    @property
    def source(self) -> TextOptions:
        return TextOptions(self.source_language, self.source_tokenizer, self.source_casing)

    @property
    def target(self) -> TextOptions:
        return TextOptions(self.target_language, self.target_tokenizer, self.target_casing)
