"""The checks of the released interface refuse what they are there to refuse."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
GENERATED = ["bindings/rust/src/raw.rs", "bindings/julia/src/raw.jl", "docs/reference.md"]


@pytest.fixture
def copy(tmp_path):
    for folder in ("include", "tests/interface"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    for name in GENERATED:
        (tmp_path / name).parent.mkdir(parents=True)
        shutil.copy(ROOT / name, tmp_path / name)
    import ferrule

    shutil.copytree(Path(ferrule.__file__).parent, tmp_path / "ferrule")
    for library in Path(ferrule.__file__).parents[2].glob("libferrule.so*"):
        (tmp_path / library.name).symlink_to(library)
    return tmp_path


def run(root, script, *arguments):
    result = subprocess.run(
        [sys.executable, ROOT / "scripts/interface" / script, "--root", root, *arguments],
        env=os.environ | {"PYTHONPATH": str(root), "LD_LIBRARY_PATH": str(root)},
        capture_output=True,
        text=True,
    )
    assert bool(result.returncode) == bool(result.stderr)
    return result.stderr


def edit(root, name, old, new):
    path = root / ("include/ferrule" if name.endswith(".h") else "ferrule") / name
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("name", "old", "new", "complaint"),
    [
        ("cache.h", "FR_API fr_status fr_cache_clear(void);", "", "fr_cache_clear has gone"),
        ("reduction.h", "int64_t n, int64_t axis", "int64_t axis, int64_t n", "fr_diff was"),
        ("types.h", "FR_BOOL = 1,", "FR_BOOL = 16,", "FR_BOOL was fr_dtype 1"),
        ("types.h", "FR_MAX_RANK 32", "FR_MAX_RANK 64", "FR_MAX_RANK was"),
        ("manipulation.h", "stop, step;", "stop, step, more;", "fr_range was 24 bytes"),
        ("kernel.h", "bool prints;", "bool prints, more;", "fr_kernel_info.more lies within"),
        ("nn.py", '    "silu",\n', "", "ferrule.nn.silu has gone"),
        ("nn.py", "def relu(x: Array, /)", "def relu(x: Array, /, more)", "ferrule.nn.relu was"),
        ("nn.py", "str = False", "str = True", "ferrule.nn.gelu was"),
    ],
)
def test_a_break_is_refused_and_cannot_be_recorded(copy, name, old, new, complaint):
    edit(copy, name, old, new)
    assert complaint in run(copy, "record.py", "--add")
    assert complaint in run(copy, "record.py")


def test_additions_must_be_recorded(copy):
    edit(copy, "cache.h", "FR_END_DECLS", "FR_API void fr_more(void);\nFR_END_DECLS")
    edit(copy, "kernel.h", "bool prints;", "bool prints; int64_t more;")
    edit(copy, "nn.py", "def relu(x: Array, /)", "def relu(x: Array, /, *, more=0)")
    complaints = run(copy, "record.py")
    for name in ("fr_more", "fr_kernel_info.more", "ferrule.nn.relu"):
        assert f"{name} is not recorded" in complaints
    assert run(copy, "record.py", "--add") == ""
    assert run(copy, "record.py") == ""


def test_generated_files_must_follow_the_headers(copy):
    edit(copy, "cache.h", "fr_cache_clear(void)", "fr_cache_clear(bool all)")
    complaints = run(copy, "generate.py", "--check")
    assert all(f"{name} differs" in complaints for name in GENERATED)
    assert run(copy, "generate.py") == ""
    assert run(copy, "generate.py", "--check") == ""
    assert "fr_cache_clear(all: bool)" in (copy / GENERATED[0]).read_text()
