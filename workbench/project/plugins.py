"""Users' Python files that define feature functions or register decoders.

A project file may come from anyone, so the plugins that it names run only if this user has
trusted their paths before.
"""

import runpy
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import NamedTuple

from engine.core.atomic import lock_file
from engine.core.errors import EspalierError, InputError
from engine.core.files import FilePath, FileVersion, write_text
from engine.core.tracebacks import describe_exception, find_error_line
from engine.features import Feature
from engine.features.weighting import check_feature_attributes
from engine.forest.forest import Forest
from engine.search.decoders import DECODERS, Decoder

FEATURES_NAME = "FEATURES"

_plugin_decoder_names: set[str] = set()


class _Plugin(NamedTuple):
    features: tuple[Feature, ...]
    decoders: dict[str, Decoder]


class UntrustedPlugin(InputError):
    """A project file names the Python file `plugin`, which the user has not trusted."""

    plugin: Path


def get_trust_file() -> Path:
    """Return the file that lists the trusted plugins, one path on each line."""
    import typer

    return Path(typer.get_app_dir("espalier"), "trusted-plugins.txt")


def trust_plugins(paths: Iterable[FilePath]) -> None:
    """Allow project files to run the Python files at `paths`, from now on."""
    if untrusted_paths := _find_untrusted(map(Path, paths)):
        (file := get_trust_file()).parent.mkdir(parents=True, exist_ok=True)
        with lock_file(file):
            lines = dict.fromkeys(
                [*_read_trusted(), *(path.resolve().as_uri() for path in untrusted_paths)]
            )
            write_text(file, "".join(f"{line}\n" for line in lines))


def check_trusted(paths: Iterable[Path], project_file: Path) -> None:
    """Raise `UntrustedPlugin` unless all the `paths` that `project_file` names are trusted."""
    for path in _find_untrusted(paths):
        error = UntrustedPlugin(
            project_file,
            None,
            f"this project would run the Python file {path}; if you trust that file, give it "
            "once with --plugin, or open the project in the window",
        )
        error.plugin = path
        raise error


def _find_untrusted(paths: Iterable[Path]) -> list[Path]:
    return [path for path in paths if path.resolve().as_uri() not in _read_trusted()]


def _read_trusted() -> list[str]:
    return file.read_text("utf-8").split() if (file := get_trust_file()).exists() else []


def load_plugins(paths: Iterable[Path]) -> list[Feature]:
    """Register the decoders of the plugins at `paths`, and return their features.

    A plugin runs again only when its file has changed.
    """
    plugins = [_run_plugin(path, FileVersion.read(path)) for path in paths]
    for plugin in plugins:
        DECODERS.update(plugin.decoders)
        _plugin_decoder_names.update(plugin.decoders)
    return [feature for plugin in plugins for feature in plugin.features]


def unload_plugins() -> None:
    """Unregister the decoders of all plugins, so that no other project can select one."""
    while _plugin_decoder_names:
        del DECODERS[_plugin_decoder_names.pop()]


@lru_cache(maxsize=32)
def _run_plugin(path: Path, _version: FileVersion) -> _Plugin:
    if not path.is_file():
        raise InputError(path, None, "no such file")
    previous_decoders = dict(DECODERS)
    try:
        features = runpy.run_path(str(path)).get(FEATURES_NAME, [])
    except SyntaxError as error:
        raise InputError(
            error.filename or path, error.lineno, f"SyntaxError: {error.msg}"
        ) from None
    except (Exception, SystemExit) as error:
        raise _convert_exception(path, error) from None
    finally:  # A plugin that fails must leave no decoder behind; `load_plugins` registers them.
        decoders = {
            name: replace(decoder, search=partial(_run_plugin_search, path, decoder))
            for name, decoder in DECODERS.items()
            if previous_decoders.get(name) is not decoder
        }
        DECODERS.clear()
        DECODERS.update(previous_decoders)
    if not (isinstance(features, list | tuple) and (features or decoders)):
        raise InputError(
            path, None, f"a plugin must set {FEATURES_NAME} to a list, or call register_decoder"
        )
    for feature in features:
        if not isinstance(feature, Feature):
            raise InputError(
                path,
                None,
                f"{FEATURES_NAME} must hold instances of feature classes, got {feature!r}",
            )
        try:
            check_feature_attributes(feature)
        except EspalierError as error:
            raise InputError(path, None, str(error)) from None
    return _Plugin(tuple(features), decoders)


def _run_plugin_search(path: Path, decoder: Decoder, *arguments: object) -> Forest:
    """Return the result of the search of `decoder`, or report its fault with a line of `path`."""
    try:
        result: object = decoder.search(*arguments)
    except EspalierError, MemoryError:
        raise
    except Exception as error:
        raise _convert_exception(path, error) from None
    if not isinstance(result, Forest):
        raise InputError(
            path,
            None,
            f"the search of {decoder.name} must return chart.build_forest(), got {result!r}",
        )
    return result


def _convert_exception(path: Path, error: BaseException) -> InputError:
    return InputError(path, find_error_line(error, str(path)), describe_exception(error))
