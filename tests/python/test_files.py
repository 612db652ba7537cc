"""load and save, against NumPy, zipfile and safetensors."""

import errno
import io
import json
import os
import pickle
import struct
import threading
import zipfile
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import safetensors
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from support import DEVICE, DTYPES, IS_CPU, assert_same, examples, full_only, run_python

import ferrule as fr

FORMATS = os.environ.get("FERRULE_FORMATS_DIR")
NPZ_TYPES = [*DTYPES, "float16"]
TENSOR_TYPES = [*(name for name in NPZ_TYPES if name != "complex128"), ml_dtypes.bfloat16]
KINDS = [("a.npz", {}), ("a.npz", {"compress": True}), ("a.safetensors", {})]

# Files launch no kernels, so every device gets as many examples.
many = settings(max_examples=examples(12, 12))
cpu_only = pytest.mark.skipif(not IS_CPU, reason="the device makes no difference")
# st.text takes seconds to start, while it classifies all of Unicode.
code_points = st.integers(1, 0x7F) | st.integers(0x80, 0xD7FF) | st.integers(0xE000, 0x10FFFF)
letters = st.sampled_from('"\\/.\n') | code_points.map(chr)
texts = st.lists(letters, max_size=12).map("".join)


@pytest.fixture(scope="module", autouse=True)
def in_a_folder(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(tmp_path_factory.mktemp("files"))
        yield


@st.composite
def any_bits(draw, dtypes):
    dtype = np.dtype(draw(st.sampled_from(dtypes)))
    shape = draw(hnp.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=4))
    random = np.random.default_rng(draw(st.integers(0, 99)))
    data = random.integers(0, 2 if dtype.kind == "b" else 256, (*shape, dtype.itemsize), np.uint8)
    return data.view(dtype).reshape(shape)


def bits(arrays):
    return {name: (x.dtype.name, x.shape, x.tobytes()) for name, x in arrays.items()}


def to_ferrule(arrays):
    return {name: fr.asarray(x) for name, x in arrays.items()}


def read_by_others(path):
    if str(path).endswith(".safetensors"):
        return safetensors.numpy.load_file(path)
    with np.load(path) as archive:
        return dict(archive)


def npy_bytes(x):
    file = io.BytesIO()
    np.save(file, x)
    return file.getvalue()


@many
@given(st.dictionaries(texts, any_bits(NPZ_TYPES), max_size=4), st.booleans())
def test_npz_both_ways(arrays, compress):
    fr.save("ours.npz", to_ferrule(arrays), compress=compress)
    assert bits(read_by_others("ours.npz")) == bits(arrays)
    with zipfile.ZipFile("ours.npz") as archive:
        assert archive.testzip() is None
        assert archive.namelist() == [f"{name}.npy" for name in arrays]
        assert all(bool(member.compress_type) == compress for member in archive.infolist())
    (np.savez_compressed if compress else np.savez)("theirs.npz", **arrays)
    for path in ("ours.npz", "theirs.npz"):
        assert [*bits(fr.load(path)).items()] == [*bits(arrays).items()]


@many
@given(st.dictionaries(texts, any_bits(TENSOR_TYPES), max_size=4), st.dictionaries(texts, texts))
def test_safetensors_both_ways(arrays, metadata):
    fr.save("ours.safetensors", to_ferrule(arrays), metadata=metadata)
    assert bits(read_by_others("ours.safetensors")) == bits(arrays)
    with safetensors.safe_open("ours.safetensors", "np") as file:
        assert (file.metadata() or {}) == metadata
    assert list(fr.load("ours.safetensors")) == list(arrays)
    safetensors.numpy.save_file(arrays, "theirs.safetensors", metadata or None)
    for path in ("ours.safetensors", "theirs.safetensors"):
        assert bits(fr.load(path)) == bits(arrays)
        assert fr.load_metadata(path) == metadata


@many
@given(any_bits(NPZ_TYPES))
def test_npy_both_ways(x):
    fr.save("ours.npy", fr.asarray(x))
    np.save("theirs.npy", x)
    assert bits({0: np.load("ours.npy")}) == bits({0: fr.load("theirs.npy")}) == bits({0: x})


@many
@given(texts, st.dictionaries(texts, texts | st.just("a\0b")))
def test_escaped_json_is_read(name, metadata):
    tensor = {"dtype": "U8", "shape": [], "data_offsets": [0, 1]}
    header = json.dumps({name: tensor, "__metadata__": metadata}, indent=1).encode()
    Path("escaped").write_bytes(struct.pack("<Q", len(header)) + header + b"\7")
    assert fr.load("escaped")[name].item() == 7
    assert fr.load_metadata("escaped") == metadata


def test_safetensors_data_is_aligned():
    fr.save("a.safetensors", {name: fr.asarray(np.ones(3, name)) for name in DTYPES[:-1]})
    data = Path("a.safetensors").read_bytes()
    start = 8 + struct.unpack_from("<Q", data)[0]
    for name, tensor in json.loads(data[8:start]).items():
        assert (start + tensor["data_offsets"][0]) % np.dtype(name).itemsize == 0


@pytest.mark.parametrize("write", [np.savez, np.savez_compressed])
def test_members_in_other_orders(write):
    long = (np.arange(150_000) * (1 - 2j)).astype(np.complex64)
    columns = np.arange(24, dtype=np.int16).reshape(2, 3, 4).T
    write("a.npz", long=long.astype(">c8"), columns=columns.astype(">i2"))
    loaded = fr.load("a.npz")
    assert_same(loaded["long"], long)
    assert_same(loaded["columns"], columns)


class Unseekable(io.BytesIO):
    def seek(self, *arguments):
        raise OSError


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
def test_zip_features(method, monkeypatch):
    """Data descriptors, ZIP64 wherever it can go, folders, comments and other files."""
    monkeypatch.setattr(zipfile, "ZIP64_LIMIT", 10)
    x, file = np.arange(5), Unseekable()
    with zipfile.ZipFile(file, "w", method) as archive:
        archive.comment = b"a comment"
        archive.mkdir("layer")
        archive.writestr("layer/x.npy", npy_bytes(x))
        archive.writestr("bare", npy_bytes(x + 1))
        archive.writestr("notes.txt", "not an array")
        assert archive.getinfo("bare").flag_bits & 8
    Path("features").write_bytes(file.getvalue())
    loaded = fr.load("features", names=["bare", "layer/x"])
    assert bits(loaded) == bits({"bare": x + 1, "layer/x": x})
    with pytest.raises(fr.FormatError, match=r"'notes\.txt'.*other than a \.npy file"):
        fr.load("features")


@pytest.mark.skipif(not FORMATS, reason="FERRULE_FORMATS_DIR names no folder")
def test_files_of_other_programs():
    paths = [
        path for path in Path(FORMATS).iterdir() if path.suffix in (".npy", ".npz", ".safetensors")
    ]
    assert paths
    for path in paths:
        if path.name.startswith("refuse_"):
            with pytest.raises(fr.FormatError, match="not numeric"):
                fr.load(path)
        elif path.suffix == ".npy":
            assert_same(fr.load(path), np.load(path).astype(np.load(path).dtype.name))
        else:
            assert bits(fr.load(path)) == bits(read_by_others(path))


def test_a_lacking_type_is_named_and_spares_the_rest():
    good = np.ones(2, np.float32)
    scales = np.ones(2, ml_dtypes.float8_e4m3fn)
    safetensors.numpy.save_file({"good": good, "scales": scales}, "a.safetensors")
    np.savez("a.npz", good=good, words=np.array(["a"]), rows=np.zeros(1, [("a'])", "i4", (2,))]))
    for path, words in [("a.safetensors", "'scales'.*'F8_E4M3'"), ("a.npz", "'words'.*'<U1'")]:
        with pytest.raises(fr.FormatError, match=words):
            fr.load(path)
        assert bits(fr.load(path, names=["good"])) == bits({"good": good})
        with pytest.raises(fr.IndexingError, match="no array named 'absent'"):
            fr.load(path, names=["absent"])


def test_pending_arrays_views_and_other_objects_are_saved():
    x = np.arange(6, dtype=np.int32).reshape(2, 3)
    ours = fr.asarray(x)
    values = {"sum": ours + 1, "view": ours.T, "wide": fr.broadcast_to(ours[0], (2, 3))}
    values |= {"numpy": x, "scalar": 2.5, "host": fr.asarray(x, device="cpu")}
    fr.save("a.safetensors", values)
    want = {"sum": x + 1, "view": x.T, "wide": x[[0, 0]], "scalar": np.float32(2.5)}
    assert bits(read_by_others("a.safetensors")) == bits({**want, "numpy": x, "host": x})


@pytest.mark.parametrize(("path", "options"), [("a.npy", None), *KINDS])
def test_loaded_values_outlive_the_file_and_a_cut_is_noticed(path, options):
    x = np.random.default_rng(0).random(10_000)
    fr.save(path, x if options is None else {"x": x}, **options or {})
    fr.save(path, fr.load(path), **options or {})
    loaded = fr.load(path)
    os.truncate(path, os.path.getsize(path) - 8000)
    with pytest.raises(fr.FormatError, match="truncated"):
        fr.load(path)
    Path(path).write_bytes(bytes(100_000))
    os.remove(path)
    assert_same(loaded if options is None else loaded["x"], x)


@pytest.mark.parametrize(("stated", "words"), [(50_000_000, "truncated"), (1000, "more than")])
def test_sizes_that_lie_take_no_memory(stated, words):
    header = io.BytesIO()
    fields = {"descr": "|u1", "fortran_order": False, "shape": (stated,)}
    np.lib.format.write_array_header_1_0(header, fields)
    with zipfile.ZipFile("lie.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x.npy", header.getvalue() + np.random.default_rng(0).bytes(100_000))
        archive.getinfo("x.npy").file_size = header.tell() + stated
    fr.reset_peak_memory()
    before = fr.stats()["bytes_peak"]
    with pytest.raises(fr.FormatError, match=words):
        fr.load("lie.npz")
    assert fr.stats()["bytes_peak"] == before


def test_the_memory_limit_is_checked_before_inflating():
    np.savez_compressed("a.npz", x=np.zeros(1 << 20, np.uint8))
    data = bytearray(Path("a.npz").read_bytes())
    data[data.rindex(b"PK\1\2") + 16] ^= 1  # Reading it all would find this wrong CRC first.
    Path("a.npz").write_bytes(data)
    fr.set_memory_limit(1 << 19)
    try:
        with pytest.raises(fr.OutOfMemoryError, match=r"array 'x'.*1048576 bytes"):
            fr.load("a.npz")
    finally:
        fr.set_memory_limit(None)
    with pytest.raises(fr.FormatError, match="CRC"):
        fr.load("a.npz")


def test_paths_and_devices():
    for path in ("é.npz", b"\xff.npz", Path("path.npz"), os.fsdecode(b"\xfe.npz")):
        fr.save(path, {"x": np.arange(3)})
        assert fr.load(path)["x"].device == DEVICE
        assert fr.load(path, device="cpu")["x"].device == fr.Device("cpu")
        assert fr.load_metadata(path) == {}


def test_errors_of_the_system():
    for call in (fr.load, fr.load_metadata, lambda path: fr.save(path, {})):
        with pytest.raises(FileNotFoundError, match=r"absent/a\.npz") as caught:
            call("absent/a.npz")
        copy = pickle.loads(pickle.dumps(caught.value))
        assert isinstance(copy, fr.FileError) and copy.errno == errno.ENOENT
    with pytest.raises(fr.FileError) as caught:
        fr.load(".")
    assert caught.value.errno == errno.EISDIR and not isinstance(caught.value, FileNotFoundError)


@pytest.mark.parametrize(
    ("path", "value", "options", "error"),
    [
        ("no.npy", {"x": 1}, {}, ValueError),
        ("no.npz", 1, {}, ValueError),
        ("no.npy", 1, {"compress": True}, ValueError),
        ("no.npz", {"x": 1}, {"metadata": {"a": "b"}}, ValueError),
        ("no.npz", {"x\0y": 1}, {}, ValueError),
        ("no.npz", {"\ud800": 1}, {}, ValueError),
        ("no\0.npz", {"x": 1}, {}, ValueError),
        ("no.npz", {1: 1}, {}, TypeError),
        ("no.npz", {"x": {"y": 1}}, {}, TypeError),
        ("no.safetensors", {"x": 1}, {"metadata": {"a": 1}}, TypeError),
        ("no.safetensors", {"x": 1}, {"metadata": "a"}, TypeError),
        (None, {"x": 1}, {}, TypeError),
    ],
)
def test_refused_saves(path, value, options, error):
    with pytest.raises(error, match=r"^save") as caught:
        fr.save(path, value, **options)
    assert isinstance(caught.value, fr.Error) and not [*Path().glob("no*")]


def test_other_threads_run_meanwhile():
    """Each end of a pipe waits for the other, so holding the GIL would hang."""
    os.mkfifo("pipe")
    x = np.arange(100_000)
    writer = threading.Thread(target=fr.save, args=("pipe", x))
    writer.start()
    assert_same(fr.load("pipe"), x)
    writer.join()


@cpu_only
@pytest.mark.parametrize(("path", "options"), KINDS)
def test_host_memory_is_about_one_array(path, options):
    fr.save(path, dict.fromkeys("abcd", fr.zeros(8 << 20, dtype=fr.uint8)), **options)
    program = f"""
        import ferrule as fr
        def peak():
            return int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) >> 10
        fr.zeros(1).item()
        before = peak()
        fr.save({path!r}, fr.load({path!r}))
        print(peak() - before)
    """
    search = str(Path(fr.__file__).parents[1])
    assert 32 <= int(run_python(program, PYTHONPATH=search)) < 32 + 3 * 8


@full_only
@cpu_only
@pytest.mark.parametrize("compress", [False, True])
def test_more_than_65535_members(compress):
    names = [str(i) for i in range(66_000)]
    fr.save("ours.npz", {name: np.int32(name) for name in names}, compress=compress)
    with np.load("ours.npz") as archive:
        assert archive.files == names and archive["65999"] == 65_999
    np.savez("theirs.npz", **{name: np.int32(name) for name in names})
    for path in ("ours.npz", "theirs.npz"):
        assert [x.item() for x in fr.load(path).values()] == [*range(66_000)]


@full_only
@cpu_only
@pytest.mark.parametrize(("path", "options"), KINDS)
def test_past_4_gib(path, options):
    size = (1 << 32) + 5
    large = fr.zeros(size, dtype=fr.uint8)
    large[-1] = 7
    fr.save(path, {"large": large, "after": np.arange(3, dtype=np.uint8)}, **options)
    del large
    fr.trim_memory()
    if path.endswith(".npz"):
        with np.load(path) as archive:
            assert archive.zip.testzip() is None and archive["after"].tolist() == [0, 1, 2]
    else:
        with safetensors.safe_open(path, "np") as file:
            assert file.get_tensor("after").tolist() == [0, 1, 2]
    loaded = fr.load(path)
    os.remove(path)
    assert loaded["large"].shape == (size,) and loaded["large"][-2:].tolist() == [0, 7]
    assert loaded["after"].tolist() == [0, 1, 2]
    del loaded
    fr.trim_memory()
