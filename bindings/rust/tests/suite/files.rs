//! .npy, .npz and .safetensors.

use crate::support::*;
use ferrule::archive::{Archive, Format, Writer};
use ferrule::{Array, DType, Device, ErrorKind, Result};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::{env, fs, io, process};

/// A folder that goes with its test.
pub struct Folder(pub PathBuf);

impl Folder {
    pub fn new() -> Self {
        let path = env::temp_dir().join(format!("ferrule-rust-{}", process::id()));
        fs::create_dir(&path).unwrap();
        Self(path)
    }
}

impl Drop for Folder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}

#[test]
fn a_path_need_not_be_text() -> Result<()> {
    let _check = leak_check();
    let folder = Folder::new();
    let path = folder.0.join(OsStr::from_bytes(b"\xff\xfe.npy"));
    (row(&[1, 2]) * 3).save(&path)?;
    let loaded = Array::load(&path)?;
    assert_eq!(Archive::open(&path)?.format()?, Format::Npy);
    fs::remove_file(&path).unwrap();
    assert_eq!(loaded.to_vec::<i32>()?, [3, 6]);

    let error = Array::load(&path).unwrap_err();
    assert_eq!(
        (error.kind(), error.raw_os_error()),
        (ErrorKind::Io, Some(2))
    );
    assert_eq!(io::Error::from(error).kind(), io::ErrorKind::NotFound);
    Ok(())
}

#[test]
fn bad_files_and_names_are_errors() -> Result<()> {
    let _check = leak_check();
    let (folder, x) = (Folder::new(), row(&[1, 2]));
    let path = folder.0.join("x.npy");
    assert_eq!(kind(x.save(folder.0.join("x.npy\0"))), ErrorKind::Argument);
    let archive = Writer::new().array("a\0b", &x).save(folder.0.join("x.npz"));
    assert_eq!(kind(archive), ErrorKind::Argument);
    assert_eq!(fs::read_dir(&folder.0).unwrap().count(), 0);

    x.save(&path)?;
    let bytes = fs::read(&path).unwrap();
    fs::write(&path, &bytes[..bytes.len() - 1]).unwrap();
    let error = Array::load(&path).unwrap_err();
    assert_eq!(
        (error.kind(), error.raw_os_error()),
        (ErrorKind::Format, None)
    );
    Ok(())
}

#[test]
fn archives_keep_names_and_metadata() -> Result<()> {
    let _check = leak_check();
    let (folder, a, b) = (Folder::new(), floats(&[1, 2], &[0.5, 2.0]), row(&[7u8]));
    let (zip, safe) = (folder.0.join("x.npz"), folder.0.join("x.safetensors"));
    let long = "é".repeat(3000);
    let both = Writer::new().array("a", &a).array("größe", &b);
    both.clone().compress(true).save(&zip)?;
    both.metadata("note", &long).save(&safe)?;

    for (path, format) in [(&zip, Format::Npz), (&safe, Format::Safetensors)] {
        let archive = Archive::open(path)?;
        assert_eq!(archive.format()?, format);
        let entries = archive.entries()?;
        let entry = entries.iter().find(|entry| entry.name == "a").unwrap();
        assert_eq!(
            (entries.len(), &entry.shape[..], entry.bytes),
            (2, &[1, 2][..], 8)
        );
        assert_eq!(
            (entry.dtype, &*entry.type_name),
            (Some(DType::Float32), "float32")
        );
        assert_eq!(entry.is_compressed, format == Format::Npz);
        assert_eq!(archive.load("a")?.to_vec::<f32>()?, [0.5, 2.0]);
        let on_cpu = archive.load_on("größe", &Device::open("cpu")?.default_stream()?)?;
        assert_eq!(
            (on_cpu.item::<u8>()?, &*on_cpu.device()?.info()?.name),
            (7, "cpu")
        );
        assert_eq!(kind(archive.load("c")), ErrorKind::Index);
    }
    assert_eq!(Archive::open(&safe)?.metadata()?, [("note".into(), long)]);
    Ok(())
}
