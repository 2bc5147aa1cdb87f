"""Compiles the kernels: every module of the engine that imports `cython`."""

import os
import re
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_packages, setup
from setuptools.command.build_ext import build_ext

# One copy of Cython's memoryview support serves all kernels, which halves the build time.
RUNTIME = "engine.core._runtime"
DATA_PACKAGES = {"workbench.resources": "resources", "workbench.manual": "docs"}
CHECKED = os.environ.get("ESPALIER_BOUNDS_CHECKS") == "1"
GENERATED = Path("build", "checked" if CHECKED else "fast")
# Fused multiply-add would round equal sums differently, and so break ties differently.
GCC_FLAGS = ["-O0" if CHECKED else "-O3", "-g0", "-w", "-ffp-contract=off"]
MSVC_FLAGS = ["/Od" if CHECKED else "/O2", "/w", "/fp:precise"]


class BuildKernels(build_ext):
    """Chooses the flags once setuptools has chosen the compiler."""

    def build_extensions(self) -> None:
        flags = MSVC_FLAGS if self.compiler.compiler_type == "msvc" else GCC_FLAGS
        for extension in self.extensions:
            extension.extra_compile_args = flags
        super().build_extensions()


def delete_outdated_translation(source: Path) -> None:
    """Delete the C file of `source` if a module that it cimports from a package has changed.

    Cython's own dependency scan misses `from package cimport module`.
    """
    declarations, translation = source.with_suffix(".pxd"), GENERATED / source.with_suffix(".c")
    if not (declarations.exists() and translation.exists()):
        return
    for package, names in re.findall(r"from (\S+) cimport (.+)", declarations.read_text("utf-8")):
        for name in names.split(", "):
            dependency = Path(*package.split("."), f"{name}.pxd")
            if dependency.exists() and dependency.stat().st_mtime > translation.stat().st_mtime:
                translation.unlink()
                return


# Cython's worker processes import this file.
if __name__ == "__main__":
    sources = {
        ".".join(path.with_suffix("").parts): path
        for path in sorted(Path("engine").rglob("*.py"))
        if "\nimport cython\n" in path.read_text(encoding="utf-8")
    }
    for path in sources.values():
        delete_outdated_translation(path)
    sources[RUNTIME] = GENERATED / "_runtime.c"
    GENERATED.mkdir(parents=True, exist_ok=True)

    setup(
        packages=[*find_packages(include=["engine*", "workbench*"]), *DATA_PACKAGES],
        package_dir=DATA_PACKAGES,
        ext_modules=cythonize(
            [Extension(name, [str(path)]) for name, path in sources.items()],
            build_dir=str(GENERATED),
            nthreads=os.process_cpu_count() or 1,
            shared_utility_qualified_name=RUNTIME,
            compiler_directives={
                "language_level": 3,
                "infer_types": True,
                "boundscheck": CHECKED,
                "initializedcheck": CHECKED,
                "wraparound": False,
                "cdivision": True,
            },
        ),
        cmdclass={"build_ext": BuildKernels},
        options={"build_ext": {"parallel": os.process_cpu_count()}},
    )
