//! What needs a process of its own.

use crate::files::Folder;
use crate::support::*;
use ferrule::{submit, system, Array, DType, Device, ErrorKind, Result, UserEvent};
use std::ffi::OsStr;
use std::future::Future;
use std::process::{exit, Command};
use std::task::Context;
use std::{env, fs, mem, thread};

const IS_CHILD: &str = "FERRULE_TEST_IS_CHILD";

/// Runs the calling test again in a child that has the variable set. There it runs `body`, and must
/// then exit in silence.
fn in_child(variable: &str, value: impl AsRef<OsStr>, body: fn() -> Result<()>) {
    const STATUS: i32 = 42;
    if env::var_os(IS_CHILD).is_some() {
        body().unwrap();
        exit(STATUS);
    }
    let mut command = Command::new(env::current_exe().unwrap());
    command.args(["--exact", thread::current().name().unwrap(), "--nocapture"]);
    let output = command.env(IS_CHILD, "1").env(variable, value).output();
    let output = output.unwrap();
    assert_eq!(output.status.code(), Some(STATUS), "{output:?}");
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
}

#[test]
fn exit_waits_for_nothing_that_was_forgotten() {
    let _check = leak_check();
    let device = Device::default().info().unwrap().name;
    in_child("FERRULE_DEVICE", device, || {
        let (gate, y) = (UserEvent::new()?, Array::from_owner(vec![1, 2], &[2])? + 1);
        let mut done = Box::pin(submit([&y], [&gate.event()]));
        let polled = done.as_mut().poll(&mut Context::from_waker(&waker().0));
        assert!(polled.is_pending());
        mem::forget((gate, y, done));
        Ok(())
    });
}

#[test]
fn a_missing_default_device_is_an_error_and_spoils_no_other() {
    let _check = leak_check();
    in_child("FERRULE_DEVICE", "cuda:999", || {
        let x = Array::ones(&[1], DType::Int32) + 1;
        assert_eq!(kind(x.to_vec::<i32>()), ErrorKind::Unavailable);
        assert_eq!(kind(x.clone().submit().wait()), ErrorKind::Unavailable);
        let cpu = Device::open("cpu")?.default_stream()?;
        let y = cpu.upload_bytes(&[1, 2], &[2], DType::UInt8)?;
        assert_eq!((5 - y).to_vec::<u8>()?, [4, 3]);
        Ok(())
    });
}

#[test]
fn clearing_the_cache_spares_other_files() {
    let _check = leak_check();
    // The child inherits the parent's folder through the variable.
    let folder = env::var_os(IS_CHILD).is_none().then(Folder::new);
    let path = folder.as_ref().map(|folder| folder.0.clone());
    in_child("FERRULE_CACHE_DIR", path.unwrap_or_default(), || {
        let folder = std::path::PathBuf::from(env::var_os("FERRULE_CACHE_DIR").unwrap());
        fs::write(folder.join("notes"), "mine").unwrap();
        system::clear_cache()?;
        let cache = system::cache_info()?;
        assert!(cache.directory.unwrap().starts_with(&folder));
        assert_eq!((cache.entries, cache.bytes, cache.problem), (0, 0, None));
        assert!(folder.join("notes").exists());
        Ok(())
    });
}
