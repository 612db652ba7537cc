//! Finds the C library by pkg-config, and links it.

use std::ffi::OsString;
use std::process::{exit, Command};
use std::{env, mem};

const PACKAGE: &str = "ferrule >= 0.1.0";

fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    for name in ["", "_PATH", "_LIBDIR", "_SYSROOT_DIR"] {
        println!("cargo:rerun-if-env-changed=PKG_CONFIG{name}");
    }
    let flags = linker_flags().unwrap_or_else(|problem| {
        eprintln!("{problem}");
        exit(1);
    });
    for flag in words(&flags) {
        if let Some(folder) = flag.strip_prefix("-L") {
            println!("cargo:rustc-link-search=native={folder}");
            // Cargo gives link arguments only to this package's own tests and examples. The build
            // scripts of its dependents get the folder as DEP_FERRULE_LIBDIR.
            println!("cargo:libdir={folder}");
            println!("cargo:rustc-link-arg=-Xlinker");
            println!("cargo:rustc-link-arg=-rpath={folder}");
        } else if let Some(library) = flag.strip_prefix("-l") {
            println!("cargo:rustc-link-lib={library}");
        }
    }
}

fn linker_flags() -> Result<String, String> {
    let program = env::var_os("PKG_CONFIG").unwrap_or_else(|| OsString::from("pkg-config"));
    let output = Command::new(&program)
        .args(["--libs", "--print-errors", PACKAGE])
        .output()
        .map_err(|error| {
            format!("Cannot run {program:?}: {error}.\nInstall pkg-config, or set PKG_CONFIG.")
        })?;
    if !output.status.success() {
        return Err(format!(
            "pkg-config cannot find {PACKAGE}. Install Ferrule's C library, and add \
             PREFIX/lib/pkgconfig to PKG_CONFIG_PATH.\n\n{}",
            String::from_utf8_lossy(&output.stderr)
        ));
    }
    // Some versions escape each byte of a multi-byte character.
    let mut bytes = output.stdout;
    for i in (1..bytes.len()).rev() {
        if bytes[i - 1] == b'\\' && !bytes[i].is_ascii() {
            bytes.remove(i - 1);
        }
    }
    String::from_utf8(bytes).map_err(|_| "Cargo needs the library's path to be UTF-8.".into())
}

/// Splits at white space that no backslash escapes.
fn words(text: &str) -> Vec<String> {
    let (mut words, mut word) = (Vec::new(), String::new());
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => word.extend(characters.next()),
            _ if character.is_ascii_whitespace() => words.push(mem::take(&mut word)),
            _ => word.push(character),
        }
    }
    words.push(word);
    words
}
